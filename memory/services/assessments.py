"""Endorse and dispute records. It takes `write`, as a dispute changes what others are told."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.engine.served import ServedMemory
from quoth.types.assessments import Assessment

from .projects.files import delegate, memory_for
from .usage import meter

search = delegate("read", ServedMemory.assessments)


def endorse(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Assessment:
    with memory_for(caller, "write") as memory:
        meter.admit(caller, "write", 0)
        return memory.endorse(record_id, **data)


def dispute(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Assessment:
    with memory_for(caller, "write") as memory:
        meter.admit(caller, "write", 0)
        return memory.dispute(record_id, **data)


withdraw = delegate("write", ServedMemory.withdraw)
