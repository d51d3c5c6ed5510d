"""Read records for an export. Each page is a short read of its own, so none holds up an erasure."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.errors import NotFound

from ..db import access, lineage
from ..db.access import Actor
from ..db.connection import Database
from ..db.sql import Where, either, where
from ..records import selections
from ..settings import users
from . import export_parts
from .export_format import PAGE_BYTES, PAGE_RECORDS, line
from .export_parts import Part

_OWNERS = ("user_id", "session_id", "agent_id", "workspace")
AS_STORED = ("id", "external_id", "kind", "status", "scope", *_OWNERS, "role", "speaker", "key")
TIMES = ("occurred_at", "recorded_at", "status_at", "expires_at")


def chosen(db: apsw.Connection, user_id: str | None) -> Sequence[int]:
    """The pks to try, oldest first. A user's facts bring along the shared records they rest on."""
    if user_id is None:
        return range(1, 1 + (db.execute("SELECT max(pk) FROM records").get or 0))
    sources = lineage.forebears(where("user_id = ? AND derived", user_id))
    pks = selections.pks(db, either([where("r.user_id = ?", user_id), sources]))
    if not pks and not users.find(db, user_id):
        raise NotFound("is not a user of this project", field="user_id")
    return pks


def pages(database: Database, pks: Sequence[int], user_id: str | None) -> Iterator[list[bytes]]:
    """What is erased or moved away while the export runs is not in its later pages."""
    visible, done = access.readable(Actor(user_id=user_id) if user_id else Actor()), 0
    while done < len(pks):
        page: list[bytes] = []
        size = 0
        with database.read() as db:
            parts = export_parts.describe(db)
            for pk in pks[done : done + PAGE_RECORDS]:
                done += 1
                if record := _record(db, pk, visible, parts):
                    if user_id and record["shared"]:  # Theirs have lines of their own.
                        record.get("parts", {}).pop("assessments", None)
                    page.append(line(record))
                    if (size := size + len(page[-1])) >= PAGE_BYTES:
                        break
        yield page


def _record(
    db: apsw.Connection, pk: int, visible: Where, parts: dict[str, Part]
) -> dict[str, Any] | None:
    names = (*AS_STORED, *TIMES, "utc_offset", "audience", "provenance")
    sql = f"SELECT {', '.join(names)} FROM records r WHERE r.pk = ? AND {visible.sql}"
    if (found := db.execute(sql, (pk, *visible.values)).get) is None:
        return None
    row = dict(zip(names, found, strict=True))
    record = {
        "type": "record",
        **{name: row[name] or None for name in AS_STORED},
        **{name: _time(row[name]) for name in TIMES},
        "occurred_at": _time(row["occurred_at"], row["utc_offset"]),
        "user_timezone": users.own_timezone(db, row["user_id"]),
        "shared": row["audience"] == access.SHARED,
        "provenance": row["provenance"] and json.loads(row["provenance"]),
        "versions": _versions(db, pk),
        "links": _links(db, pk) or None,
        "parts": {t: rows for t, part in parts.items() if (rows := part.rows(db, pk))} or None,
    }
    return {name: value for name, value in record.items() if value is not None}


def _versions(db: apsw.Connection, pk: int) -> list[dict[str, Any]]:
    sql = """SELECT origin, recorded_at, text, tags, metadata FROM versions
        WHERE record = ? ORDER BY version"""
    return [
        {
            "origin": origin,
            "recorded_at": _time(at),
            "text": text,
            "tags": json.loads(tags),
            "metadata": json.loads(metadata),
        }
        for origin, at, text, tags, metadata in db.execute(sql, (pk,))
    ]


def _links(db: apsw.Connection, pk: int) -> list[dict[str, Any]]:
    sql = """SELECT l.type, t.id FROM links l JOIN records t ON t.pk = l.target
        WHERE l.record = ? AND t.status != 'erased' ORDER BY l.type, t.id"""
    return [{"type": kind, "record_id": target} for kind, target in db.execute(sql, (pk,))]


def _time(micros: int | None, offset: int = 0) -> str | None:
    return None if micros is None else clock.from_micros(micros, offset).isoformat()
