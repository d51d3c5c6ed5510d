"""Erase records for good."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.engine.served import ServedMemory
from quoth.types.erasure import Erasure

from . import runs
from .projects.files import delegate, memory_for

receipt = delegate("delete", ServedMemory.erasure)


def erase(caller: Caller, data: Mapping[str, Any]) -> Erasure:
    with memory_for(caller, "delete") as memory:
        runs.WAITING.flush_everywhere()
        return memory.erase(**data)


def forget(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Erasure:
    with memory_for(caller, "delete") as memory:
        runs.WAITING.flush_everywhere()
        return memory.forget(record_id, **data)
