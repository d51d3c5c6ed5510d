"""Judgements that one fact replaces or repeats another, each of which can be undone."""

from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.facts import Ruling, Verdict, VerdictPage

from ..audit import store as audit
from ..db import access
from ..db.access import Actor
from ..db.sql import Where
from ..records import reads
from . import successors


def give(db: apsw.Connection, judge: Actor, fact: int, winner: int, verdict: Ruling) -> bool:
    """False, and nothing is stored, where a judge must not be believed.

    That is: between different users or scopes, against the order of time, on a pair that has been
    judged before, or where either fact has been displaced already.
    """
    sql = """
        SELECT 1 FROM records f, records w
        WHERE f.pk = ?1 AND w.pk = ?2 AND f.pk != w.pk
            AND f.status = 'active' AND w.status = 'active'
            AND f.kind = w.kind AND (f.audience, f.scope) = (w.audience, w.scope)
            AND (?3 = 'duplicate' OR w.occurred_at >= f.occurred_at)
            AND NOT EXISTS (SELECT 1 FROM verdicts
                WHERE (record, winner) IN (VALUES (?1, ?2), (?2, ?1)))"""
    if not db.execute(sql, (fact, winner, verdict)).get:
        return False
    if successors.displaced(db, access.has_status("active"), [fact, winner]):
        return False
    sql = "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, NULL)"
    db.execute(sql, (fact, winner, verdict, judge.name, clock.now()))
    audit.log(db, judge, "fact.judged", records=[fact, winner], verdict=verdict)
    return True


def undo(db: apsw.Connection, fact: int) -> bool:
    sql = "UPDATE verdicts SET undone_at = ? WHERE record = ? AND undone_at IS NULL"
    db.execute(sql, (clock.now(), fact))
    return db.changes() > 0


def page(db: apsw.Connection, actor: Actor, facts: Where, *, skip: int, limit: int) -> VerdictPage:
    """Newest first."""
    visible = facts & access.readable(actor, "w")
    rows: list[Any] = db.execute(
        f"""
        SELECT d.verdict, d.record, d.winner, d.judge, d.judged_at, d.undone_at
        FROM verdicts d JOIN records r ON r.pk = d.record JOIN records w ON w.pk = d.winner
        WHERE {visible.sql} ORDER BY d.judged_at DESC, d.record LIMIT ? OFFSET ?
        """,
        (*visible.values, limit + 1, skip),
    ).fetchall()
    shown = []
    for verdict, *pair, judge, at, undone in rows[:limit]:
        fact, winner = reads.fetch(db, actor, pair)
        times = clock.from_micros(at), undone and clock.from_micros(undone)
        shown.append(Verdict(verdict, fact, winner, judge, *times))
    return VerdictPage(str(skip + limit) if len(rows) > limit else None, shown)
