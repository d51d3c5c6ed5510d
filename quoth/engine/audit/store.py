"""The audit trail: who changed what, when and why, with no memory text.

Each entry's hash covers the one before it, so none can be altered or removed unnoticed. An end user
is named by a pseudonym, and a reason stays outside the hash, so both can be erased.
"""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import apsw

from quoth.types import limits
from quoth.types.audit import AuditEntry, AuditPage, ChainCheck, MemoryAuditQuery
from quoth.types.common import clock
from quoth.types.common.paging import cut
from quoth.types.common.validation import to_json

from ..db.access import Actor
from ..db.sql import Where, if_given, last_number, one_of, where
from ..redaction.redactor import redact
from ..settings import store as settings

_CHAINED = "seq, at, actor, action, pseudonym, detail"
ENTRIES_PER_READ = 5000
ERASED = "record.erased"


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
    if records := list(records):
        user_id = user_id or _only_user(db, records)
        detail |= {"count": len(records), "record_ids": _first_ids(db, records)}
    pseudonym = db.execute("SELECT pseudonym FROM users WHERE user_id = ?", (user_id,)).get
    last = db.execute("SELECT hash FROM audit ORDER BY seq DESC LIMIT 1").get or b""
    entry = (latest(db) + 1, clock.now(), actor.name, action, pseudonym, to_json(detail))
    db.execute(
        f"INSERT INTO audit ({_CHAINED}, hash, reason) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (*entry, _hash(last, entry), reason and _redacted(db, reason)),
    )
    sql = "INSERT OR IGNORE INTO audited SELECT value, ? FROM json_each(?)"
    db.execute(sql, (entry[0], to_json(records)))
    return entry[0]


def latest(db: apsw.Connection) -> int:
    """The number of the last entry ever made, whether or not it is still there."""
    return last_number(db, "audit")


def page(db: apsw.Connection, query: MemoryAuditQuery) -> AuditPage:
    tests: dict[str, Any] = {
        "a.action = ?": query.action,
        "a.actor = ?": query.actor,
        "a.at >= ?": clock.to_micros_or_none(query.since),
        "a.at < ?": clock.to_micros_or_none(query.until),
        "a.seq < ?": query.cursor,
        # An entry about several users' records has no pseudonym, and is found through the records.
        """a.seq IN (SELECT seq FROM (
            SELECT seq, user_id FROM users JOIN audit USING (pseudonym)
            UNION ALL SELECT seq, user_id FROM records JOIN audited ON record = pk
        ) WHERE user_id = ?)""": query.user_id,
        """a.seq IN (SELECT seq FROM audited WHERE record IN (
            SELECT pk FROM (SELECT pk, id FROM records UNION ALL SELECT pk, id FROM erased_records)
            WHERE id = ?))""": query.record_id,
    }
    wanted = if_given(tests)
    found = _read(db, f"{wanted.sql} ORDER BY a.seq DESC LIMIT ?", *wanted.values, query.limit + 1)
    shown, following = cut(found, query.limit, lambda entry: entry.seq)
    return AuditPage(following, shown)


def after(db: apsw.Connection, seq: int, most: int) -> list[AuditEntry]:
    """Oldest first, for whoever follows the trail."""
    return _read(db, "a.seq > ? ORDER BY a.seq LIMIT ?", seq, most)


def with_hash(db: apsw.Connection, action: str, beginning: str) -> AuditEntry | None:
    """The newest are tried first, as those are the ones that people look for."""
    wanted = "a.action = ? AND substr(a.hash, 1, ?) = unhex(?) ORDER BY a.seq DESC LIMIT 1"
    return next(iter(_read(db, wanted, action, len(beginning) // 2, beginning)), None)


def check_further(db: apsw.Connection, sound: ChainCheck) -> ChainCheck:
    """Check the next page of entries. The same result again means that the end was reached."""
    count, head = sound.entries, bytes.fromhex(sound.head)
    sql = f"SELECT {_CHAINED}, hash FROM audit WHERE seq > ? ORDER BY seq LIMIT ?"
    for *entry, stored in db.execute(sql, (count, ENTRIES_PER_READ)).fetchall():
        if entry[0] != count + 1 or _hash(head, entry) != stored:
            return ChainCheck(count, head.hex(), broken_at=count + 1)
        count, head = count + 1, stored
    cut_short = count == sound.entries and latest(db) > count
    return ChainCheck(count, head.hex(), broken_at=count + 1 if cut_short else None)


def forget_reasons(db: apsw.Connection, records: Sequence[int]) -> None:
    """A reason for an earlier change may quote the records that are now being erased."""
    about = one_of("record", records)
    _forget(db, where(f"seq IN (SELECT seq FROM audited WHERE {about.sql})", *about.values))


def forget_reasons_about(db: apsw.Connection, pseudonym: str | None) -> None:
    """And any reason about a user may name them, though its records have since been moved."""
    _forget(db, where("pseudonym = ?", pseudonym))


def _forget(db: apsw.Connection, entries: Where) -> None:
    """An erasure's own reason is kept: it is the account of why something is missing."""
    sql = (
        f"UPDATE audit SET reason = NULL WHERE reason IS NOT NULL AND action != ? AND {entries.sql}"
    )
    db.execute(sql, (ERASED, *entries.values))


def _redacted(db: apsw.Connection, reason: str) -> str:
    """Secrets go even where records keep theirs, as the trail is kept for good."""
    return redact(reason, personal=settings.load(db).redact_personal)[0]


def _hash(previous: bytes, entry: Sequence[Any]) -> bytes:
    return hashlib.sha256(previous + to_json(list(entry)).encode()).digest()


def _first_ids(db: apsw.Connection, records: Sequence[int]) -> list[str]:
    sql = "SELECT r.id FROM json_each(?) w CROSS JOIN records r ON r.pk = w.value"
    return [row[0] for row in db.execute(sql, (to_json(records[: limits.RECORDS_PER_WRITE]),))]


def _only_user(db: apsw.Connection, records: Sequence[int]) -> str | None:
    sql = """SELECT DISTINCT r.user_id FROM json_each(?) w CROSS JOIN records r ON r.pk = w.value
        LIMIT 2"""
    users = [row[0] for row in db.execute(sql, (to_json(records),))]
    return users[0] or None if len(users) == 1 else None


def _read(db: apsw.Connection, condition: str, *values: Any) -> list[AuditEntry]:
    sql = f"""
        SELECT a.seq, a.at, a.actor, a.action, a.pseudonym, u.user_id, a.detail, a.reason, a.hash
        FROM audit a LEFT JOIN users u ON u.pseudonym = a.pseudonym WHERE {condition}"""
    return [_entry(row) for row in db.execute(sql, values)]


def _entry(row: Any) -> AuditEntry:
    seq, at, actor, action, pseudonym, user_id, detail, reason, digest = row
    at, detail = clock.from_micros(at), json.loads(detail)
    return AuditEntry(seq, at, actor, action, pseudonym, user_id, detail, reason, digest.hex())
