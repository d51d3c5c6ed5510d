"""Read sources: who may see them, their health, and their files."""

import json
from dataclasses import dataclass, fields
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.common.plurals import counted
from quoth.types.common.validation import printable
from quoth.types.errors import NotFound
from quoth.types.recall import Health, Location
from quoth.types.records import DOCUMENT_KINDS
from quoth.types.sources import (
    FileQuery,
    Source,
    SourceFile,
    SourceFilePage,
    SourcePage,
    SourceQuery,
)

from ..db import access
from ..db.access import Actor
from ..db.sql import Where, every, one_of, where

# Where the record `r` stands in a source, for `locate`. Other kinds cost no look-up.
PLACE = f"""iif(r.kind IN {DOCUMENT_KINDS}, (
    SELECT json_array(source, path, first_line, last_line, content_hash, observed_at,
        iif(first_line, NULL, (SELECT metadata ->> 'page' FROM versions
            WHERE record = r.pk ORDER BY version DESC LIMIT 1)))
    FROM placements WHERE record = r.pk), NULL)"""

_DEGRADED = f"""unavailable NOTNULL OR unfinished OR problems
    OR stale_after_days AND synced_at + stale_after_days * {clock.DAY} <= ?"""


@dataclass(frozen=True, slots=True)
class SourceRow:
    pk: int
    id: str
    name: str
    handle: str
    user_id: str
    audience: int
    scope: str
    workspace: str | None
    stale_after_days: int
    folder: str | None
    unfinished: bool
    unavailable: str | None
    problems: int
    cut_off: int
    synced_at: int | None
    include: str | None
    exclude: str | None
    workspace_named: bool

    @property
    def included(self) -> list[str] | None:
        return None if self.include is None else list(json.loads(self.include))

    @property
    def excluded(self) -> list[str] | None:
        return None if self.exclude is None else list(json.loads(self.exclude))

    @property
    def shared(self) -> bool:
        return self.audience == access.SHARED

    @property
    def stale_at(self) -> int | None:
        if self.synced_at is None or not self.stale_after_days:
            return None
        return self.synced_at + self.stale_after_days * clock.DAY

    def health(self, now: int) -> tuple[Health, str | None]:
        if self.unavailable is not None:
            return "unavailable", self.unavailable
        if self.unfinished:
            return "partial", "A sync is under way, or did not finish."
        if self.problems and self.cut_off:
            return "partial", (
                f"{counted(self.problems, 'file')} could not be stored whole. A <private> block "
                f"that is never closed took {counted(self.cut_off, 'character')} with it."
            )
        if self.problems:
            return "partial", f"{counted(self.problems, 'file')} could not be read."
        if self.stale_at is not None and self.stale_at <= now:
            return "stale", f"It was not synced for over {counted(self.stale_after_days, 'day')}."
        return "ok", None


_COLUMNS = ", ".join(field.name for field in fields(SourceRow))


def rows(
    db: apsw.Connection, condition: Where, limit: int = -1, offset: int = 0
) -> list[SourceRow]:
    sql = f"SELECT {_COLUMNS} FROM sources WHERE {condition.sql} ORDER BY name, pk LIMIT ? OFFSET ?"
    return [SourceRow(*row) for row in db.execute(sql, (*condition.values, limit, offset))]


def get(db: apsw.Connection, actor: Actor, wanted: str, by: str = "id") -> SourceRow:
    """By its `id`, or by that of its latest `sync`."""
    wanted = printable(str(wanted))
    if found := rows(db, where(f"{by} = ?", wanted) & _visible(actor)):
        return found[0]
    if by == "sync":
        raise NotFound(f"There is no sync {wanted}. A later one may have taken its place.")
    raise NotFound(f"There is no source {wanted}.")


def named(db: apsw.Connection, actor: Actor, user_id: str, name: str) -> SourceRow | None:
    """The oldest that the actor can see. A limited key may have made another in its own scope."""
    found = rows(db, where("user_id = ? AND name = ?", user_id, name) & _visible(actor), limit=1)
    return found[0] if found else None


def for_change(db: apsw.Connection, actor: Actor, wanted: str, by: str = "id") -> SourceRow:
    source = get(db, actor, wanted, by)
    access.require_writable(actor, shared=source.shared, scope=source.scope)
    return source


def describe(db: apsw.Connection, row: SourceRow) -> Source:
    sql = """SELECT count(DISTINCT f.pk), count(*) FROM source_files f
        JOIN sections c ON c.file = f.pk WHERE f.source = ?"""
    files, sections = db.execute(sql, (row.pk,)).get
    health, detail = row.health(clock.now())
    return Source(
        id=row.id,
        name=row.name,
        user_id=row.user_id or None,
        shared=row.shared,
        scope=row.scope,
        workspace=row.workspace,
        include=row.included,
        exclude=row.excluded,
        health=health,
        detail=detail,
        synced_at=None if row.synced_at is None else clock.from_micros(row.synced_at),
        stale_after_days=row.stale_after_days,
        files=files,
        sections=sections,
        problems=row.problems,
    )


def page(db: apsw.Connection, actor: Actor, query: SourceQuery) -> SourcePage:
    wanted = _visible(actor)
    if query.user_id is not None:
        wanted &= where("user_id = ?", access.acting_user(actor, query.user_id))
    if query.name is not None:
        wanted &= where("name = ?", query.name)
    if query.degraded:
        wanted &= where(_DEGRADED, clock.now())
    count = db.execute(f"SELECT count(*) FROM sources WHERE {wanted.sql}", wanted.values).get
    found = rows(db, wanted, query.limit, query.cursor or 0)
    return SourcePage(count, _next(query, count), [describe(db, row) for row in found])


def files(db: apsw.Connection, source: SourceRow, query: FileQuery) -> SourceFilePage:
    """Those with a problem come first."""
    wanted = where("source = ? AND instr(lower(path), lower(?))", source.pk, query.q or "")
    count = db.execute(f"SELECT count(*) FROM source_files WHERE {wanted.sql}", wanted.values).get
    found: list[Any] = db.execute(
        f"""SELECT path, content_hash, observed_at,
            (SELECT count(*) FROM sections WHERE file = f.pk), problem
        FROM source_files f WHERE {wanted.sql} ORDER BY problem ISNULL, path LIMIT ? OFFSET ?""",
        (*wanted.values, query.limit, query.cursor or 0),
    ).fetchall()
    listed = [
        SourceFile(path, digest, at and clock.from_micros(at), *rest)
        for path, digest, at, *rest in found
    ]
    return SourceFilePage(count, _next(query, count), listed)


def locate(place: str, text: str, start: int, end: int) -> Location:
    """Where some characters of a section stand in its file."""
    source, path, first, last, digest, observed_at, page = json.loads(place)
    # It has no lines if its file was converted. If it was edited here, only its bounds are known.
    if first and text.count("\n") == last - first:
        first += text.count("\n", 0, start)
        last = first + text.count("\n", start, end - 1)
    page = page if type(page) is int else None
    return Location(source, path, first, last, digest, clock.from_micros(observed_at), page)


def _visible(actor: Actor) -> Where:
    conditions = []
    if actor.user_id is not None:
        conditions.append(where(f"user_id = ? OR audience = {access.SHARED}", actor.user_id))
    if actor.scopes is not None:
        conditions.append(one_of("scope", sorted(actor.scopes)))
    return every(conditions)


def _next(query: SourceQuery | FileQuery, count: int) -> str | None:
    shown = (query.cursor or 0) + query.limit
    return str(shown) if shown < count else None
