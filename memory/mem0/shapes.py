"""Quoth's records and changes, as the objects that Mem0's clients expect."""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID, uuid5

from accounts.access import Caller
from quoth.engine.mem0 import Group, MemoryEvent
from quoth.types.records import DISTILLED_KINDS, Record, Version

from . import mapping

Json = dict[str, Any]

_SEQ_BITS = 48
_EVENT_TYPES = {"record.added": "ADD", "record.edited": "UPDATE", "record.erased": "DELETE"}


def memory(record: Record, replaced_by: str | None = None) -> Json:
    said = record.occurred_at
    return {
        "id": record.id,
        "memory": record.text,
        **_owner(record),
        "role": record.role,
        "metadata": record.metadata,
        "categories": record.tags,
        "created_at": said.isoformat(),
        "updated_at": record.updated_at.isoformat(),
        "expiration_date": record.expires_at and mapping.last_day(record.expires_at),
        "lifecycle_state": record.status,
        "replaced_by": replaced_by,
        "synthesized": record.kind in DISTILLED_KINDS,
        "structured_attributes": {
            **{part: getattr(said, part) for part in ("year", "month", "day", "hour", "minute")},
            "day_of_week": f"{said:%A}".lower(),
            "day_of_year": said.timetuple().tm_yday,
            "week_of_year": said.isocalendar().week,
            "quarter": (said.month + 2) // 3,
            "is_weekend": said.weekday() >= 5,
        },
    }


def projected(found: Json, fields: Sequence[str]) -> Json:
    kept = {*fields, "id", "score"}
    return {name: value for name, value in found.items() if not fields or name in kept}


def outcome(record: Record, event: str) -> Json:
    """Mem0's docs put the text in `data`, and its JavaScript types beside it."""
    return {"id": record.id, "event": event, "memory": record.text, "data": {"memory": record.text}}


def history(record: Record, versions: Sequence[Version]) -> Iterator[Json]:
    """Takes and gives them oldest first."""
    before = None
    for version in versions:
        yield {
            "id": uuid5(UUID(record.id), str(version.version)),
            "memory_id": record.id,
            "event": "ADD" if before is None else "UPDATE",
            "old_memory": before,
            "new_memory": version.text,
            "input": [{"role": record.role, "content": version.text}],
            **_owner(record),
            "metadata": version.metadata,
            "categories": version.tags,
            "created_at": version.recorded_at.isoformat(),
            "updated_at": version.recorded_at.isoformat(),
        }
        before = version.text


def entity(caller: Caller, type: str, group: Group) -> Json:
    return {
        "id": group.name,  # So that the delete route can take either.
        "name": group.name,
        "type": type,
        "owner": caller.project.slug,
        "metadata": {},
        "total_memories": group.records,
        "created_at": group.first_at.isoformat(),
        "updated_at": group.last_at.isoformat(),
    }


def event(caller: Caller, change: MemoryEvent) -> Json:
    """An add or update is recorded as it commits. Only an erasure has a start and an end."""
    type, erasure = _EVENT_TYPES[change.action], change.erasure
    ended = erasure.completed_at if erasure else change.at
    return {
        "id": event_id(caller, change.seq),
        "event_type": type,
        "status": "SUCCEEDED" if ended else "RUNNING",
        "payload": {},
        "metadata": {"erased": erasure.erased, "erasure_id": erasure.id} if erasure else {},
        "results": [outcome(record, type) | _owner(record) for record in change.records],
        "created_at": change.at.isoformat(),
        "started_at": change.at.isoformat(),
        "updated_at": (ended or change.at).isoformat(),
        "completed_at": ended and ended.isoformat(),
        "latency": (ended - change.at).total_seconds() * 1000 if erasure and ended else None,
        "error": None,
        "graph_status": None,
    }


def event_id(caller: Caller, seq: int | None) -> UUID | None:
    """The number of an audit entry, in the last digits of its project's id."""
    return None if seq is None else UUID(int=caller.project.id.int >> _SEQ_BITS << _SEQ_BITS | seq)


def seq_of(caller: Caller, event: UUID) -> int:
    """0, which no entry has, for another project's event."""
    seq = event.int % 2**_SEQ_BITS
    return seq if event_id(caller, seq) == event else 0


def _owner(record: Record) -> Json:
    """Mem0 calls the run `run_id` in a search, and `session_id` elsewhere."""
    run = mapping.run_of(record.session_id)
    ids = {name: getattr(record, field) for name, field in mapping.IDS.items()}
    return ids | {"run_id": run, "session_id": run}
