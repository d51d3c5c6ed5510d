"""The audit trail: who changed what, when and why, with no memory text.

Each entry's hash covers the one before it, so none can be altered or removed unnoticed. An end user
is named by a pseudonym, and a reason stays outside the hash, so both can be erased.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import apsw

from .. import clock, limits
from ..selectors import MemoryAuditQuery
from ..text.redaction import redact
from ..validation import to_json
from .access import Actor
from .sql import every, one_of, where

_CHAINED = "seq, at, actor, action, pseudonym, detail"
ENTRIES_PER_READ = 5000


@dataclass(frozen=True, slots=True)
class AuditEntry:
    seq: int
    at: datetime
    actor: str
    action: str
    pseudonym: str | None
    """The end user whose records changed, if there was just one."""
    user_id: str | None
    """Who the pseudonym stands for, until that user is erased."""
    detail: dict[str, Any]
    reason: str | None
    hash: str


@dataclass(frozen=True, slots=True)
class AuditPage:
    next: int | None
    results: list[AuditEntry]


@dataclass(frozen=True, slots=True)
class ChainCheck:
    entries: int
    head: str
    """The last good entry's hash. Keep it elsewhere to notice a trail that was rewritten whole."""
    broken_at: int | None
    """The first entry that is altered or missing."""


def log(
    db: apsw.Connection,
    actor: Actor,
    action: str,
    *,
    records: Sequence[int] = (),
    user_id: str | None = None,
    reason: str | None = None,
    **detail: Any,
) -> int:
    """Add an entry, in the transaction of its change. `detail` must hold nothing to erase."""
    if records:
        ids, user_id = _describe(db, records)
        detail |= {"count": len(records), "record_ids": ids}
    pseudonym = db.execute("SELECT pseudonym FROM users WHERE user_id = ?", (user_id,)).get
    last = db.execute("SELECT hash FROM audit ORDER BY seq DESC LIMIT 1").get or b""
    entry = (latest(db) + 1, clock.now(), actor.name, action, pseudonym, to_json(detail))
    db.execute(
        f"INSERT INTO audit ({_CHAINED}, hash, reason) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (*entry, _hash(last, entry), reason and redact(reason)[0]),
    )
    sql = "INSERT INTO audited SELECT DISTINCT value, ? FROM json_each(?)"
    db.execute(sql, (entry[0], to_json(list(records))))
    return entry[0]


def latest(db: apsw.Connection) -> int:
    """The number of the last entry ever made, whether or not it is still there."""
    return db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'audit'").get or 0


def page(db: apsw.Connection, query: MemoryAuditQuery) -> AuditPage:
    tests = {
        "a.action = ?": query.action,
        "a.actor = ?": query.actor,
        "a.at >= ?": query.since and clock.to_micros(query.since),
        "a.at < ?": query.until and clock.to_micros(query.until),
        "a.seq < ?": query.cursor,
        "u.user_id = ?": query.user_id,
        """a.seq IN (SELECT seq FROM audited WHERE record IN (
            SELECT pk FROM (SELECT pk, id FROM records UNION ALL SELECT pk, id FROM erased_records)
            WHERE id = ?))""": query.record_id,
    }
    wanted = every(where(sql, value) for sql, value in tests.items() if value is not None)
    found = _read(db, f"{wanted.sql} ORDER BY a.seq DESC LIMIT ?", *wanted.values, query.limit + 1)
    shown = found[: query.limit]
    return AuditPage(shown[-1].seq if len(found) > query.limit else None, shown)


def after(db: apsw.Connection, seq: int, most: int) -> list[AuditEntry]:
    """Oldest first, for whoever follows the trail."""
    return _read(db, "a.seq > ? ORDER BY a.seq LIMIT ?", seq, most)


def check_further(db: apsw.Connection, sound: ChainCheck) -> ChainCheck:
    """Check the next page of entries. The same result again means that the end was reached."""
    count, head = sound.entries, bytes.fromhex(sound.head)
    sql = f"SELECT {_CHAINED}, hash FROM audit WHERE seq > ? ORDER BY seq LIMIT ?"
    for *entry, stored in db.execute(sql, (count, ENTRIES_PER_READ)).fetchall():
        if entry[0] != count + 1 or _hash(head, entry) != stored:
            return ChainCheck(count, head.hex(), broken_at=count + 1)
        count, head = count + 1, _hash(head, entry)
    cut_short = count == sound.entries and latest(db) > count
    return ChainCheck(count, head.hex(), broken_at=count + 1 if cut_short else None)


def forget_reasons(db: apsw.Connection, records: Sequence[int]) -> None:
    """A reason for an earlier change may quote the records that are now being erased."""
    about = one_of("record", records)
    db.execute(
        f"""UPDATE audit SET reason = NULL WHERE reason IS NOT NULL
        AND seq IN (SELECT seq FROM audited WHERE {about.sql})""",
        about.values,
    )


def _hash(previous: bytes, entry: Sequence[Any]) -> bytes:
    return hashlib.sha256(previous + to_json(list(entry)).encode()).digest()


def _describe(db: apsw.Connection, records: Sequence[int]) -> tuple[list[str], str | None]:
    """The first of the records' ids, and their user if they have only one."""
    sql = "SELECT r.id, r.user_id FROM json_each(?) w CROSS JOIN records r ON r.pk = w.value"
    rows: list[Any] = db.execute(sql, (to_json(list(records)),)).fetchall()
    users = {user_id for _, user_id in rows}
    ids = [record_id for record_id, _ in rows[: limits.RECORDS_PER_WRITE]]
    return ids, users.pop() or None if len(users) == 1 else None


def _read(db: apsw.Connection, condition: str, *values: Any) -> list[AuditEntry]:
    rows: list[Any] = db.execute(
        f"""
        SELECT a.seq, a.at, a.actor, a.action, a.pseudonym, u.user_id, a.detail, a.reason, a.hash
        FROM audit a LEFT JOIN users u ON u.pseudonym = a.pseudonym WHERE {condition}
        """,
        values,
    ).fetchall()
    return [
        AuditEntry(
            seq,
            clock.from_micros(at),
            actor,
            action,
            alias,
            user,
            json.loads(detail),
            why,
            hashed.hex(),
        )
        for seq, at, actor, action, alias, user, detail, why, hashed in rows
    ]
