"""Who and what a memory holds records of, and how many."""

import base64
import json
from datetime import timedelta
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.common.nulls import without_nulls
from quoth.types.common.validation import storable, to_json
from quoth.types.errors import InvalidInput
from quoth.types.records import Entity, EntityPage, EntityQuery, Listing, Summary

from ..db.access import Actor
from ..db.sql import Where, where
from . import reads

_NAMES = {
    "user": "r.user_id",
    "session": "nullif(r.session_id, '')",
    "agent": "r.agent_id",
    "workspace": "r.workspace",
    "scope": "r.scope",
    "day": f"date(r.recorded_at / {clock.SECOND}, 'unixepoch')",
}


def entities(db: apsw.Connection, actor: Actor, query: EntityQuery) -> EntityPage:
    source = _source(actor, query.type, query.user_id, unnamed=query.unnamed)
    wanted = where("instr(lower(name), lower(?))", query.q) if query.q else Where()
    rank = "-last_at" if query.order == "recent" else "+0"
    rest = wanted
    if query.cursor:
        rest &= where(f"({rank}, name, user_id) > (?, ?, ?)", *_read_cursor(query.cursor))
    rows: list[Any] = db.execute(
        f"""SELECT {rank} AS place, name, user_id, records, held, last_at FROM {source.sql}
        WHERE {rest.sql} ORDER BY place, name, user_id LIMIT ?""",
        (*source.values, *rest.values, query.limit + 1),
    ).fetchall()
    sql = f"SELECT count(*) FROM {source.sql} WHERE {wanted.sql}"
    last = to_json(rows[query.limit - 1][:3]).encode() if len(rows) > query.limit else None
    return EntityPage(
        count=db.execute(sql, source.values + wanted.values).get,
        next=(last and base64.urlsafe_b64encode(last).decode()) or None,
        results=[
            Entity(
                query.type, name or None, user or None, active, held - active, clock.from_micros(at)
            )
            for _, name, user, active, held, at in rows[: query.limit]
        ],
    )


def summarize(db: apsw.Connection, actor: Actor, days: int) -> Summary:
    def of(type: str, figure: str) -> Any:
        source = _source(actor, type, None)
        sql = f"SELECT {figure} FROM {source.sql} WHERE records > 0 AND name != ''"
        return db.execute(sql, source.values).get

    today = clock.from_micros(clock.now()).date()
    by_day = json.loads(of("day", "json_group_object(name, records)"))
    recent = (str(today - timedelta(back)) for back in reversed(range(days)))
    return Summary(
        users=of("user", "count(*)"),
        sessions=of("session", "count(*)"),
        scopes=sorted(json.loads(of("scope", "json_group_array(name)"))),
        recorded_by_day={day: by_day.get(day, 0) for day in recent},
    )


def _source(actor: Actor, type: str, user_id: str | None, *, unnamed: bool = False) -> Where:
    """A subquery shaped like `tallies`. Counts of a part of the memory are made afresh."""
    if not actor.is_limited and user_id is None and not unnamed:
        return where("SELECT * FROM tallies WHERE type = ?", type)
    whose = without_nulls({"user_id": user_id, "unnamed": unnamed})
    seen = reads.listed(actor, Listing.parse(whose | {"status": "all"}))
    return where(
        f"""
        SELECT {_NAMES[type]} AS name, {"r.user_id" if type == "session" else "''"} AS user_id,
            sum(r.status = 'active') AS records, count(*) AS held, max(r.occurred_at) AS last_at
        FROM records r WHERE {seen.sql} AND name IS NOT NULL GROUP BY 1, 2
        """,
        *seen.values,
    )


def _read_cursor(cursor: str) -> tuple[int, str, str]:
    try:
        match json.loads(base64.urlsafe_b64decode(cursor)):
            case [int(place), str(name), str(user_id)] if abs(place) < 2**63:
                return place, storable(name), storable(user_id)
    except (ValueError, RecursionError):
        pass
    raise InvalidInput("must be the `next` of an earlier page", field="cursor")
