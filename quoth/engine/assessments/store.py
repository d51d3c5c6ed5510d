"""Who has endorsed or disputed a record, and who may know of it.

All who can read a user's own record can read what was said of it. On a shared record, a reason
reaches no other user than the one it was given for. A dispute that was made for no user is the
team's, and marks the record for everyone.
"""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import apsw

from quoth.types.assessments import Assessment
from quoth.types.common import clock
from quoth.types.records import DERIVED_FROM

from ..db.access import SHARED, UNNAMED
from ..db.sql import Where, where
from ..facts.successors import DRAWN

OPEN = "a.type = 'dispute' AND a.outcome IS NULL"
_DIGEST = "(SELECT content_hash FROM versions WHERE record = a.record AND version = {}.version)"
_IS_EDITED = f"{_DIGEST.format('a')} IS NOT {_DIGEST.format('d')}"
_ASSESSED = "assessments a CROSS JOIN records d ON d.pk = a.record"

DISPUTES = f"""iif(EXISTS (SELECT 1 FROM assessments a WHERE {OPEN}), (
    SELECT nullif(json_group_array(json_array(
        iif(d.audience = {SHARED}, a.user_id, NULL), a.name, a.reason, {_IS_EDITED}
    ) ORDER BY a.made_at DESC), '[]')
    FROM {_ASSESSED} WHERE {OPEN} AND a.record IN (
        SELECT r.pk
        UNION ALL SELECT target FROM links WHERE record = r.pk AND type = '{DERIVED_FROM}'
        UNION ALL SELECT f.pk FROM citations c CROSS JOIN records f ON f.pk = c.record
        WHERE c.source = r.pk AND {DRAWN.format("f")} AND f.version = 1 AND f.status = 'active'
            AND (f.audience, f.scope) = (r.audience, r.scope))
), NULL)"""
"""A column for `records r`, so that a recall needs no query for it. `disputes_for` reads it.

What was drawn from a disputed record is in doubt too. So is a message whose own sentence is
disputed as a fact, since such a fact is quoted as its message.
"""


class Dispute(NamedTuple):
    name: str
    reason: str | None
    """None where the reader may know only that there is one."""
    is_edited: bool
    """The text has changed since."""


def disputes_for(column: str | None, reader: str | None) -> Sequence[Dispute]:
    """Newest first. The reader is a user's id, or None for one who reads every user's memory."""
    if column is None:
        return ()
    found = []
    for user_id, name, reason, is_edited in json.loads(column):
        may_read = reader is None or user_id in (None, reader)
        if may_read or user_id == UNNAMED:
            found.append(Dispute(name, reason if may_read else None, is_edited))
    return found


def readable_by(reader: str | None) -> Where:
    """A condition on `assessments a` of `records d`."""
    return Where() if reader is None else where(f"d.audience != {SHARED} OR a.user_id = ?", reader)


def disputed(reader: str | None) -> Where:
    """A query for the records that have a dispute which the reader may read."""
    seen = readable_by(reader)
    return Where(f"SELECT a.record FROM {_ASSESSED} WHERE {OPEN} AND {seen.sql}", seen.values)


def is_disputed(db: apsw.Connection, record: int) -> bool:
    return bool(
        db.execute(f"SELECT 1 FROM assessments a WHERE record = ? AND {OPEN}", (record,)).get
    )


def open_disputes(
    db: apsw.Connection, record: int, reader: str | None, most: int
) -> list[Assessment]:
    return fetch(db, where(f"a.record = ? AND {OPEN}", record) & readable_by(reader), most)


def apart_from_records(user_id: str) -> Where:
    """Those made for a user that are not on a record which is theirs alone."""
    own = f"SELECT 1 FROM records r WHERE pk = record AND r.user_id = ? AND audience != {SHARED}"
    return where(f"user_id = ? AND user_id != '' AND NOT EXISTS ({own})", user_id, user_id)


def settle(db: apsw.Connection, record: int, reviewer: str, *, approved: bool) -> None:
    outcome = f"""iif(?, (SELECT iif({_IS_EDITED}, 'corrected', 'dismissed')
        FROM records d WHERE d.pk = a.record), 'upheld')"""
    sql = (
        f"UPDATE assessments AS a SET outcome = {outcome}, reviewer = ? WHERE record = ? AND {OPEN}"
    )
    db.execute(sql, (approved, reviewer, record))


def fetch(db: apsw.Connection, wanted: Where, most: int = 1, skip: int = 0) -> list[Assessment]:
    """Newest first."""
    sql = f"""
        SELECT d.id, a.type,
            ifnull(a.outcome, iif(a.type = 'endorsement' AND {_IS_EDITED}, 'outdated', 'standing')),
            a.name, a.actor, nullif(a.user_id, ''), a.reason, a.version, a.made_at, a.reviewer
        FROM {_ASSESSED} WHERE {wanted.sql}
        ORDER BY a.made_at DESC, a.rowid DESC LIMIT ? OFFSET ?"""
    return [_assessment(row) for row in db.execute(sql, (*wanted.values, most, skip))]


def _assessment(row: Any) -> Assessment:
    *plain, made_at, reviewer = row
    return Assessment(*plain, made_at=clock.from_micros(made_at), reviewer=reviewer)  # type: ignore[misc]
