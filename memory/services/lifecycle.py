"""Look back over a record, hide it, bring it back or move it."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.types.records import History, Record
from quoth.types.selections import Changed

from .files import memory_for


def history(caller: Caller, record_id: str, params: Mapping[str, Any]) -> History:
    with memory_for(caller, "read") as memory:
        return memory.history(record_id, **params)


def roll_back(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Record:
    with memory_for(caller, "write") as memory:
        return memory.roll_back(record_id, **data)


def revoke(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Record:
    with memory_for(caller, "write") as memory:
        return memory.revoke(record_id, **data)


def restore(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Record:
    with memory_for(caller, "write") as memory:
        return memory.restore(record_id, **data)


def abandon(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Changed:
    with memory_for(caller, "write") as memory:
        return memory.abandon(record_id, **data)


def revoke_many(caller: Caller, data: Mapping[str, Any]) -> Changed:
    with memory_for(caller, "write") as memory:
        return memory.revoke_many(**data)


def restore_many(caller: Caller, data: Mapping[str, Any]) -> Changed:
    with memory_for(caller, "write") as memory:
        return memory.restore_many(**data)


def move(caller: Caller, data: Mapping[str, Any]) -> Changed:
    with memory_for(caller, "write") as memory:
        return memory.move(**data)
