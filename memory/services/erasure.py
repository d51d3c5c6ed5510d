"""Erase records for good, on request or by age."""

from collections.abc import Callable, Mapping
from typing import Any

from accounts.access import Caller
from quoth.engine.memory import Memory
from quoth.types.erasure import Due, Erasure

from . import runs
from .projects.files import in_every_memory, memory_for


def erase(caller: Caller, data: Mapping[str, Any]) -> Erasure:
    with memory_for(caller, "delete") as memory:
        runs.WAITING.flush()
        return memory.erase(**data)


def forget(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Erasure:
    with memory_for(caller, "delete") as memory:
        runs.WAITING.flush()
        return memory.forget(record_id, **data)


def receipt(caller: Caller, erasure_id: str) -> Erasure:
    with memory_for(caller, "delete") as memory:
        return memory.erasure(erasure_id)


def preview_retention(caller: Caller, data: Mapping[str, Any]) -> Due:
    with memory_for(caller, "admin") as memory:
        return memory.preview_retention(**data)


def apply_retention(caller: Caller) -> Due:
    with memory_for(caller, "admin") as memory:
        return memory.apply_retention()


def apply_retention_everywhere() -> None:
    in_every_memory("retention", Memory.apply_retention)


CHORES: dict[Callable[[], object], float] = {apply_retention_everywhere: 3600}
