"""Write what happened to the request log and the roll-ups, in batches, off the request's path.

A batch is one transaction that locks its projects, so each event counts once however many
processes write. A crash loses only the events that were waiting.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import close_old_connections, connection, transaction
from django.utils import timezone

from accounts import keys
from accounts.access import Caller
from accounts.models import Project
from memory.models import LoggedRequest, Sighting, Strain
from quoth.engine import waits
from quoth.types.errors import Busy, Forbidden

from ..projects import files
from . import latencies, rollups
from .buffers import FLUSH_SECONDS, Buffer


@dataclass(frozen=True, slots=True)
class UsageEvent:
    caller: Caller
    counts: dict[str, int]
    """By the names of `rollups.Counts`."""
    user_id: str = ""
    """Empty for no one user."""
    recall_milliseconds: float | None = None
    request: dict[str, Any] | None = None
    """Its fields in the log."""
    strained: bool = False
    at: datetime = field(default_factory=timezone.now)

    @property
    def is_recall(self) -> bool:
        return self.recall_milliseconds is not None


def _write(batch: list[UsageEvent]) -> None:
    by_project: dict[UUID, list[UsageEvent]] = defaultdict(list)
    for event in batch:
        by_project[event.caller.project.id].append(event)
    gains = {project: _gains(project, events) for project, events in by_project.items()}
    with _transaction():
        living = Project.objects.filter(id__in=by_project).order_by("id")
        for project in list(living.select_for_update(no_key=True).values_list("id", flat=True)):
            rollups.add(project, gains[project])
            _log(project, sorted(by_project[project], key=lambda event: event.at))


EVENTS = Buffer("events", _write)


def prepare_to_read(caller: Caller) -> None:
    """Figures cover a whole project. They include all that has been served."""
    caller.require("read")
    if caller.user_id is not None or caller.scopes is not None:
        raise Forbidden("A key that is limited to a user or scopes cannot read a project's usage.")
    EVENTS.flush_everywhere()


@contextmanager
def _transaction() -> Iterator[None]:
    """The flushing thread serves no requests, so nothing else would replace a lost connection."""
    try:
        with transaction.atomic():
            yield
    except Exception:
        if not connection.in_atomic_block:
            close_old_connections()
        raise


def _gains(project: UUID, events: list[UsageEvent]) -> dict[rollups.Place, rollups.Gain]:
    pseudonyms = _pseudonyms(project, [event for event in events if event.user_id])
    alike: dict[tuple[datetime, str, str], rollups.Gain] = defaultdict(rollups.Gain)
    for event in events:
        key = str(event.caller.key.id) if event.caller.key else ""
        user = pseudonyms.get(event.user_id, "")
        gain = alike[rollups.start_of("hour", event.at), key, user]
        gain.counts.update(event.counts)
        if event.recall_milliseconds is not None:
            gain.latencies[latencies.bucket_of(event.recall_milliseconds)] += 1
    gains: dict[rollups.Place, rollups.Gain] = defaultdict(rollups.Gain)
    for origin, gain in alike.items():
        for place in rollups.places(*origin):
            gains[place].counts.update(gain.counts)
            if place[0] == "project":
                gains[place].latencies.update(gain.latencies)
    return gains


def _pseudonyms(project: UUID, events: list[UsageEvent]) -> dict[str, str]:
    if not events or not files.path_of(project).exists():  # Opening it would create it.
        return {}
    try:
        with files.OPEN.use(project) as memory:
            known = memory.pseudonyms({event.user_id for event in events})
            new = {e.user_id: e.at for e in events if e.user_id not in known and e.is_recall}
            if new:
                with suppress(Busy), waits.at_most(FLUSH_SECONDS):
                    memory.add_askers(new)
                known |= memory.pseudonyms(new)
            return known
    except Exception as error:
        files.log_fault("Counting the users", project, error)
        return {}


def _log(project: UUID, events: list[UsageEvent]) -> None:
    """The events are in order of time, so the last one of a key or client is its latest."""
    logged = [
        LoggedRequest(project_id=project, at=event.at, key=event.caller.key, **event.request)
        for event in events
        if event.request
    ]
    LoggedRequest.objects.bulk_create(logged)
    keys.mark_used({entry.key_id: entry.at for entry in logged if entry.key_id})
    for (interface, client), at in {(e.interface, e.client): e.at for e in logged}.items():
        _advance(Sighting, at, project_id=project, interface=interface, client=client)
    for key, at in {e.caller.key: e.at for e in events if e.strained}.items():
        _advance(Strain, at, key=key)


def _advance(model: type[Sighting] | type[Strain], at: datetime, **which: Any) -> None:
    """Processes report in any order, and time must not go back."""
    if not model.objects.filter(at__lt=at, **which).update(at=at):
        model.objects.get_or_create(defaults={"at": at}, **which)
