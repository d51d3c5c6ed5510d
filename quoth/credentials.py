"""Where client commands find the server and their key. Hooks use this, so it imports very little."""

import json
import os

DEFAULT_URL = "http://127.0.0.1:8787"


class NoCredentials(Exception):
    pass


def path() -> str:
    base = os.environ.get("APPDATA") if os.name == "nt" else os.environ.get("XDG_CONFIG_HOME")
    return os.path.join(base or os.path.expanduser("~/.config"), "quoth", "credentials.json")  # noqa: PTH111, PTH118


def find(url: str | None = None, key: str | None = None) -> tuple[str, str]:
    """The address and key: those given, else the environment's, else the file's.

    The file's key is only ever sent to the file's address.
    """
    url = (url or os.environ.get("QUOTH_URL", "")).strip().rstrip("/")
    if key := (key or os.environ.get("QUOTH_API_KEY", "")).strip():
        return url or _saved().get("url", DEFAULT_URL), key
    saved = _saved()
    if saved.get("key") and url in ("", saved.get("url")):
        return saved.get("url", DEFAULT_URL), saved["key"]
    raise NoCredentials(f"No API key. Set QUOTH_API_KEY, or run `quoth login {url or 'URL'}`.")


def _saved() -> dict[str, str]:
    try:
        with open(path(), encoding="utf-8") as file:  # noqa: PTH123
            return {str(name): str(value) for name, value in json.load(file).items()}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, AttributeError):
        raise NoCredentials(f"{path()} cannot be read. Run `quoth login URL` again.") from None
