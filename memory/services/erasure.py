"""Erase records for good, on request or by age."""

from collections.abc import Callable, Mapping
from typing import Any

from accounts.access import Caller
from quoth.engine.memory import Memory
from quoth.engine.served import ServedMemory
from quoth.types.erasure import Erasure

from . import runs
from .projects.files import delegate, in_every_memory, memory_for

receipt = delegate("delete", ServedMemory.erasure)
preview_retention = delegate("admin", ServedMemory.preview_retention)
apply_retention = delegate("admin", ServedMemory.apply_retention)


def erase(caller: Caller, data: Mapping[str, Any]) -> Erasure:
    with memory_for(caller, "delete") as memory:
        runs.WAITING.flush_everywhere()
        return memory.erase(**data)


def forget(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Erasure:
    with memory_for(caller, "delete") as memory:
        runs.WAITING.flush_everywhere()
        return memory.forget(record_id, **data)


def apply_retention_everywhere() -> None:
    in_every_memory("retention", Memory.apply_retention)


CHORES: dict[Callable[[], object], float] = {apply_retention_everywhere: 3600}
