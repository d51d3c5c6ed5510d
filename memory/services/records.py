"""Add, find and edit records."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.types.records import Receipt, Record, RecordPage, SessionWindow, Write
from quoth.types.validation import without_nulls

from . import usage
from .files import memory_for


def add(caller: Caller, data: Mapping[str, Any]) -> Receipt:
    with memory_for(caller, "write") as memory:
        write = Write.parse(data)
        usage.admit(caller, "write", len(write.records))
        receipt = memory.remember_many(write.records, wait=write.wait)
    _count(caller, receipt, [record.user_id for record in write.records])
    return receipt


def sync_session(caller: Caller, session_id: str, data: Mapping[str, Any]) -> Receipt:
    with memory_for(caller, "write") as memory:
        window = SessionWindow.parse(data)
        usage.admit(caller, "write")  # How many turns are new is known only once they are stored.
        receipt = memory.sync_session(session_id, **without_nulls(dict(window)))
    _count(caller, receipt, [turn.user_id or window.user_id for turn in window.messages])
    return receipt


def search(caller: Caller, params: Mapping[str, Any]) -> RecordPage:
    with memory_for(caller, "read") as memory:
        return memory.records(**params)


def get(caller: Caller, record_id: str) -> Record:
    with memory_for(caller, "read") as memory:
        return memory.get(record_id)


def conversation(caller: Caller, record_id: str, turns: int = 3) -> list[Record]:
    with memory_for(caller, "read") as memory:
        return memory.conversation(record_id, turns=turns)


def edit(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Record:
    with memory_for(caller, "write") as memory:
        usage.admit(caller, "write", 0)
        return memory.edit(record_id, **data)


def _count(caller: Caller, receipt: Receipt, user_ids: list[str | None]) -> None:
    outcomes = zip(user_ids, receipt.records, strict=True)
    written = (user for user, one in outcomes if not one.duplicate and not one.suppressed)
    usage.count_records(caller, written)
