"""Add, find, edit, revoke, restore and move records, and list whom they belong to."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.engine.served import ServedMemory
from quoth.types.common.nulls import without_nulls
from quoth.types.messages import SessionWindow
from quoth.types.records import (
    Receipt,
    Record,
    Write,
)

from .projects.files import delegate, memory_for
from .usage import meter

search = delegate("read", ServedMemory.records)
suggest = delegate("read", ServedMemory.suggest)
get = delegate("read", ServedMemory.get)
get_many = delegate("read", ServedMemory.get_many)
history = delegate("read", ServedMemory.history)
roll_back = delegate("write", ServedMemory.roll_back)
revoke = delegate("write", ServedMemory.revoke)
restore = delegate("write", ServedMemory.restore)
abandon = delegate("write", ServedMemory.abandon)
revoke_many = delegate("write", ServedMemory.revoke_many)
restore_many = delegate("write", ServedMemory.restore_many)
move = delegate("write", ServedMemory.move)
entities = delegate("read", ServedMemory.entities)
derived = delegate("read", ServedMemory.derived)


def add(caller: Caller, data: Mapping[str, Any]) -> Receipt:
    with memory_for(caller, "write") as memory:
        write = Write.parse(data)
        meter.admit(caller, "write", len(write.records))
        receipt = memory.remember_many(write.records, wait=write.wait)
    _count(caller, receipt, [record.user_id for record in write.records])
    return receipt


def sync_session(caller: Caller, session_id: str, data: Mapping[str, Any]) -> Receipt:
    with memory_for(caller, "write") as memory:
        window = SessionWindow.parse(data)
        meter.admit(caller, "write")  # How many turns are new is known only once they are stored.
        receipt = memory.sync_session(session_id, **without_nulls(dict(window)))
    user_id = window.user_id or window.messages[0].user_id
    _count(caller, receipt, [user_id] * len(receipt.records))
    return receipt


def conversation(caller: Caller, record_id: str, turns: int = 3) -> list[Record]:
    with memory_for(caller, "read") as memory:
        return memory.conversation(record_id, turns=turns)


def count(caller: Caller, params: Mapping[str, Any]) -> int:
    return search(caller, {**params, "limit": 1}).count


def count_archived(caller: Caller, params: Mapping[str, Any]) -> int:
    """Those of a list that are neither active nor waiting for review, whatever its own status."""
    held, active = (count(caller, {**params, "status": status}) for status in ("all", "active"))
    if held == active:
        return 0
    return held - active - count(caller, {**params, "status": "proposed"})


def edit(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Record:
    with memory_for(caller, "write") as memory:
        meter.admit(caller, "write", 0)
        return memory.edit(record_id, **data)


def _count(caller: Caller, receipt: Receipt, user_ids: list[str | None]) -> None:
    outcomes = zip(user_ids, receipt.records, strict=True)
    written = (user for user, one in outcomes if not one.duplicate and not one.suppressed)
    meter.count_records(caller, written)
