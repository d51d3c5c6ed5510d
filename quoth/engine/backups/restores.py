"""Bring a restored file up to date with the erasures of a later copy of it."""

import json
from collections.abc import Iterator
from typing import Any

import apsw

from ..audit import store as audit
from ..db import access
from ..db.access import Actor
from ..db.sql import either, insert, where
from ..erasure import store as erasure
from ..erasure import tombstones
from ..erasure.mentions import ActorLimits
from ..records import selections
from ..runs import store as runs

REASON = "Erased after the backup was made"


def repeat_erasures(db: apsw.Connection, later: apsw.Connection, actor: Actor) -> int:
    """How many records were erased again. Receipts and tombstones are carried over too."""
    known = {row[0] for row in db.execute("SELECT id FROM erasures")}
    missed = [row for row in _rows(later, "erasures") if row["id"] not in known]
    if not missed:
        return 0
    if not known:  # A file that was made afresh has a key of its own, with nothing sealed yet.
        _carry(db, later, "secrets", verb="REPLACE")
    seq = audit.log(db, actor, "erasures.repeated", erasures=len(missed))
    seal = tombstones.Seal(later)
    sql = "SELECT user_id FROM users WHERE user_id != '' UNION SELECT user_id FROM records"
    users = {seal(row[0]): row[0] for row in db.execute(sql)}
    sql = "SELECT erasure, json_group_array(id) FROM erased_records GROUP BY erasure"
    ids = {row[0]: row[1] for row in later.execute(sql) if row[0] not in known}
    # An earlier restore repeated an erasure under another id. What its user said since then stays.
    done = set(db.execute("SELECT user_seal, requested_at FROM erasures"))
    erased = 0
    for row in missed:
        is_done = (row["user_seal"], row["requested_at"]) in done
        user_id = None if is_done else users.pop(row["user_seal"], None)
        erased += _repeat(db, actor, row, ids.get(row["id"], "[]"), user_id)
        if run := db.execute("SELECT pk FROM runs WHERE id = ?", (row["run"],)).get:
            runs.delete(db, run)
            row |= {"scrubbed_at": None, "completed_at": None}  # Its bytes are still in this file.
        insert(db, "erasures", row | {"audit_seq": seq})
    _carry(db, later, "erased_records")
    _carry(db, later, "tombstones")
    _skip_used_numbers(db)
    return erased


def hide_the_rest(db: apsw.Connection) -> None:
    while erasure.hide_more(db):
        pass


def _repeat(
    db: apsw.Connection, actor: Actor, first: dict[str, Any], ids: str, user_id: str | None
) -> int:
    limits = ActorLimits(bool(first["limited"]), json.loads(first["scopes"] or "null"))
    theirs = where("r.user_id = ?", user_id)
    if limits.limited:  # A key that is bound to a user cannot erase their shared records.
        theirs &= where(f"r.audience != {access.SHARED}")
    named = either([where("r.id IN (SELECT value FROM json_each(?))", ids), theirs])
    records = selections.pks(db, named & where("r.status != 'erased'"))
    if not records and user_id is None:
        return 0
    again = erasure.begin(
        db, actor, records, REASON, whole_user=user_id, for_good=first["for_good"], limits=limits
    )
    hide_the_rest(db)
    # What the user said after the first request was never erased, and may still be imported.
    sql = "UPDATE erasures SET requested_at = ? WHERE id = ? RETURNING erased + erased_derived"
    return int(db.execute(sql, (first["requested_at"], again)).get)


def _skip_used_numbers(db: apsw.Connection) -> None:
    """An erased record keeps its pk, which one that came after the backup must not share."""
    db.execute(
        """
        INSERT INTO sqlite_sequence SELECT 'records', 0
        WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'records');
        UPDATE sqlite_sequence SET seq = max(seq, (SELECT ifnull(max(pk), 0) FROM erased_records))
        WHERE name = 'records'
        """
    )


def _carry(
    db: apsw.Connection, later: apsw.Connection, table: str, verb: str = "INSERT OR IGNORE"
) -> None:
    for row in _rows(later, table):
        insert(db, table, row, verb)


def _rows(db: apsw.Connection, table: str) -> Iterator[dict[str, Any]]:
    names = [row[0] for row in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
    for row in db.execute(f"SELECT * FROM {table}"):
        yield dict(zip(names, row, strict=True))
