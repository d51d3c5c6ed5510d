"""What erasing records takes of the runs and cases that mention them.

Only the runs and cases of a record's own user lose their words, and those across all users. Anyone
else's lose the record alone. A match by text never reaches past the limits of the actor who erased,
or a key could store another's question, erase it, and so take that user's runs and cases.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.common.validation import to_json
from quoth.types.records import DEFAULT_SCOPE

from ..db import access
from ..db.sql import Where, one_of, where
from ..runs import asks
from ..runs import store as runs
from .tombstones import Seal

_EACH = "json_each(?) given CROSS JOIN records r ON r.pk = given.value"
_OWNER = "(SELECT pk FROM users WHERE user_id = r.user_id)"
_OWN = f"(r.audience != {access.SHARED} OR n.user = {_OWNER})"


@dataclass(frozen=True, slots=True)
class ActorLimits:
    """The limits of the actor who asked for an erasure."""

    limited: bool = False
    scopes: list[str] | None = None

    def covers(self, parameters: dict[str, Any]) -> bool:
        """Whether a recall with these parameters stayed within its scopes."""
        asked = parameters.get("scopes", [DEFAULT_SCOPE])
        return self.scopes is None or set(asked) <= set(self.scopes)


def forget(
    db: apsw.Connection, records: Sequence[int], others: Sequence[int], by: ActorLimits
) -> None:
    """`others` are erased too, but take nothing with them."""
    runs.blank(db, runs_of(db, records, by))
    asks.forget_words(db, [*records, *others])
    gone, expecting = one_of("pk", cases_of(db, records, by)), one_of("record", [*records, *others])
    db.execute(f"DELETE FROM cases WHERE {gone.sql}", gone.values)
    sql = f"DELETE FROM expected WHERE {expecting.sql} RETURNING test_case"
    thinned = one_of("pk", {row[0] for row in db.execute(sql, expecting.values)})
    db.execute(
        f"""DELETE FROM cases WHERE {thinned.sql}
        AND NOT EXISTS (SELECT 1 FROM expected WHERE test_case = pk)""",
        thinned.values,
    )
    _mark(db, records, others, by)


def runs_of(db: apsw.Connection, records: Sequence[int], by: ActorLimits) -> set[int]:
    sql = f"""SELECT n.pk FROM {_EACH} CROSS JOIN returned ON returned MATCH CAST(r.pk AS TEXT)
        CROSS JOIN runs n ON n.pk = returned.rowid WHERE {_OWN}"""
    returning = {row[0] for row in db.execute(sql, (to_json(records),))}
    asking = _asking(db, "runs", records, by)
    if by.scopes is not None:
        asking = {pk for pk in asking if by.covers(runs.details_of(db, pk)["parameters"])}
    return returning | asking


def cases_of(db: apsw.Connection, records: Sequence[int], by: ActorLimits) -> set[int]:
    sql = f"""SELECT n.pk FROM {_EACH} CROSS JOIN expected e ON e.record = r.pk
        CROSS JOIN cases n ON n.pk = e.test_case WHERE {_OWN}
        UNION SELECT n.pk FROM {_EACH} CROSS JOIN outcome_records s ON s.record = r.pk AND s.proves
        CROSS JOIN outcomes o ON o.pk = s.outcome
        CROSS JOIN cases n ON n.pk = o.test_case WHERE {_OWN}"""
    expecting = {row[0] for row in db.execute(sql, (to_json(records),) * 2)}
    asking = one_of("pk", _asking(db, "cases", records, by))
    rows: list[Any] = db.execute(
        f"SELECT pk, parameters FROM cases WHERE {asking.sql}", asking.values
    ).fetchall()
    return expecting | {pk for pk, parameters in rows if by.covers(json.loads(parameters))}


def naming(column: str, user_id: str) -> Where:
    """The user's own runs or cases, and those across all users that name them in this column."""
    sql = f"""user = (SELECT pk FROM users WHERE user_id = ?)
        OR user IS NULL AND instr({column}, json_quote(?))"""
    return where(sql, user_id, user_id)


class Lately:
    """Recent erasures, for the runs that were still waiting to be written when those came."""

    def __init__(self, db: apsw.Connection, query_hashes: Collection[str], gone: set[str]) -> None:
        wanted = one_of("mark", gone | {digest[:4] for digest in query_hashes})
        sql = f"SELECT mark, user_seal, scopes, until FROM erased_lately WHERE {wanted.sql}"
        self._marks: dict[str, list[Any]] = {}
        for mark, *rest in db.execute(sql, wanted.values):
            self._marks.setdefault(str(mark), []).append(rest)
        self._seal, self._gone = Seal(db), gone

    def took_own(self, user_id: str | None, records: set[str]) -> bool:
        """One of the records is gone, and it was not merely shared with this user."""
        return any(
            record not in self._marks or self._of(record, user_id)
            for record in records & self._gone
        )

    def took_text(self, user_id: str | None, digest: str, at: int, asked: dict[str, Any]) -> bool:
        return any(
            at < until and ActorLimits(scopes=json.loads(scopes)).covers(asked)
            for _, scopes, until in self._of(digest[:4], user_id)
        )

    def _of(self, mark: str, user_id: str | None) -> list[Any]:
        if user_id is None:
            return []
        return [row for row in self._marks.get(mark, ()) if row[0] == self._seal(user_id).hex()]


def _asking(db: apsw.Connection, table: str, records: Sequence[int], by: ActorLimits) -> set[int]:
    """Those whose query is the text of some version of one of the records, or was drawn from it."""
    joins = (
        f"{table} n INDEXED BY {table}_by_query ON n.query_hash = v.content_hash",
        f"""turns_of_{table} t ON t.content_hash = v.content_hash
            CROSS JOIN {table} n ON n.pk = t.asker""",
    )
    sql = " UNION ".join(
        f"""SELECT n.pk FROM {_EACH} CROSS JOIN versions v ON v.record = r.pk CROSS JOIN {join}
        WHERE n.user = {_OWNER} OR n.user IS NULL AND NOT ?"""
        for join in joins
    )
    return {row[0] for row in db.execute(sql, (to_json(records), by.limited) * 2)}


def _mark(
    db: apsw.Connection, records: Sequence[int], others: Sequence[int], by: ActorLimits
) -> None:
    sql = f"""
        SELECT lower(hex(substr(content_hash, 1, 2))), r.user_id
        FROM {_EACH} CROSS JOIN versions v ON v.record = r.pk
        UNION SELECT r.id, r.user_id FROM {_EACH} WHERE r.audience = {access.SHARED}
        UNION SELECT r.id, NULL FROM {_EACH}"""
    found: list[Any] = db.execute(sql, [*map(to_json, (records, records, others))]).fetchall()
    seal = Seal(db)
    marks = [(mark, "" if user is None else seal(user).hex()) for mark, user in found]
    db.execute(
        "REPLACE INTO erased_lately SELECT value ->> 0, value ->> 1, ?, ? FROM json_each(?)",
        (to_json(by.scopes), clock.now() + clock.SECOND, to_json(marks)),
    )
