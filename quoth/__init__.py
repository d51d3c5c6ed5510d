"""Quoth: self-hosted long-term memory for AI agents.

Names are imported on first use, so the command line and agent hooks do not pay for the engine.
"""

TYPE_CHECKING = False  # Even `typing` is slow to import, next to what a hook does.
if TYPE_CHECKING:
    from typing import Any

    from memory.engine import *  # noqa: F403

    from .client import ApiError as ApiError
    from .client import AsyncClient as AsyncClient
    from .client import Client as Client

__version__ = "0.1.0"

_OF_THE_CLIENT = ("ApiError", "AsyncClient", "Client")


def __getattr__(name: str) -> "Any":
    if name in _OF_THE_CLIENT:
        from . import client

        return getattr(client, name)
    if name == "__all__" or name[0].isupper() or name == "count_tokens":
        from .layout import load_engine

        engine = load_engine()
        if name == "__all__":
            return [*engine.__all__, *_OF_THE_CLIENT]
        if name in engine.__all__:
            return getattr(engine, name)
    raise AttributeError(f"module 'quoth' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), "__version__"]
