"""Quoth: self-hosted long-term memory for AI agents.

Names are imported on first use, so the command line and agent hooks do not pay for the engine.
"""

TYPE_CHECKING = False  # Even `typing` is slow to import, next to what a hook does.
if TYPE_CHECKING:
    from typing import Any

    from .client import ApiError as ApiError
    from .client import AsyncClient as AsyncClient
    from .client import Client as Client
    from .engine.db.access import Actor as Actor
    from .engine.embeddings.calibration import Calibrated as Calibrated
    from .engine.embeddings.embedders import Embedder as Embedder
    from .engine.memory import Memory as Memory
    from .engine.recall.index.cache import IndexCache as IndexCache
    from .engine.text.tokens import count_tokens as count_tokens
    from .types.public import *  # noqa: F403
else:  # A type checker must not see this, or it would take any misspelt name.

    def __getattr__(name: str) -> "Any":
        if name in _HOMES:
            if not _is_installed(name):
                raise ImportError(
                    f"quoth.{name} is part of the engine, and only the client is installed. "
                    "Run `pip uninstall quoth-client`, then `pip install .` in a clone of Quoth."
                )
            return getattr(__import__(_HOMES[name], fromlist=[name]), name)
        if name == "__all__" or name[0].isupper():  # Others are submodules, about to be imported.
            from .types import public

            if name == "__all__":
                types = (name for name in vars(public) if name[0].isupper())
                return [*types, *filter(_is_installed, _HOMES)]
            if hasattr(public, name):
                return getattr(public, name)
        raise AttributeError(f"module 'quoth' has no attribute {name!r}")

    def _is_installed(name: str) -> bool:
        from importlib.util import find_spec

        return _HOMES[name] == "quoth.client" or find_spec("quoth.engine") is not None

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]


__version__ = "0.1.0"

_HOMES = {
    "Actor": "quoth.engine.db.access",
    "ApiError": "quoth.client",
    "AsyncClient": "quoth.client",
    "Calibrated": "quoth.engine.embeddings.calibration",
    "Client": "quoth.client",
    "Embedder": "quoth.engine.embeddings.embedders",
    "IndexCache": "quoth.engine.recall.index.cache",
    "Memory": "quoth.engine.memory",
    "count_tokens": "quoth.engine.text.tokens",
}
