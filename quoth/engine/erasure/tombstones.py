"""Recognize a resend of an erased record, without keeping anything that it said.

A tombstone is a keyed hash of the record's user and session, its external id or its time, and its
text. So it stops that very message, and the same words said anew are stored. It also
holds in other scopes, as the record may have been moved, but never across a key's limits.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.common.validation import to_json
from quoth.types.records import Stored

from ..db.access import Actor
from ..db.sql import Where, either, one_of, where
from ..records.drafts import Draft

SIZE = 16
ANY_FILE = ""  # In place of an id: a synced section stays erased when its file is renamed.


class Seal:
    """The keyed hashes of one file."""

    def __init__(self, db: apsw.Connection) -> None:
        self._key = db.execute("SELECT value FROM secrets WHERE name = 'tombstones'").get

    def __call__(self, *parts: str | int, text_hash: bytes = b"") -> bytes:
        message = to_json(parts).encode() + text_hash
        return hashlib.blake2b(message, key=self._key, digest_size=SIZE).digest()

    def scope(self, name: str) -> str:
        return self(0, name).hex()  # No user's id is a number.


@dataclass(frozen=True, slots=True)
class ErasedTurn:
    """Keeps an erased message's place, so that a resent session still lines up."""

    pk: int
    id: str
    occurred_at: int
    erased_at: int
    versions: list[bytes]


def leave(db: apsw.Connection, records: Sequence[int]) -> None:
    seal, wanted = Seal(db), one_of("r.pk", records)
    rows: list[Any] = db.execute(
        f"""
        SELECT r.id, r.user_id, r.session_id, r.external_id, r.occurred_at, r.role, r.kind,
            EXISTS (SELECT 1 FROM sections WHERE record = r.pk), r.scope, v.version, v.content_hash
        FROM records r JOIN versions v ON v.record = r.pk
        WHERE {wanted.sql} ORDER BY r.pk, v.version
        """,
        wanted.values,
    ).fetchall()
    stones, places = [], []
    for record, group in groupby(rows, key=lambda row: row[:9]):
        record_id, user, session, external_id, time, role, kind, is_section, scope = record
        versions = [row[9:] for row in group]
        names = [time] if external_id is None else [time, external_id]
        stones += [
            (seal(user, session, name, text_hash=text_hash), record_id, version)
            for version, text_hash in versions
            for name in names + [ANY_FILE] * is_section
        ]
        place: tuple[Any, ...] = (None, None, None)
        if session and kind == "message":
            turns = b"".join(seal(user, session, "", role, text_hash=row[1]) for row in versions)
            place = (seal(user, session), time, turns)
        places.append((*place, seal.scope(scope), record_id))
    db.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)", stones)
    sql = (
        "UPDATE erased_records SET (session, occurred_at, turns, scope) = (?, ?, ?, ?) WHERE id = ?"
    )
    db.executemany(sql, places)


def are_any(db: apsw.Connection) -> bool:
    """Most files have none, and their writes need no hashes."""
    return bool(db.execute("SELECT 1 FROM tombstones LIMIT 1").get)


def holding(seal: Seal, actor: Actor, scopes: Iterable[str]) -> Where:
    """The `erased_records r` that keep out what this actor writes in these scopes."""
    elsewhere = where("(SELECT scopes FROM erasures WHERE id = r.erasure) IS NULL")
    if actor.scopes is not None:
        elsewhere &= one_of("r.scope", map(seal.scope, actor.scopes))
    return either([where("r.scope IS NULL"), one_of("r.scope", map(seal.scope, scopes)), elsewhere])


def find(db: apsw.Connection, stone: bytes, among: Where) -> tuple[str, int] | None:
    """The id and version that it stands for. `among` is from `holding`."""
    sql = f"""SELECT t.id, t.version FROM tombstones t CROSS JOIN erased_records r ON r.id = t.id
        WHERE t.digest = ? AND ({among.sql}) LIMIT 1"""
    found: tuple[str, int] | None = db.execute(sql, (stone, *among.values)).get
    return found


def resend_of(db: apsw.Connection, actor: Actor, draft: Draft) -> Stored | None:
    record = draft.record
    if record.external_id is None and record.occurred_at is None:
        return None
    name = record.external_id or clock.to_micros(draft.occurred_at)
    found = _for_draft(db, actor, draft, draft.session_id, name)
    return suppressed(*found, draft) if found else None


def is_erased_section(db: apsw.Connection, actor: Actor, draft: Draft) -> bool:
    return _for_draft(db, actor, draft, "", ANY_FILE) is not None


def _for_draft(
    db: apsw.Connection, actor: Actor, draft: Draft, *names: str | int
) -> tuple[str, int] | None:
    if not are_any(db):
        return None
    seal = Seal(db)
    stone = seal(draft.user_id, *names, text_hash=draft.content.digest)
    return find(db, stone, holding(seal, actor, [draft.record.scope]))


def suppressed(record_id: str, version: int, draft: Draft) -> Stored:
    return Stored(record_id, version, draft.record.external_id, duplicate=True, suppressed=True)


def erased_turns(db: apsw.Connection, wanted: Where) -> list[ErasedTurn]:
    """The condition is on `erased_records r`."""
    sql = f"""SELECT r.pk, r.id, r.occurred_at, e.requested_at, r.turns
        FROM erased_records r CROSS JOIN erasures e ON e.id = r.erasure WHERE {wanted.sql}"""
    rows: list[Any] = db.execute(sql, wanted.values).fetchall()
    return [
        ErasedTurn(
            pk, id_, said, gone, [turns[at : at + SIZE] for at in range(0, len(turns), SIZE)]
        )
        for pk, id_, said, gone, turns in rows
    ]


def as_turn(seal: Seal, draft: Draft) -> bytes:
    """What an `ErasedTurn` would hold for this message."""
    names = (draft.user_id, draft.session_id, "", draft.record.role)
    return seal(*names, text_hash=draft.content.digest)
