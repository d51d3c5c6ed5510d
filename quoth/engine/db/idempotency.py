"""Let a write be sent again without taking effect again.

A write's idempotency key is noted in the write's own transaction, so neither is ever stored without
the other. The note holds ids, numbers and keyed hashes. Erasing one of its records leaves only the
hash of the key, so that a late retry cannot bring back what was erased.
"""

import json
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.common.validation import to_json
from quoth.types.errors import Conflict
from quoth.types.records import Record, Stored

from ..erasure.tombstones import Seal
from .sql import one_of

FIELD = "Idempotency-Key"
KEPT_FOR = clock.DAY
EXPIRED_PER_BATCH = 200

Outcome = dict[str, Any]
"""One of `stored`, `record`, `erasure` and `changed`."""


@dataclass(frozen=True, slots=True)
class Attempt:
    caller: str
    key: str
    request: bytes
    """A hash of all that was asked."""


CURRENT: ContextVar[Attempt | None] = ContextVar("attempt", default=None)
"""What the write in hand is an attempt at."""


class Repeated(Exception):
    """An earlier attempt took effect, so this one has changed nothing."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def require_first(db: apsw.Connection, attempt: Attempt) -> None:
    name, request = _sealed(db, attempt)
    sql = "SELECT request, outcome FROM attempts WHERE name = ? AND at > ?"
    if (earlier := db.execute(sql, (name, clock.now() - KEPT_FOR)).get) is None:
        return
    if earlier[0] is None:
        raise Conflict("was used for a write whose records have since been erased", field=FIELD)
    if earlier[0] != request:
        raise Conflict("was used for another request; give each write its own", field=FIELD)
    raise Repeated(json.loads(earlier[1]))


def note(db: apsw.Connection, attempt: Attempt, result: Any) -> None:
    name, request = _sealed(db, attempt)
    outcome, record_ids = _outcome(result)
    db.execute("DELETE FROM attempts WHERE name = ?", (name,))  # One that has expired.
    sql = "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?) RETURNING pk"
    pk = db.execute(sql, (name, clock.now(), request, to_json(outcome))).get
    written = one_of("id", record_ids)
    sql = f"INSERT INTO attempt_records SELECT ?, pk FROM records WHERE {written.sql}"
    db.execute(sql, (pk, *written.values))


def stored_by(db: apsw.Connection, outcome: Outcome) -> list[Stored]:
    """An external id is the caller's own text, so it is read from the record."""
    written = one_of("id", [one["id"] for one in outcome["stored"]])
    sql = f"SELECT id, external_id FROM records WHERE {written.sql}"
    names = {row[0]: row[1] for row in db.execute(sql, written.values)}
    return [Stored(**one, external_id=names.get(one["id"])) for one in outcome["stored"]]


def expire_some(db: apsw.Connection) -> bool:
    """False when no more are due."""
    oldest = f"SELECT pk FROM attempts ORDER BY pk LIMIT {EXPIRED_PER_BATCH}"
    db.execute(
        f"DELETE FROM attempts WHERE pk IN ({oldest}) AND at <= ?", (clock.now() - KEPT_FOR,)
    )
    return db.changes() == EXPIRED_PER_BATCH


def _sealed(db: apsw.Connection, attempt: Attempt) -> tuple[bytes, bytes]:
    seal, whose = Seal(db), (attempt.caller, attempt.key)
    return seal(*whose), seal(*whose, text_hash=attempt.request)


def _outcome(result: Any) -> tuple[Outcome, list[str]]:
    """What a write's result comes to without its text, and the records that it names."""
    if isinstance(result, list):
        kept = ("id", "version", "duplicate", "suppressed", "redacted", "cut_off", "proposed")
        stored = [{name: getattr(one, name) for name in kept} for one in result]
        return {"stored": stored}, [one.id for one in result]
    if isinstance(result, Record):
        return {"record": result.id}, [result.id]
    if isinstance(result, str):
        return {"erasure": result}, []
    counts = asdict(result)
    return {"changed": {name: counts[name] for name in ("changed", "dry_run")}}, []
