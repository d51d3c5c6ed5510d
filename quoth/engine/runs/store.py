"""Read, rate and prune the runs. A run holds no record's text: showing one reads it afresh."""

import json
import zlib
from collections.abc import Collection, Sequence
from typing import Any

import apsw
from pydantic_core import to_json as dump

from quoth.types.common import clock
from quoth.types.common.paging import cut
from quoth.types.records import Record
from quoth.types.runs import Excerpt, NewFeedback, Run, RunPage, RunQuery, RunSummary
from quoth.types.settings import Settings

from ..db import access
from ..db.access import Actor
from ..db.sql import Where, every, if_given, one_of, pk_by_id, where
from ..records import reads, selections
from . import asks, run_space, votes

SLOW_MS = 100  # The index runs_slow has the same figure.
SEARCHED_PER_PAGE = 20_000
PRUNED_PER_STEP = 500
MARK_SECONDS = 300
TO_STRIP = 2  # As `erased`: the names among its parameters have still to go.
_NAMES = ("session_id", "agent_id", "workspace", "scopes", "exclude")

_COLUMNS = """n.pk, n.id, n.at, nullif(u.user_id, ''), n.user IS NULL, n.caller, n.via, n.reason,
    n.hits, n.milliseconds, n.rating, n.note, n.erased, n.query"""
_WITH_USER = "LEFT JOIN users u ON u.pk = n.user"
_OF_USER = "n.user = (SELECT pk FROM users WHERE user_id = ?)"


def page(db: apsw.Connection, query: RunQuery, settings: Settings) -> RunPage:
    """One index leads, and further conditions are tried on a bounded number of its runs."""
    source, order = "runs n", "n.pk"
    if query.record_id:
        source, order = "returned CROSS JOIN runs n ON n.pk = returned.rowid", "returned.rowid"
    leading, *sifting = (_indexed(query) or [Where()]) + _unindexed(query, settings)
    if query.cursor:
        leading &= where(f"{order} < ?", query.cursor)
    beyond = None
    if sifting:
        sql = f"""SELECT {order} FROM {source} WHERE {leading.sql}
            ORDER BY {order} DESC LIMIT 1 OFFSET {SEARCHED_PER_PAGE - 1}"""
        beyond = db.execute(sql, leading.values).get
        leading &= where(f"{order} >= ?", beyond or 0)
    sifted = every(sifting)
    rows: list[Any] = db.execute(  # The plus keeps SQLite from choosing one of their indexes.
        f"""SELECT {_COLUMNS} FROM {source} {_WITH_USER}
        WHERE {leading.sql} AND +{sifted.sql} ORDER BY {order} DESC LIMIT ?""",
        (*leading.values, *sifted.values, query.limit + 1),
    ).fetchall()
    shown, following = cut(rows, query.limit, lambda row: row[0])
    if following is None and beyond:
        following = str(beyond)
    return RunPage(following, [RunSummary(*_summary(row, settings)) for row in shown])


def get(db: apsw.Connection, run_id: str, settings: Settings) -> Run:
    return load(db, locate(db, Actor(), run_id), settings)


def load(db: apsw.Connection, pk: int, settings: Settings) -> Run:
    sql = f"SELECT {_COLUMNS}, n.erased, n.filters FROM runs n {_WITH_USER} WHERE n.pk = ?"
    *row, erased, filters = db.execute(sql, (pk,)).get
    details, user_id = details_of(db, pk), row[3]
    details = nameless(details) if erased else details
    details["parameters"] |= {"user_id": user_id} if user_id else {}
    details["parameters"] |= {"filters": json.loads(filters)} if filters else {}
    lists = ("hits", "facts", "citations")
    shown = [*(found for name in lists for found in details[name]), *asks.spans_in(details)]
    returned = one_of("r.id", {found[0] for found in shown})
    readable = selections.pks(db, returned & access.readable(Actor()))
    records = {record.id: record for record in reads.fetch(db, Actor(), readable)}

    def excerpt(found: Sequence[Any]) -> Excerpt:
        return _excerpt(records.get(found[0]), found)

    for name in lists:
        details[name] = [excerpt(found) for found in details[name]]
    if "ask" in details:
        words = asks.words_of(db, pk) if settings.keep_query_text else None
        details["ask"] = asks.load(details["ask"], words, excerpt)
    details["votes"] = votes.of_run(db, pk)
    return Run(*_summary(row, settings), **details)


def locate(db: apsw.Connection, actor: Actor, run_id: str) -> int:
    """Bound to a user, an actor has that user's runs. Limited to scopes, it has only its own."""
    caller = None if actor.scopes is None else actor.name
    visible = if_given({_OF_USER: actor.user_id, "n.caller = ?": caller})
    return pk_by_id(db, "run", run_id, "runs n", visible)


def pack(details: dict[str, Any]) -> bytes:
    return zlib.compress(dump(details), level=1)


def unpack(packed: bytes) -> dict[str, Any]:
    return dict(json.loads(zlib.decompress(packed)))


