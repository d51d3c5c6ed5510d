"""Settings that the server and its Celery workers read alike, and how a worker finds the server."""

import hmac
import json
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from quoth import environment as env
from quoth.environment import BadSetting

from . import node_settings

TOKEN_FILE = "worker_token"


def redis_url() -> str:
    """A bad value is not repeated, as it may hold a password."""
    if not (url := env.text("QUOTH_REDIS_URL")):
        return ""
    with suppress(ValueError):
        parts = urlsplit(url)
        database = parts.path.removeprefix("/") or "0"
        is_redis = url.startswith(("redis://", "rediss://"))
        if is_redis and parts.hostname and parts.port != 0 and database.isdecimal():
            return url
    raise BadSetting("QUOTH_REDIS_URL must be like redis://:PASSWORD@HOST:PORT/0, or rediss://.")


def compile_threads() -> int:
    return env.number("QUOTH_COMPILE_THREADS", 32)


def given_token() -> str:
    return env.token("QUOTH_WORKER_TOKEN")


def accepted_tokens(data_folder: Path) -> list[str]:
    """One for workers that can read the data folder, and the operator's for the others."""
    given = given_token()
    if not redis_url():
        return []
    return [_of_nodes() or env.stored_secret(data_folder / TOKEN_FILE), *([given] if given else [])]


def _of_nodes() -> str:
    """Every node takes it, so a worker that has a node's variables serves them all."""
    secret = env.text("QUOTH_NODE") and env.token("QUOTH_NODE_TOKEN")
    return secret and hmac.new(secret.encode(), b"quoth worker", "sha256").hexdigest()


def recorded_url() -> str:
    """Where the data folder's server last listened."""
    return str(json.loads((env.data_folder() / "server.json").read_text())["url"])


def find_server() -> tuple[str, str]:
    """The address and token. `FileNotFoundError` means that no server has started here yet.

    The data folder's token is only ever sent to the data folder's address.
    """
    url, token = _given_url() or node_settings.url(), given_token() or _of_nodes()
    if url and token:
        return url, token
    folder = env.data_folder()
    try:
        recorded = recorded_url()
        if url in ("", recorded):
            return recorded, (folder / TOKEN_FILE).read_text().strip()
    except FileNotFoundError:
        if not url:
            raise
    except (OSError, ValueError, LookupError, TypeError):
        if not url:
            fix = "Run this as the server's user, or set QUOTH_URL and QUOTH_WORKER_TOKEN."
            raise BadSetting(f"The server's files in {folder} cannot be read. {fix}") from None
    raise BadSetting("QUOTH_URL is set, so QUOTH_WORKER_TOKEN must be set too.")


def _given_url() -> str:
    if not (url := env.text("QUOTH_URL").rstrip("/")):
        return ""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    raise BadSetting(f"QUOTH_URL is {url!r}. Set it to an address like https://quoth.example.com.")
