"""Erase records for good."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.types.erasure import Erasure

from . import runs
from .files import memory_for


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
