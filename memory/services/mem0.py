"""Operations by filter, page number and batch, which Mem0's protocol needs and REST does not."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from accounts.access import Caller
from quoth.engine.served import ServedMemory
from quoth.types.erasure import Erasure
from quoth.types.errors import Conflict, NotFound
from quoth.types.records import Edit, Record
from quoth.types.runs import NewFeedback

from . import runs
from .projects.files import delegate, memory_for
from .usage import meter

query = delegate("read", ServedMemory.query)
groups = delegate("read", ServedMemory.groups)
delete_agent = delegate("admin", ServedMemory.delete_agent)
changes = delegate("admin", ServedMemory.changes)
change = delegate("read", ServedMemory.change)

MERGE_ATTEMPTS = 8


@dataclass(frozen=True, slots=True)
class Amendment:
    record_id: str
    edit: Edit
    """Its metadata is merged into the record's."""
    occurred_at: datetime | None = None


def record_ids(caller: Caller, permission: str, memory_ids: Sequence[str]) -> list[str]:
    """Applications keep the ids that Mem0 gave, so an imported memory answers to its old id."""
    with memory_for(caller, permission) as memory:
        imported = memory.imported_as("mem0", memory_ids)
    return [imported.get(one, one) for one in memory_ids]


def session_for(
    caller: Caller, texts: Sequence[str], user_id: str | None, series: str, day: date
) -> str:
    """A session for turns that came with none: that of the turns they resend, or else the day's.

    New turns never join a session with erased ones, where they could be taken for a resend.
    """
    today = f"{series}{day}."
    with memory_for(caller, "write") as memory:
        holding = memory.sessions_holding(texts, user_id, series)
        # One turn in common with another day is a greeting, or something said again.
        resent = [name for name, turns in holding.items() if turns > 1 or name.startswith(today)]
        best = max(resent, key=lambda name: holding[name], default=None)
        return best or memory.unerased_session(today, user_id)


def written(caller: Caller, record_ids: Sequence[str]) -> tuple[dict[str, Record], int | None]:
    """Records that the caller has just sent, and the change that added the first of them."""
    with memory_for(caller, "write") as memory:
        seq = memory.first_change(record_ids[0]) if record_ids else None
        return memory.get_many(record_ids), seq


def amend(caller: Caller, amendments: Sequence[Amendment]) -> list[Record]:
    """Every record is looked up before the first is changed. Each change commits by itself."""
    with memory_for(caller, "write") as memory:
        meter.admit(caller, "write", 0)
        memory.require_changeable(one.record_id for one in amendments)
        return [_amend(memory, one) for one in amendments]


def erase_each(caller: Caller, record_ids: list[str], reason: str) -> Erasure:
    """All of them or, if one is not there, none."""
    with memory_for(caller, "delete") as memory:
        memory.require_changeable(record_ids)
        return memory.erase(ids=record_ids, reason=reason)


def rate(caller: Caller, record_id: str, feedback: NewFeedback) -> tuple[int, str | None]:
    """Its audit entry, and the run that was rated too, if one had returned the record."""
    with memory_for(caller, "write") as memory:
        runs.WAITING.flush_everywhere()
        seq, run_id = memory.rate_record(record_id, caller.interface, feedback)
        with suppress(NotFound):  # The run may have been pruned just now.
            if run_id:
                # Anyone's run may have returned a shared record, so only a user's own key votes.
                is_theirs = memory.actor.user_id or not memory.get(record_id).shared
                voted = [record_id] if is_theirs else []
                memory.rate_run(run_id, **dict(feedback.model_copy(update={"record_ids": voted})))
                return seq, run_id
        return seq, None


def _amend(memory: ServedMemory, amendment: Amendment) -> Record:
    if changes := amendment.edit.model_dump(exclude_unset=True):
        _merge(memory, amendment.record_id, changes)
    if amendment.occurred_at:
        memory.redate(amendment.record_id, amendment.occurred_at)
    return memory.get(amendment.record_id)


def _merge(memory: ServedMemory, record_id: str, changes: dict[str, Any]) -> Record:
    """Two merges at once must each keep the other's keys."""
    if "metadata" not in changes:
        return memory.edit(record_id, **changes)
    for _ in range(MERGE_ATTEMPTS):
        record = memory.get(record_id)
        merged = {"metadata": record.metadata | changes["metadata"], "version": record.version}
        with suppress(Conflict):
            return memory.edit(record_id, **changes | merged)
    raise Conflict("Others kept changing this record. Send the update again.")
