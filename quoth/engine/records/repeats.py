"""Whether a note, a fact or the like repeats a record that is there. A message never does."""

from typing import Any

import apsw

from quoth.types.common import clock

from ..db import access
from ..db.access import Actor
from ..db.sql import Where, either, where
from ..facts import review
from . import chronology, edits, links
from .drafts import Draft
from .edits import Existing

_COUNTS = either([access.has_status("active"), where(f"r.status = '{review.PROPOSED}'")])


def find(
    db: apsw.Connection, actor: Actor, draft: Draft, sources: set[int], *, resent: bool
) -> Existing | None:
    """The record that stands for the draft, which is then the newest if the draft would be.

    What is said again after something else may be a change of mind. On the same day the record
    moves up, so that a batch can be sent twice. On a later day both dates are worth keeping.
    """
    if (found := _same(db, draft, sources)) is None:
        return None
    pk, said = found
    is_keyed = draft.record.key is not None
    is_said_again = draft.record.occurred_at is None and (is_keyed or not (resent or sources))
    if is_said_again and (latest := _latest_since(db, actor, draft, pk, said)) is not None:
        moved = chronology.dated(draft, max(clock.to_micros(draft.occurred_at), latest + 1))
        day = clock.from_micros(said, clock.offset_of(moved.occurred_at)).date()
        if is_keyed or day != moved.occurred_at.date():
            return None
        edits.redate(db, pk, moved.occurred_at)
    return Existing.load(db, pk)


def _same(db: apsw.Connection, draft: Draft, sources: set[int]) -> tuple[int, int] | None:
    """A record with other sources is no repeat: it would be hidden and erased at other times."""
    record = draft.record
    same = where(
        f"""r.user_id = ? AND r.digest = ? AND (r.kind, r.session_id, r.agent_id, r.workspace,
        r.scope, r.key, r.audience = {access.SHARED}) IS (?, ?, ?, ?, ?, ?, ?)""",
        *(draft.user_id, draft.content.digest, record.kind, draft.session_id, record.agent_id),
        *(record.workspace, record.scope, record.key, record.shared),
    )
    same &= _COUNTS
    if record.occurred_at is not None and not sources:
        same &= where("r.occurred_at = ?", clock.to_micros(draft.occurred_at))
    rows: list[Any] = db.execute(
        f"""SELECT pk, occurred_at FROM records r INDEXED BY records_by_digest WHERE {same.sql}
        ORDER BY occurred_at DESC, pk DESC""",
        same.values,
    ).fetchall()
    return next((row for row in rows if links.sources_of(db, row[0]) == sources), None)


def _latest_since(
    db: apsw.Connection, actor: Actor, draft: Draft, pk: int, said: int
) -> int | None:
    """When its owner last said something else, up to now: with that key, if it has one."""
    since: Where = where("(r.occurred_at, r.pk) > (?, ?)", said, pk) & access.readable(actor)
    if draft.record.key is not None:
        sql = "r.audience = (SELECT audience FROM records WHERE pk = ?) AND r.key = ?"
        since &= where(sql, pk, draft.record.key)
    else:
        now = chronology.arrival(db)[0]
        since &= where("r.user_id = ? AND NOT r.derived AND r.occurred_at <= ?", draft.user_id, now)
    sql = f"SELECT occurred_at FROM records r WHERE {since.sql} ORDER BY occurred_at DESC LIMIT 1"
    latest: int | None = db.execute(sql, since.values).get
    return latest
