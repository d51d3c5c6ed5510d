"""Where client commands find the server and their key. Hooks use this, so it imports little."""

# ruff: noqa: PTH103, PTH105, PTH108, PTH111, PTH118, PTH120, PTH123
import json
import os

DEFAULT_URL = "http://127.0.0.1:8787"


class NoCredentials(Exception):
    pass


def path() -> str:
    base = os.environ.get("APPDATA") if os.name == "nt" else os.environ.get("XDG_CONFIG_HOME")
    return os.path.join(base or os.path.expanduser("~/.config"), "quoth", "credentials.json")


def find(url: str | None = None, key: str | None = None) -> tuple[str, str]:
    """The address and key: those given, else the environment's, else the file's.

    The file's key is only ever sent to the file's address.
    """
    url = (url or os.environ.get("QUOTH_URL", "")).strip().rstrip("/")
    if key := (key or os.environ.get("QUOTH_API_KEY", "")).strip():
        return url or saved().get("url", DEFAULT_URL), key
    kept = saved()
    if kept.get("key") and url in ("", kept.get("url")):
        return kept.get("url", DEFAULT_URL), kept["key"]
    raise NoCredentials(f"No API key. Set QUOTH_API_KEY, or run `quoth login {url or 'URL'}`.")


def save(url: str, key: str) -> None:
    os.makedirs(os.path.dirname(path()), 0o700, exist_ok=True)
    write_private(path(), json.dumps({"url": url, "key": key}, indent=2) + "\n")


def write_private(file: str, text: str) -> None:
    """The file appears whole or not at all, and no other user can read it at any time."""
    draft = f"{file}.{os.urandom(4).hex()}.draft"
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "wb") as target:
            target.write(text.encode())
        os.replace(draft, file)
    except OSError:
        os.unlink(draft)
        raise


def saved() -> dict[str, str]:
    """The file's `url` and `key`."""
    try:
        with open(path(), encoding="utf-8") as file:
            return {str(name): str(value) for name, value in json.load(file).items()}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, AttributeError):
        raise NoCredentials(f"{path()} cannot be read. Run `quoth login URL` again.") from None
