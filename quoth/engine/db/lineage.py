"""What a derived record rests on, at any remove.

`links` holds only the sources that a record names, so a rolling summary costs the same at every
step. `ancestors` holds those, and of their own ancestors only the few that can stand for the rest:
of those that are alike in all else that `access` asks, the last said and the first to expire. So
one join tells whether every source at any remove is visible, however long the chain.
"""

from collections.abc import Iterable

import apsw

from quoth.types.records import DERIVED_FROM

from .sql import Where, one_of, where

_ALIKE = """s.status, s.scope, s.agent_id, s.workspace, s.audience, s.user_id,
    s.role = 'system' AND s.kind = 'message'"""


def descendants(sources: Where) -> Where:
    """The records that rest on any that meets the condition, which is on `records` itself."""
    return _walk(sources, "target", "record")


def forebears(records: Where) -> Where:
    """The records on which any rests that meets the condition, which is on `records` itself."""
    return _walk(records, "record", "target")


def has_forebear(condition: Where) -> Where:
    """Some `s` that the record rests on meets it. This walks the whole chain, so it is slow."""
    return where(
        f"""EXISTS (WITH RECURSIVE up (pk) AS (
            SELECT target FROM links WHERE record = r.pk AND type = '{DERIVED_FROM}'
            UNION SELECT target FROM up JOIN links ON record = up.pk AND type = '{DERIVED_FROM}'
        ) SELECT 1 FROM up CROSS JOIN records s ON s.pk = up.pk WHERE {condition.sql})""",
        *condition.values,
    )


def trace(db: apsw.Connection, record: int) -> None:
    """Work out a derived record's `ancestors` from those of its sources."""
    db.execute("DELETE FROM ancestors WHERE record = ?", (record,))
    db.execute(
        f"""
        WITH named AS (SELECT target FROM links WHERE record = ?1 AND type = '{DERIVED_FROM}'),
        further AS (
            SELECT s.* FROM named CROSS JOIN ancestors a ON a.record = named.target
            CROSS JOIN records s ON s.pk = a.ancestor)
        INSERT INTO ancestors SELECT ?1, target FROM named
        UNION SELECT ?1, pk FROM (SELECT pk, max(occurred_at) FROM further s GROUP BY {_ALIKE})
        UNION SELECT ?1, pk FROM (
            SELECT pk, min(expires_at) FROM further s WHERE expires_at NOT NULL GROUP BY {_ALIKE})
        """,
        (record,),
    )


def settle(db: apsw.Connection) -> None:
    """Before each commit: a source that has changed may no longer stand for the same others."""
    changed = [row[0] for row in db.execute("DELETE FROM changed_sources RETURNING record")]
    for record in _beyond_the_next(db, changed) if changed else ():
        trace(db, record)
        sql = "INSERT INTO changes (audience, record) SELECT audience, pk FROM records WHERE pk = ?"
        db.execute(sql, (record,))


def _beyond_the_next(db: apsw.Connection, sources: Iterable[int]) -> list[int]:
    """What rests on them through another record. A source is older, so it comes first."""
    named = one_of("target", sources)
    nearest = where(
        f"pk IN (SELECT record FROM links WHERE type = '{DERIVED_FROM}' AND {named.sql})",
        *named.values,
    )
    further = descendants(nearest) & where("r.status != 'erased'")
    sql = f"SELECT r.pk FROM records r WHERE {further.sql} ORDER BY r.pk"
    return [row[0] for row in db.execute(sql, further.values)]


def _walk(start: Where, near: str, far: str) -> Where:
    return where(
        f"""r.pk IN (WITH RECURSIVE reached (pk) AS (
            SELECT {far} FROM (SELECT pk FROM records WHERE {start.sql}) first
            CROSS JOIN links ON {near} = first.pk AND type = '{DERIVED_FROM}'
            UNION SELECT {far} FROM reached
            CROSS JOIN links ON {near} = reached.pk AND type = '{DERIVED_FROM}'
        ) SELECT pk FROM reached)""",
        *start.values,
    )
