"""Remove what compilers made, and nothing that anyone else wrote."""

import apsw

from quoth.types.compiler import Made

from ..db import lineage
from ..db.access import Actor
from ..db.sql import negated, one_of, where
from ..erasure import store as erasure
from ..records import selections

JUDGE = "compiler:"  # How the name of every compiler starts, as an actor.

_KINDS = ("fact", "summary", "lesson")
_MADE = where("r.pk IN (SELECT record FROM compiler_records) AND r.status != 'erased'")
_SOMEONES = where(
    """derived AND status != 'erased'
    AND (version > 1 OR pk NOT IN (SELECT record FROM compiler_records))"""
)
_UNTOUCHED = where("r.version = 1") & negated(lineage.forebears(_SOMEONES))


def mark(db: apsw.Connection, records: list[int]) -> None:
    db.executemany("INSERT OR IGNORE INTO compiler_records VALUES (?)", [(pk,) for pk in records])


def corrected(db: apsw.Connection, sources: list[int]) -> set[bytes]:
    """The hashes of what compilers drew from these records, and someone has since reworded."""
    linked = one_of("l.target", sources)
    sql = f"""SELECT v.content_hash FROM links l
        CROSS JOIN compiler_records c ON c.record = l.record
        CROSS JOIN records r ON r.pk = l.record CROSS JOIN versions v ON v.record = r.pk
        WHERE {linked.sql} AND r.status = 'active' AND v.version < r.version"""
    return {row[0] for row in db.execute(sql, linked.values)}


def count(db: apsw.Connection) -> Made:
    sql = f"""SELECT iif({_UNTOUCHED.sql}, r.kind, ''), count(*) FROM records r
        WHERE {_MADE.sql} GROUP BY 1"""
    counts = {row[0]: row[1] for row in db.execute(sql)}
    sql = f"""SELECT count(*) FROM records r JOIN proposals p ON p.record = r.pk
        WHERE {_MADE.sql} AND {_UNTOUCHED.sql} AND p.reviewer NOT NULL AND r.status = 'active'"""
    facts, summaries, lessons, adopted = (counts.get(k, 0) for k in (*_KINDS, ""))
    return Made(facts, summaries, lessons, adopted, approved=db.execute(sql).get)


def begin(db: apsw.Connection, actor: Actor, reason: str | None) -> str:
    """It leaves no tombstones and no marks of work done, so a backfill can make it all again."""
    db.execute("DELETE FROM answers; DELETE FROM compiled")
    db.execute("DELETE FROM verdicts WHERE judge LIKE ? AND undone_at IS NULL", (f"{JUDGE}%",))
    return erasure.begin(db, actor, selections.pks(db, _MADE & _UNTOUCHED), reason, for_good=False)
