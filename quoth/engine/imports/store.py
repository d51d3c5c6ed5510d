"""The rows of imports: who may see one, and how far it is."""

import json
from collections import Counter
from typing import Any

import apsw
from pydantic import TypeAdapter

from quoth.types.common import clock
from quoth.types.common.nulls import without_nulls
from quoth.types.common.paging import Paging, cut
from quoth.types.common.validation import printable, to_json
from quoth.types.common.zones import DEFAULT_ZONE
from quoth.types.errors import Conflict, NotFound
from quoth.types.imports import (
    UNFINISHED,
    UPLOAD_BYTES,
    EarlierImport,
    Import,
    ImportChoices,
    ImportPage,
    Preview,
    Skip,
    SkipPage,
)
from quoth.types.records import DEFAULT_SCOPE

from ..db import access
from ..db.access import Actor
from ..db.sql import Where, every, if_given, insert, one_of, where
from ..settings import users

PREVIEWS = TypeAdapter(Preview)

_ROWS = """
    SELECT i.pk, i.id, status, name, bytes, caller, choices, u.user_id, preview,
        reached, stored, updated, duplicate, skipped, cut_off, reasons, error,
        created_at, finished_at
    FROM imports i LEFT JOIN users u ON u.pk = i.user"""


def permitted(actor: Actor, choices: ImportChoices) -> ImportChoices:
    """With the user and the scope that the actor is limited to."""
    user_id, scope = access.acting_user(actor, choices.user_id), choices.scope
    if actor.scopes is not None:
        access.require_scope(actor, scope := scope or DEFAULT_SCOPE)
    given = choices.model_dump(include=set(ImportChoices.model_fields))
    return ImportChoices.parse(without_nulls(given | {"user_id": user_id, "scope": scope}))


def room(db: apsw.Connection) -> int:
    """How many bytes another upload may have."""
    count, held = db.execute(
        "SELECT count(*), total(bytes) FROM imports WHERE finished_at IS NULL"
    ).get
    if count >= UNFINISHED:
        raise Conflict(f"{UNFINISHED} imports are unfinished. Start or discard some first.")
    return UPLOAD_BYTES - int(held)


def as_columns(db: apsw.Connection, actor: Actor, choices: ImportChoices) -> dict[str, Any]:
    """The user is kept by number, so that erasing them takes the row."""
    limits = [actor.user_id is not None, actor.scopes is not None, actor.is_person]
    return {
        "caller": actor.name,
        "limits": to_json(limits),
        "user": choices.user_id and users.find_or_add(db, choices.user_id),
        "choices": choices.model_dump_json(exclude={"user_id"}, exclude_none=True),
    }


def actor_of(db: apsw.Connection, found: Import) -> Actor:
    """Whoever started it, with no more reach than the import needs."""
    limits = db.execute("SELECT limits FROM imports WHERE id = ?", (found.id,)).get
    is_bound, is_scoped, is_person = json.loads(limits)
    scopes = frozenset({found.choices.scope or DEFAULT_SCOPE}) if is_scoped else None
    held_to = {"user_id": found.choices.user_id if is_bound else None, "scopes": scopes}
    return Actor(found.actor, is_person=is_person, **without_nulls(held_to))


def add(db: apsw.Connection, **row: Any) -> None:
    insert(db, "imports", row | {"created_at": clock.now()})


def change(db: apsw.Connection, import_id: str, **columns: Any) -> None:
    assigned = ", ".join(f"{name} = :{name}" for name in columns)
    db.execute(f"UPDATE imports SET {assigned} WHERE id = :id", columns | {"id": import_id})


def advance(
    db: apsw.Connection,
    found: Import,
    counts: Counter[str],
    added: list[int],
    skips: dict[int, Skip],
    reached: int,
) -> None:
    """In the transaction that stored them, so that a crash loses no item and repeats none."""
    pk = db.execute("SELECT pk FROM imports WHERE id = ?", (found.id,)).get
    db.execute("INSERT INTO imported SELECT value, ? FROM json_each(?)", (pk, to_json(added)))
    rows = [(pk, item, skip.place, skip.reason) for item, skip in skips.items()]
    db.executemany("INSERT INTO skips VALUES (?, ?, ?, ?)", rows)
    reasons = Counter(found.reasons) + Counter(skip.reason for skip in skips.values())
    change(
        db,
        found.id,
        reached=reached,
        stored=found.stored + len(added),
        updated=found.updated + counts["updated"],
        duplicate=found.duplicate + counts["duplicate"],
        skipped=found.skipped + len(skips),
        cut_off=found.cut_off + counts["cut_off"],
        reasons=to_json(dict(reasons.most_common())),
    )


