"""Quoth as a LangGraph store."""

from importlib.util import find_spec

if find_spec("langgraph") is None:
    raise ModuleNotFoundError("The store needs an extra: pip install 'quoth[langgraph]'")

from .store import QuothStore

__all__ = ["QuothStore"]
