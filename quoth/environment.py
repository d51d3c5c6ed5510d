"""Read settings from the environment. A bad value is refused, with the way to fix it."""

import ipaddress
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit


class BadSetting(Exception):
    pass


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def choice(name: str, default: str, *others: str) -> str:
    value = text(name, default).lower()
    if value not in (default, *others):
        raise BadSetting(f"{name} is {value!r}. Set it to one of {', '.join((default, *others))}.")
    return value


def flag(name: str) -> bool:
    return choice(name, "false", "true", "0", "1") in ("true", "1")


def number(name: str, default: int, *, least: int = 1) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < least:
        raise BadSetting(f"{name} is {value!r}. Set it to a whole number, {least} or more.")
    return int(value)


def token(name: str) -> str:
    """A secret that the operator chooses. A bad one is not repeated."""
    value, fix = text(name), "Make one with `openssl rand -hex 32`."
    if value.startswith("qth_"):
        raise BadSetting(f"{name} must not be an API key. {fix}")
    if value and not (len(value) >= 32 and all("!" <= c <= "~" for c in value)):
        raise BadSetting(f"{name} must be 32 or more ASCII characters, with no spaces. {fix}")
    return value


def public_url(name: str) -> str:
    """An origin. Off this machine it must be HTTPS, since keys and passwords are sent to it."""
    value = text(name).rstrip("/")
    if not value:
        return ""
    with suppress(ValueError):
        parts = urlsplit(value)
        if parts.hostname and parts.port != 0 and value == f"{parts.scheme}://{parts.netloc}":
            if parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname)):
                return value
            raise BadSetting(f"{name} must start with https:// unless its host is loopback.")
    raise BadSetting(f"{name} is {value!r}. Set it to an address like https://quoth.example.com.")


def issuer_url(name: str) -> str:
    """Identities are believed because of where they come from, so it must be HTTPS."""
    value = text(name).rstrip("/")
    with suppress(ValueError):
        parts = urlsplit(value)
        local = parts.scheme == "http" and is_loopback(parts.hostname or "")
        if not value or local or (parts.scheme == "https" and parts.hostname):
            return value
    raise BadSetting(f"{name} is {value!r}. Set it to the provider's https:// issuer address.")


def required(name: str, *, by: str) -> str:
    """A variable that is needed once another is set."""
    if text(by) and not text(name):
        raise BadSetting(f"{by} is set, so {name} must be set too.")
    return text(name)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def data_folder() -> Path:
    return Path(text("QUOTH_DATA_DIR", "~/.quoth")).expanduser().absolute()


def private_folder(folder: Path) -> Path:
    """Create the folder if need be, and close it to the machine's other users."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise BadSetting(
            f"{folder} cannot be used: {error.strerror}. Set QUOTH_DATA_DIR to a folder you own."
        ) from None
    return folder


def stored_secret(path: Path) -> str:
    """Made once. It appears whole or not at all, however many processes start together."""
    try:
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
                draft.write(secrets.token_urlsafe(48))
                draft.flush()
                os.fsync(draft.fileno())
                with suppress(FileExistsError):
                    os.link(draft.name, path)
        secret = path.read_text().strip()
    except OSError as error:
        raise BadSetting(f"{path} cannot be read or written: {error.strerror}.") from None
    if not secret:
        raise BadSetting(f"{path} is empty. Delete it, and a new secret will be made.")
    return secret
