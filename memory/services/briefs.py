"""What an agent leaves for its next session, and the brief that it picks up there."""

import time
from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.types.errors import InvalidInput, NotFound
from quoth.types.handovers import DONE, TODO, Handover
from quoth.types.recall import Brief
from quoth.types.records import Record, Stored

from . import records
from .projects.files import memory_for
from .usage import meter


def resume(caller: Caller, data: Mapping[str, Any]) -> Brief:
    """It is counted as a recall, but is not kept as a run."""
    with memory_for(caller, "read") as memory:
        meter.admit(caller, "recall")
        began = time.perf_counter()
        brief = memory.resume(**data)
    milliseconds = (time.perf_counter() - began) * 1000
    meter.count_recall(caller, data.get("user_id"), brief, milliseconds)
    return brief


def leave_note(
    caller: Caller, note: Mapping[str, Any], closes: str | None = None
) -> tuple[Stored, Record | None]:
    """Store one record, and close the to-do that it finishes. A suppressed one has no record.

    A repeat gains the new tags, so that a to-do which comes up again is open again.
    """
    with memory_for(caller, "write") as memory:
        todo = memory.get(closes) if closes else None
        if todo and {TODO, DONE}.isdisjoint(todo.tags):
            raise InvalidInput("must be the id of a to-do", field="closes")
        stored = records.add(caller, {"records": [note]}).records[0]
        if todo:
            _retag(caller, todo, [DONE], without=TODO)
        if stored.suppressed:
            return stored, None
        record = memory.get(stored.id)
    if stored.duplicate and stored.id != closes:
        tags = note.get("tags", [])
        _retag(caller, record, tags, without=DONE if TODO in tags else None)
    return stored, record


def hand_over(caller: Caller, data: Mapping[str, Any]) -> tuple[Stored, Record | None]:
    """A suppressed one has no record."""
    with memory_for(caller, "write") as memory:
        asked = Handover.parse(data)
        meter.admit(caller, "write", 1)
        stored = memory.hand_over(**asked.model_dump(exclude_none=True))
        record = None if stored.suppressed else memory.get(stored.id)
    if record and not stored.duplicate:
        meter.count_records(caller, [asked.user_id])
    return stored, record


def require_in_workspace(caller: Caller, permission: str, record_id: str, workspace: str) -> None:
    """To a session that is kept to one workspace, another's record does not exist."""
    with memory_for(caller, permission) as memory:
        if memory.get(record_id).workspace not in (None, workspace):
            raise NotFound(f"There is no record {record_id}.")


def _retag(caller: Caller, record: Record, added: list[str], without: str | None) -> None:
    tags = [tag for tag in dict.fromkeys(record.tags + added) if tag != without]
    if set(tags) != set(record.tags):
        records.edit(caller, record.id, {"tags": tags})
