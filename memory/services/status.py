"""What a project holds, and how its background work is going."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller

from ..engine import MemoryStatus
from ..engine.results import Summary
from ..engine.verbs.following import JobPage
from .files import memory_for


def status(caller: Caller) -> MemoryStatus:
    with memory_for(caller, "read") as memory:
        return memory.status()


def summary(caller: Caller, days: int = 30) -> Summary:
    with memory_for(caller, "read") as memory:
        return memory.summary(days=days)


def jobs(caller: Caller, params: Mapping[str, Any]) -> JobPage:
    with memory_for(caller, "read") as memory:
        return memory.jobs(**params)


def retry_jobs(caller: Caller) -> int:
    with memory_for(caller, "write") as memory:
        return memory.retry_jobs()
