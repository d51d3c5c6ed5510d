"""Begin an erasure: hide the records from everyone, and leave their tombstones.

One transaction settles which records go, so a crash cannot leave an erasure half decided. It hides
the first batch, and the rest follow in transactions of their own, so that other writers get turns.

`scrubbing` then removes their bytes. Any table that holds an end user's words must hang from
`records` or `users`, by a cascade or a trigger, so that it is erased with them.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import uuid4

import apsw

from .. import clock
from ..errors import NotFound
from ..validation import printable, to_json
from . import audit, selecting, tombstones, uploads
from .access import Actor
from .sql import one_of, where

RECORDS_PER_BATCH = 250
RUNS_PER_BATCH = 1000


@dataclass(frozen=True, slots=True)
class Erasure:
    """The receipt for an erasure."""

    id: str | None
    status: Literal["dry_run", "scrubbing", "complete"]
    """The records are hidden from the start. `complete` means that their bytes are gone."""
    erased: int
    erased_derived: int
    """Facts and the like that were drawn from the erased records."""
    requested_at: datetime | None = None
    completed_at: datetime | None = None
    audit_seq: int | None = None


def preview(db: apsw.Connection, records: Sequence[int]) -> Erasure:
    own, derived = _with_derived(db, records)
    return Erasure(None, "dry_run", len(own), len(derived))


def shed_runs(db: apsw.Connection, user_id: str) -> bool:
    """`begin` takes all of a user's runs at once, so they go beforehand. False at the last."""
    db.execute(
        """DELETE FROM runs WHERE pk IN (
        SELECT n.pk FROM users u JOIN runs n ON n.user = u.pk WHERE u.user_id = ? LIMIT ?)""",
        (user_id, RUNS_PER_BATCH),
    )
    return db.changes() == RUNS_PER_BATCH


def begin(
    db: apsw.Connection,
    actor: Actor,
    records: Sequence[int],
    reason: str | None,
    *,
    whole_user: str | None = None,
    for_good: bool = True,
) -> str:
    """Follow it with `hide_more`. Without `for_good` the same text can be sent again."""
    own, derived = _with_derived(db, records)
    erasure_id = str(uuid4())
    seq = audit.log(
        db,
        actor,
        audit.ERASED,
        records=own + derived,
        user_id=whole_user,
        reason=reason,
        erasure_id=erasure_id,
        derived=len(derived),
    )
    if whole_user:
        uploads.withdraw(db, (), whole_user)
    # The user's row loses its name now, so anything that they say from here on starts afresh.
    sql = "UPDATE users SET user_id = NULL WHERE user_id = ? RETURNING pseudonym"
    pseudonym = db.execute(sql, (whole_user,)).get
    user_seal = whole_user and tombstones.Seal(db)(whole_user)
    db.execute(
        "INSERT INTO erasures VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
        (erasure_id, seq, user_seal, for_good, len(own), len(derived), clock.now()),
    )
    audit.forget_reasons_about(db, pseudonym)
    everything = derived + own  # Or a source's batch would take all that was drawn from it.
    for at in range(0, len(everything), RECORDS_PER_BATCH):
        db.execute(
            "INSERT INTO erasure_batches (erasure, records) VALUES (?, ?)",
            (erasure_id, to_json(everything[at : at + RECORDS_PER_BATCH])),
        )
    hide_more(db, erasure_id)
    return erasure_id


def hide_more(db: apsw.Connection, erasure_id: str | None = None) -> bool:
    """Hide the next batch of this erasure, or of any. False when none was left."""
    if (batch := next_batch(db, erasure_id)) is None:
        return False
    sql = "DELETE FROM erasure_batches WHERE pk = ? RETURNING erasure, records"
    erasure, listed = db.execute(sql, (batch,)).get
    # Since the erasure began, another may have taken some, and more may have been derived.
    left = selecting.among(json.loads(listed)) & where("r.status != 'erased'")
    own, derived = _with_derived(db, selecting.pks(db, left))
    _hide(db, erasure, own + derived)
    return True


def next_batch(db: apsw.Connection, erasure_id: str | None) -> int | None:
    sql = "SELECT min(pk) FROM erasure_batches WHERE ifnull(erasure = ?, 1)"
    batch: int | None = db.execute(sql, (erasure_id,)).get
    return batch


def receipt(db: apsw.Connection, actor: Actor, erasure_id: str) -> Erasure:
    """An actor with limits has only those of the erasures that it began."""
    wanted = printable(str(erasure_id)).lower()
    found = where("id = ?", wanted)
    if actor.is_limited:
        found &= where("(SELECT actor FROM audit WHERE seq = audit_seq) = ?", actor.name)
    sql = f"""SELECT erased, erased_derived, requested_at, completed_at, audit_seq
        FROM erasures WHERE {found.sql}"""
    if (row := db.execute(sql, found.values).get) is None:
        raise NotFound(f"There is no erasure {wanted}.")
    erased, derived, requested_at, completed_at, seq = row
    return Erasure(
        id=wanted,
        status="complete" if completed_at else "scrubbing",
        erased=erased,
        erased_derived=derived,
        requested_at=clock.from_micros(requested_at),
        completed_at=completed_at and clock.from_micros(completed_at),
        audit_seq=seq,
    )


def _hide(db: apsw.Connection, erasure_id: str, records: Sequence[int]) -> None:
    audit.forget_reasons(db, records)
    wanted = one_of("pk", records)
    db.execute(
        f"INSERT OR REPLACE INTO erased_records (id, pk, erasure) "
        f"SELECT id, pk, ? FROM records WHERE {wanted.sql}",
        (erasure_id, *wanted.values),
    )
    if db.execute("SELECT for_good FROM erasures WHERE id = ?", (erasure_id,)).get:
        tombstones.leave(db, records)
        uploads.withdraw(db, records)
    sql = f"UPDATE records SET status = 'erased', external_id = NULL WHERE {wanted.sql}"
    db.execute(sql, wanted.values)


def _with_derived(db: apsw.Connection, records: Sequence[int]) -> tuple[list[int], list[int]]:
    derived = selecting.pks(db, selecting.derived_from(records))
    return sorted(set(records).difference(derived)), derived
