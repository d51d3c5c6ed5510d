"""Who a project remembers, and what was drawn from its records."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.types.records import EntityPage, Record

from .files import memory_for


def search(caller: Caller, params: Mapping[str, Any]) -> EntityPage:
    with memory_for(caller, "read") as memory:
        return memory.entities(**params)


def derived(caller: Caller, record_id: str) -> list[Record]:
    with memory_for(caller, "read") as memory:
        return memory.derived(record_id)
