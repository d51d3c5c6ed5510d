"""Hold records back until a person has approved them. Only active records are ever recalled."""

import apsw

from quoth.types.common import clock
from quoth.types.errors import Conflict, Forbidden, InvalidInput
from quoth.types.records import DISTILLED_KINDS

from ..db.access import Actor
from ..db.sql import Where, where
from ..settings import store as settings

PROPOSED, REJECTED = "proposed", "rejected"
WAITING = where(f"r.status = '{PROPOSED}'")
ACTIONS = {True: "record.approved", False: "record.rejected"}


def needs_approval(db: apsw.Connection, actor: Actor, kind: str) -> bool:
    """What was said is evidence, and never waits. What a program concluded from it does."""
    concluded = kind in (*DISTILLED_KINDS, "note") and not actor.is_person
    return concluded and settings.load(db).require_approval


def propose(db: apsw.Connection, actor: Actor, record: int) -> None:
    """Whoever last wrote the text is its proposer."""
    db.execute(f"UPDATE records SET status = '{PROPOSED}' WHERE pk = ?", (record,))
    db.execute("INSERT OR REPLACE INTO proposals VALUES (?, ?, NULL, NULL)", (record, actor.name))


def after_new_text(db: apsw.Connection, actor: Actor, record: int) -> None:
    """An approval is of one text, so a program cannot have one approved and then swap it."""
    sql = """SELECT kind, EXISTS (SELECT 1 FROM proposals WHERE record = pk)
        FROM records WHERE pk = ?"""
    kind, was_proposed = db.execute(sql, (record,)).get
    if (was_proposed and not actor.is_person) or needs_approval(db, actor, kind):
        propose(db, actor, record)


def reviewer_of(actor: Actor, named: str | None) -> str:
    reviewer = actor.name if actor.is_person else named
    if reviewer is None:
        raise InvalidInput("is required: name the person who decided", field="reviewer")
    return reviewer


def proposed_by_others(actor: Actor, reviewer: str) -> Where:
    own = "SELECT 1 FROM proposals WHERE record = r.pk AND proposer IN (?, ?)"
    return where(f"NOT EXISTS ({own})", actor.name, reviewer)


def decide(db: apsw.Connection, actor: Actor, record: int, reviewer: str, *, approve: bool) -> None:
    sql = "SELECT status, proposer FROM records LEFT JOIN proposals ON record = pk WHERE pk = ?"
    status, proposer = db.execute(sql, (record,)).get
    if status != PROPOSED:
        raise Conflict(f"The record is not waiting for review: it is {status}.")
    if approve and proposer in (actor.name, reviewer):
        raise Forbidden("Whoever proposed a record cannot approve it. Ask a colleague.")
    now = clock.now()
    sql = "UPDATE records SET status = ?, status_at = ? WHERE pk = ?"
    db.execute(sql, ("active" if approve else REJECTED, now, record))
    sql = "UPDATE proposals SET reviewer = ?, reviewed_at = ? WHERE record = ?"
    db.execute(sql, (reviewer, now, record))
