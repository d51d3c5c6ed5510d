"""Quoth: self-hosted long-term memory for AI agents.

Names are imported on first use, so the command line and agent hooks do not pay for the engine.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memory.engine import *  # noqa: F403

__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    if name == "__all__" or name[0].isupper() or name == "count_tokens":
        engine = importlib.import_module("quoth.layout").load_engine()
        if name == "__all__" or name in engine.__all__:
            return getattr(engine, name)
    raise AttributeError(f"module 'quoth' has no attribute {name!r}")
