"""Answer a question from memory."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller

from ..engine import Recall
from .files import memory_for


def recall(caller: Caller, data: Mapping[str, Any]) -> Recall:
    with memory_for(caller, "read") as memory:
        options: dict[str, Any] = {"query": None, **data}  # So that the engine asks for it.
        return memory.recall(**options)
