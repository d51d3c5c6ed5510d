"""Add, find and edit records."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller

from ..engine import Page, Receipt, Record
from ..engine.inputs import SessionWindow, Write
from .files import memory_for


def add(caller: Caller, data: Mapping[str, Any]) -> Receipt:
    with memory_for(caller, "write") as memory:
        write = Write.parse(data)
        return memory.remember_many(write.records, wait=write.wait)


def sync_session(caller: Caller, session_id: str, data: Mapping[str, Any]) -> Receipt:
    with memory_for(caller, "write") as memory:
        return memory.sync_session(session_id, **dict(SessionWindow.parse(data)))


def search(caller: Caller, params: Mapping[str, Any]) -> Page:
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
        return memory.edit(record_id, **data)
