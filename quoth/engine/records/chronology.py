"""When a record that came with no time was said: never before what it follows.

The server's clock can step back, and a client's can run ahead.
"""

from dataclasses import replace
from datetime import UTC, datetime

import apsw

from quoth.types.common import clock

from ..db import access
from ..db.access import Actor
from ..db.sql import Where, where
from ..sessions.alignment import ON_ARRIVAL
from .drafts import Draft

_LAST_DAY = clock.to_micros(datetime(9999, 12, 31, tzinfo=UTC))


def arrival(db: apsw.Connection) -> tuple[int, bool]:
    """Now, by a clock that does not step back, and whether the server's own has.

    One that had jumped far ahead is let go.
    """
    last = db.execute("SELECT recorded_at FROM records ORDER BY pk DESC LIMIT 1").get or 0
    now = clock.now()
    return (last + 1, True) if now < last < now + clock.DAY else (now, False)


def in_order(db: apsw.Connection, actor: Actor, draft: Draft, sources: set[int]) -> Draft:
    """Dated no earlier than its session's last turn, or the last fact with its key."""
    record, time = draft.record, clock.to_micros(draft.occurred_at)
    followed = []
    if record.occurred_at is None and draft.session_id:
        sql = "r.session_id = ? AND r.user_id = ? AND r.kind = 'message'"
        followed.append(where(sql, draft.session_id, draft.user_id))
    if record.key is not None and (since := _undated_since(db, draft, sources)):
        own = "(SELECT pk FROM users WHERE user_id = ?)"
        sql = f"r.audience = iif(?, {access.SHARED}, {own}) AND r.key = ? AND +r.pk < ?"
        followed.append(where(sql, record.shared, draft.user_id, record.key, since))
    return dated(draft, max([time, *(_latest(db, actor, one, time) for one in followed)]))


def dated(draft: Draft, time: int) -> Draft:
    if time == clock.to_micros(draft.occurred_at):
        return draft
    # At either end of the calendar, an offset would fall off it.
    is_inside = clock.EARLIEST + clock.DAY < time < _LAST_DAY
    moment = clock.from_micros(time, clock.offset_of(draft.occurred_at) * is_inside)
    return replace(draft, occurred_at=moment).analyzed_for(moment.date(), draft.content.title)


def _undated_since(db: apsw.Connection, draft: Draft, sources: set[int]) -> int | None:
    """The pk before which all records came earlier than this fact, if no one gave its time."""
    if draft.record.occurred_at is None:
        return clock.NEVER
    if not sources:
        return None
    sql = """SELECT pk FROM records WHERE pk = ? AND occurred_at = ?
        AND recorded_at - occurred_at BETWEEN 0 AND ?"""
    values = (max(sources), clock.to_micros(draft.occurred_at), ON_ARRIVAL)
    pk: int | None = db.execute(sql, values).get
    return pk


def _latest(db: apsw.Connection, actor: Actor, among: Where, time: int) -> int:
    later = among & where("r.occurred_at > ?", time) & access.readable(actor)
    sql = f"SELECT occurred_at FROM records r WHERE {later.sql} ORDER BY occurred_at DESC LIMIT 1"
    return int(db.execute(sql, later.values).get or time)
