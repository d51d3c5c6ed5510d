"""Which facts are current. Nothing stored says so: it is worked out among those a caller may see.

So the order of arrival does not matter, `as_of` gives the value of its date, and erasing the
newest fact makes the one before it current again.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import apsw

from ..db.sql import Where, one_of, where
from ..records.reads import LATEST

LONGEST_CHAIN = 20
RULES_NAME = "rules"
DRAWN = f"{{0}}.provenance ->> 'tool' IS '{RULES_NAME}'"
"""Of a table of records: Quoth took it from a message, word for word."""
WRITTEN = f"""({{0}}.kind != 'fact' OR {{0}}.version > 1
    OR {{0}}.provenance ->> 'tool' IS NOT '{RULES_NAME}')"""
"""It is anything but a fact that is still its message's own sentence, as `written_facts` has it."""

# Facts say the same when their metadata gives the same `value`, or else by their text.
_VALUE = "lower(ifnull(v.metadata ->> '$.value', v.text))"


@dataclass(frozen=True, slots=True)
class Displaced:
    how: Literal["superseded", "duplicate"]
    by: int
    """The pk of the fact that is current in its place."""


def is_current(permitted: Where) -> Where:
    """For `records r`, like any condition."""
    successor = _successor(permitted)
    sql = f"(SELECT {successor.sql} FROM records f WHERE f.pk = r.pk) IS NULL"
    return where(sql, *successor.values)


def any_written(db: apsw.Connection, permitted: Where) -> bool:
    """False where every fact is a message's own sentence. Then none replaces or rewords another."""
    sql = f"""SELECT EXISTS (SELECT 1 FROM verdicts) OR EXISTS (
        SELECT 1 FROM records r INDEXED BY written_facts
        WHERE r.kind IN ('fact', 'summary', 'lesson') AND {WRITTEN.format("r")}
            AND {permitted.sql})"""
    return bool(db.execute(sql, permitted.values).get)


def displaced(db: apsw.Connection, permitted: Where, facts: Iterable[int]) -> dict[int, Displaced]:
    """Those of the facts that are not current."""
    successor, facts = _successor(permitted), set(facts)
    known: dict[int, Any] = {}
    waiting = facts
    for _ in range(LONGEST_CHAIN):
        if not waiting:
            break
        wanted = one_of("f.pk", waiting)
        rows = db.execute(
            f"""
            SELECT f.pk, {successor.sql},
                (SELECT {_VALUE} FROM records r {LATEST} WHERE r.pk = f.pk),
                (SELECT json_group_array(winner) FROM verdicts
                 WHERE record = f.pk AND verdict = 'duplicate' AND undone_at IS NULL)
            FROM records f WHERE {wanted.sql}
            """,
            successor.values + wanted.values,
        )
        known.update((row[0], row[1:]) for row in rows)
        waiting = {after for after, _, _ in known.values() if after} - known.keys()
    return {fact: found for fact in facts if (found := _follow(fact, known))}


def _follow(fact: int, known: dict[int, Any]) -> Displaced | None:
    last, changed = fact, False
    for _ in range(LONGEST_CHAIN):
        after, value, repeats = known.get(last, (None, None, "[]"))
        if after not in known:
            break
        changed |= value != known[after][1] and after not in json.loads(repeats)
        last = after
    return None if last == fact else Displaced("superseded" if changed else "duplicate", last)


def _successor(permitted: Where) -> Where:
    """What `records f` gives way to: the newest with its key, or else the winner of a verdict.

    A statement replaces nothing, as its subject is only a guess.
    """
    return where(
        f"""coalesce(
        (SELECT r.pk FROM records r INDEXED BY records_by_key
         WHERE r.audience = f.audience AND r.key = f.key AND NOT {DRAWN.format("r")}
            AND (r.occurred_at, r.pk) > (f.occurred_at, f.pk) AND {permitted.sql}
         ORDER BY r.occurred_at DESC, r.pk DESC LIMIT 1),
        (SELECT r.pk FROM verdicts d CROSS JOIN records r ON r.pk = d.winner
         WHERE d.record = f.pk AND d.undone_at IS NULL AND {permitted.sql}
         ORDER BY r.occurred_at DESC LIMIT 1))""",
        *permitted.values * 2,
    )
