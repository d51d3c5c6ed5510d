"""Archive and erase records by age."""

from collections.abc import Callable, Mapping
from typing import Any

from accounts.access import Caller
from quoth.engine.memory import Memory
from quoth.types.erasure import Due

from .files import in_every_memory, memory_for


def preview(caller: Caller, data: Mapping[str, Any]) -> Due:
    with memory_for(caller, "admin") as memory:
        return memory.preview_retention(**data)


def apply(caller: Caller) -> Due:
    with memory_for(caller, "admin") as memory:
        return memory.apply_retention()


def apply_everywhere() -> None:
    in_every_memory("retention", Memory.apply_retention)


CHORES: dict[Callable[[], object], float] = {apply_everywhere: 3600}