def details_of(db: apsw.Connection, pk: int) -> dict[str, Any]:
    return unpack(db.execute("SELECT details FROM run_details WHERE run = ?", (pk,)).get)


def rate(db: apsw.Connection, pk: int, feedback: NewFeedback) -> None:
    votes.cast(db, pk, details_of(db, pk), feedback)
    sql = "UPDATE runs SET rating = ?, note = ? WHERE pk = ?"
    with run_space.measured(db):
        db.execute(sql, (feedback.rating, feedback.note, pk))


def delete(db: apsw.Connection, pk: int) -> None:
    votes.withdraw(db, pk)
    with run_space.measured(db):
        db.execute("DELETE FROM runs WHERE pk = ?", (pk,))


def blank(db: apsw.Connection, pks: Collection[int]) -> None:
    """Take their words. The names that they were asked with are hidden until `strip_some`."""
    if not pks:
        return
    wanted = one_of("pk", pks)
    with run_space.measured(db):
        db.execute(
            f"""UPDATE runs SET erased = iif(erased, erased, {TO_STRIP}),
                query_hash = NULL, query = NULL, filters = NULL, note = NULL
            WHERE (NOT erased OR note IS NOT NULL) AND {wanted.sql}""",
            wanted.values,
        )


def strip_some(db: apsw.Connection) -> bool:
    """False when no blanked run holds a name any more."""
    sql = f"SELECT pk FROM runs WHERE erased = {TO_STRIP} LIMIT {PRUNED_PER_STEP}"
    if not (pks := [row[0] for row in db.execute(sql)]):
        return False
    stripped = [(pack(nameless(details_of(db, pk))), pk) for pk in pks]
    done = one_of("pk", pks)
    with run_space.measured(db):
        db.executemany("UPDATE run_details SET details = ? WHERE run = ?", stripped)
        db.execute(f"UPDATE runs SET erased = 1 WHERE {done.sql}", done.values)
    return True


def prune(db: apsw.Connection, settings: Settings) -> bool:
    """Remove a little of what is no longer to be kept. False when there was nothing."""
    before, now = db.total_changes(), clock.now()
    db.execute("DELETE FROM erased_lately WHERE until < ?", (now - MARK_SECONDS * clock.SECOND,))
    strip_some(db)
    votes.prune(db, now)
    with run_space.measured(db):
        _expire_some(db, settings, now)
    return db.total_changes() > before


def nameless(details: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in details["parameters"].items() if name not in _NAMES}
    return details | {"parameters": kept}


def _expire_some(db: apsw.Connection, settings: Settings, now: int) -> None:
    db.execute(
        f"DELETE FROM runs WHERE pk IN (SELECT pk FROM runs WHERE at < ? LIMIT {PRUNED_PER_STEP})",
        (now - settings.keep_runs_days * clock.DAY,),
    )
    if not settings.keep_query_text:
        db.execute(
            f"""UPDATE runs SET query = NULL, query_hash = NULL,
                filters = iif(instr(filters, '"text":'), NULL, filters)
            WHERE pk IN (SELECT pk FROM runs WHERE query_hash IS NOT NULL LIMIT {PRUNED_PER_STEP})
            """
        )


def _indexed(query: RunQuery) -> list[Where]:
    """The conditions that have an index, those that tend to leave the fewest runs first."""
    record = "ifnull((SELECT pk FROM records WHERE id = ? AND status != 'erased'), 0)"
    tests = {
        f"returned MATCH CAST({record} AS TEXT)": query.record_id,
        "n.rating = ?": query.rating,
        _OF_USER: query.user_id,
    }
    flags = {f"n.milliseconds >= {SLOW_MS}": query.slow, "n.reason IS NOT NULL": query.empty}
    given = [where(sql, value) for sql, value in tests.items() if value is not None]
    return given + [where(sql) for sql, wanted in flags.items() if wanted]


def _unindexed(query: RunQuery, settings: Settings) -> list[Where]:
    conditions = [where("n.via = ?", query.interface)] if query.interface else []
    if query.q:
        holding = "? AND instr(lower(n.query), lower(?))"
        conditions.append(where(holding, settings.keep_query_text, query.q.strip()))
    return conditions


def _summary(row: Any, settings: Settings) -> tuple[Any, ...]:
    _, run_id, at, user_id, all_users, *plain, erased, query = row
    query = query if settings.keep_query_text else None  # It may not have been pruned yet.
    return (run_id, clock.from_micros(at), user_id, bool(all_users), *plain, bool(erased), query)


def _excerpt(record: Record | None, found: Sequence[Any]) -> Excerpt:
    padded: list[Any] = [*found, None, None]  # A fact has no signals, and a citation no score.
    record_id, version, start, end, score, signals = padded[:6]
    kept = (record_id, version, start, end, score, signals)
    if record is None:
        return Excerpt(*kept, status="erased")
    if record.status != "active":
        return Excerpt(*kept, status="hidden")
    if record.version != version:
        return Excerpt(*kept, status="edited")
    said = (record.kind, record.role, record.speaker, record.user_id, record.occurred_at)
    return Excerpt(*kept, "current", record.text[start:end], *said)