def added_by(import_id: str) -> Where:
    sql = "SELECT record FROM imported WHERE import = (SELECT pk FROM imports WHERE id = ?)"
    return where(f"r.pk IN ({sql}) AND r.status != 'erased'", import_id)


def get(db: apsw.Connection, actor: Actor, import_id: str) -> Import:
    wanted = printable(str(import_id)).lower()
    if not (found := _read(db, _visible(actor) & where("i.id = ?", wanted))):
        raise NotFound(f"There is no import {wanted}.")
    return found[0][1]


def unfinished(db: apsw.Connection) -> list[Import]:
    """Oldest first."""
    return [found for _, found in reversed(_read(db, where("finished_at IS NULL")))]


def earlier(db: apsw.Connection, actor: Actor, opening: int | None) -> EarlierImport | None:
    for _, one in _read(db, _visible(actor) & _began_with(opening), 1):
        zone = one.choices.timezone or DEFAULT_ZONE
        return EarlierImport(one.id, one.created_at, one.choices.user_id, one.stored, zone)
    return None


def in_earlier_zone(db: apsw.Connection, actor: Actor, found: Import) -> ImportChoices:
    """Its choices, with the zone in which the same user's file was read before.

    Times tell messages apart, so in another zone all would look new, even those that were erased.
    """
    seen, choices = found.preview, found.choices
    if not (seen and seen.has_local_times):
        return choices
    alike = _began_with(seen.opening) & where("u.user_id IS ?", choices.user_id)
    for _, one in _read(db, _visible(actor) & alike, 1):
        # A phone that has moved writes the same messages with other clock times.
        starts = (seen.first_at, one.preview and one.preview.first_at)
        is_same_clock = len({start.replace(tzinfo=None) for start in starts if start}) < 2
        zone = one.choices.timezone or DEFAULT_ZONE
        if is_same_clock and zone != (choices.timezone or DEFAULT_ZONE):
            return choices.model_copy(update={"timezone": zone})
    return choices


def _began_with(opening: int | None) -> Where:
    return where("preview ->> 'opening' = ? AND stored > 0 AND status != 'undone'", opening)


def page(db: apsw.Connection, actor: Actor, paging: Paging) -> ImportPage:
    wanted = _visible(actor) & if_given({"i.pk < ?": paging.cursor})
    rows = _read(db, wanted, paging.limit + 1)
    rows, following = cut(rows, paging.limit, lambda row: row[0])
    return ImportPage(following, [found for _, found in rows])


def skips(db: apsw.Connection, import_id: str, paging: Paging) -> SkipPage:
    rows: list[Any] = db.execute(
        """SELECT item, place, reason FROM skips
        WHERE import = (SELECT pk FROM imports WHERE id = ?) AND item >= ? ORDER BY item LIMIT ?""",
        (import_id, paging.cursor or 0, paging.limit + 1),
    ).fetchall()
    rows, following = cut(rows, paging.limit, lambda row: row[0] + 1)
    return SkipPage(following, [Skip(*row[1:]) for row in rows])


def _visible(actor: Actor) -> Where:
    conditions = []
    if actor.user_id is not None:
        conditions.append(where("u.user_id = ?", actor.user_id))
    if actor.scopes is not None:
        conditions.append(one_of("choices ->> 'scope'", sorted(actor.scopes)))
    return every(conditions)


def _read(db: apsw.Connection, wanted: Where, most: int = -1) -> list[tuple[int, Import]]:
    sql = f"{_ROWS} WHERE {wanted.sql} ORDER BY i.pk DESC LIMIT ?"
    return [(row[0], _import(row[1:])) for row in db.execute(sql, (*wanted.values, most))]


def _import(row: Any) -> Import:
    *head, choices, user_id, preview = row[:8]
    *counts, reasons, error, created_at, finished_at = row[8:]
    fields: tuple[Any, ...] = (
        *head,
        ImportChoices.model_construct(**json.loads(choices), user_id=user_id),
        preview and PREVIEWS.validate_json(preview),
        *counts,
        json.loads(reasons),
        error,
        clock.from_micros(created_at),
        finished_at and clock.from_micros(finished_at),
    )
    return Import(*fields)
