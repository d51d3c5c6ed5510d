"""Votes: what feedback on a run says of its records, and how far that moves them.

A vote belongs to the user whom the run asked for, and is read by that user's recalls alone. Votes
on a run across all users are read only by other such recalls.
"""

from typing import Any

import apsw
import numpy as np

from quoth.types.common import clock
from quoth.types.errors import InvalidInput
from quoth.types.runs import NewFeedback, Rating

from ..db.sql import Where, last_number, one_of, where
from ..recall.index.arrays import Floats, Ints

MOST_RISE, MOST_FALL = 1.0, 2.0  # In log-odds.
PER_VOTE = 0.7  # One fresh vote goes 60% of the way, and two go 89%.
HALF_LIFE = 30 * clock.DAY
LIFE = 8 * HALF_LIFE
KEPT = 20  # Of one user's votes on one record.
PRUNED_PER_STEP = 500


def cast(db: apsw.Connection, run: int, details: dict[str, Any], feedback: NewFeedback) -> None:
    """Call it before the run's rating is replaced."""
    seen = {
        found[0]: found[1] for name in ("hits", "facts", "citations") for found in details[name]
    }
    named = feedback.record_ids
    if named is None:
        if feedback.rating and feedback.rating == _rating_of(db, run):  # Only the note is new.
            return
        withdraw(db, run)
        named = [hit[0] for hit in details["hits"][:1]]
    for record_id in named:
        if record_id not in seen and not _was_a_source(db, run, record_id):
            raise InvalidInput(f"{record_id} was not returned by this run", field="record_ids")
        _cast(db, run, record_id, seen.get(record_id), feedback.rating)


def withdraw(db: apsw.Connection, run: int) -> None:
    db.execute("DELETE FROM votes WHERE run = ?", (run,))


def of_run(db: apsw.Connection, run: int) -> dict[str, Rating]:
    sql = "SELECT r.id, rating FROM votes JOIN records r ON r.pk = record WHERE run = ?"
    rows: list[Any] = db.execute(sql, (run,)).fetchall()
    return dict(rows)


def prune(db: apsw.Connection, now: int) -> None:
    faded = f"SELECT pk FROM votes WHERE at < ? LIMIT {PRUNED_PER_STEP}"
    db.execute(f"DELETE FROM votes WHERE pk IN ({faded})", (now - LIFE,))


def shifts(
    db: apsw.Connection, user_id: str | None, records: Ints, newest: int, now: int
) -> tuple[Floats, Floats]:
    """What to add to each record's total, in two parts.

    The first is the rise of those that were voted up before the record `newest` was stored.
    """
    distinct, places = np.unique(records, return_inverse=True)
    wanted = _of_user(user_id) & one_of("record", distinct.tolist())
    sql = f"""SELECT record, iif(rating = 'up', 1, -1), at, last_record
        FROM votes INDEXED BY votes_by_user WHERE {wanted.sql}"""
    rows: list[Any] = db.execute(sql, wanted.values).fetchall()
    voted, sign, at, last_record = np.array(rows, np.int64).reshape(-1, 4).T
    which, size = distinct.searchsorted(voted), len(distinct)
    fade = 0.5 ** (np.maximum(now - at, 0) / HALF_LIFE)
    # The sum is bounded before it fades, or a heap of old votes would count as much as a new one.
    freshest = np.full(size, 1e-30)
    np.maximum.at(freshest, which, fade)
    lean = np.tanh(PER_VOTE * np.bincount(which, sign * fade, size) / freshest) * freshest
    shift = (lean * np.where(lean > 0, MOST_RISE, MOST_FALL)).astype(np.float32)
    is_early = shift > 0
    is_early[which[(sign > 0) & (last_record >= newest)]] = False
    return (shift * is_early)[places], (shift * ~is_early)[places]


def _of_user(user_id: str | None) -> Where:
    if user_id is None:
        return where("user IS NULL")
    return where("user = (SELECT pk FROM users WHERE user_id = ?)", user_id)


def _rating_of(db: apsw.Connection, run: int) -> str | None:
    rating: str | None = db.execute("SELECT rating FROM runs WHERE pk = ?", (run,)).get
    return rating


def _was_a_source(db: apsw.Connection, run: int, record_id: str) -> bool:
    """Of a fact that the run returned."""
    sql = """SELECT 1 FROM records r CROSS JOIN returned ON returned MATCH CAST(r.pk AS TEXT)
        WHERE r.id = ? AND returned.rowid = ?"""
    return bool(db.execute(sql, (record_id, run)).get)


def _cast(
    db: apsw.Connection, run: int, record_id: str, version: int | None, rating: Rating | None
) -> None:
    """A record that has been erased or reworded since the run gets no vote."""
    sql = """SELECT r.pk FROM records r
        JOIN versions seen ON seen.record = r.pk AND seen.version = ifnull(?, r.version)
        JOIN versions v ON v.record = r.pk AND v.version = r.version
        WHERE r.id = ? AND r.status != 'erased' AND v.content_hash = seen.content_hash"""
    if (record := db.execute(sql, (version, record_id)).get) is None:
        return
    db.execute("DELETE FROM votes WHERE run = ? AND record = ?", (run, record))
    if rating is None:
        return
    sql = """INSERT INTO votes (run, user, record, rating, at, last_record)
        SELECT pk, user, ?, ?, ?, ? FROM runs WHERE pk = ? RETURNING user"""
    user = db.execute(sql, (record, rating, clock.now(), last_number(db, "records"), run)).get
    db.execute(
        f"""DELETE FROM votes WHERE pk IN (SELECT pk FROM votes WHERE user IS ? AND record = ?
        ORDER BY pk DESC LIMIT -1 OFFSET {KEPT})""",
        (user, record),
    )
