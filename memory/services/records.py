"""Add, find, edit, revoke, restore and move records, and list whom they belong to."""

from collections.abc import Iterable, Mapping
from typing import Any

from accounts.access import Caller
from quoth.types.messages import SessionWindow
from quoth.types.records import (
    EntityPage,
    History,
    Receipt,
    Record,
    RecordPage,
    Write,
)
from quoth.types.selections import Changed
from quoth.types.validation import without_nulls

from .projects.files import memory_for
from .usage import meter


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


def search(caller: Caller, params: Mapping[str, Any]) -> RecordPage:
    with memory_for(caller, "read") as memory:
        return memory.records(**params)


def get(caller: Caller, record_id: str) -> Record:
    with memory_for(caller, "read") as memory:
        return memory.get(record_id)


def get_many(caller: Caller, record_ids: Iterable[str]) -> dict[str, Record]:
    with memory_for(caller, "read") as memory:
        return memory.get_many(record_ids)


def conversation(caller: Caller, record_id: str, turns: int = 3) -> list[Record]:
    with memory_for(caller, "read") as memory:
        return memory.conversation(record_id, turns=turns)


def edit(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Record:
    with memory_for(caller, "write") as memory:
        meter.admit(caller, "write", 0)
        return memory.edit(record_id, **data)


def _count(caller: Caller, receipt: Receipt, user_ids: list[str | None]) -> None:
    outcomes = zip(user_ids, receipt.records, strict=True)
    written = (user for user, one in outcomes if not one.duplicate and not one.suppressed)
    meter.count_records(caller, written)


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


def entities(caller: Caller, params: Mapping[str, Any]) -> EntityPage:
    with memory_for(caller, "read") as memory:
        return memory.entities(**params)


def derived(caller: Caller, record_id: str) -> list[Record]:
    with memory_for(caller, "read") as memory:
        return memory.derived(record_id)
