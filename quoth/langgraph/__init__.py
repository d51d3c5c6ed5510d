"""Quoth as a LangGraph store."""

from ..extras import require

require("langgraph", "langgraph")

from .store import QuothStore

__all__ = ["QuothStore"]
