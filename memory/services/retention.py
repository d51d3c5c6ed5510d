"""Revoke and erase records by age: on the hour, or when someone asks."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from django.utils import timezone

from accounts.access import Caller
from quoth.engine.served import ServedMemory
from quoth.types.erasure import Retention

from .projects.files import delegate, in_every_memory, memory_for

preview = delegate("admin", ServedMemory.preview_retention)
due_records = delegate("admin", ServedMemory.due_records)
apply = delegate("admin", ServedMemory.apply_retention)

ACTOR = "retention"


def status(caller: Caller) -> Retention:
    with memory_for(caller, "admin") as memory:
        found = memory.retention()
    return replace(found, next_run_at=next_hour()) if found.enabled and not found.paused else found


class Hourly:
    """Runs at the start, and then by the clock, so that every process knows when it next will."""

    def __init__(self) -> None:
        self._done_until: datetime | None = None

    def __call__(self) -> None:
        if (until := next_hour()) != self._done_until:
            in_every_memory(ACTOR, ServedMemory.apply_retention_on_schedule)
            self._done_until = until


def next_hour() -> datetime:
    return timezone.now().replace(minute=0, second=0, microsecond=0) + timedelta(hours=1)


CHORES: dict[Callable[[], object], float] = {Hourly(): 10}
