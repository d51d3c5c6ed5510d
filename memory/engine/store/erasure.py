"""Begin an erasure: one transaction hides the records from everyone, and leaves their tombstones.

`scrubbing` then removes their bytes. Any table that holds an end user's words must hang from
`records` or `users`, by a cascade or a trigger, so that it is erased with them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import uuid4

import apsw

from .. import clock
from ..errors import NotFound
from ..validation import printable
from . import audit, selecting, tombstones
from .access import Actor
from .sql import one_of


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


def begin(
    db: apsw.Connection,
    actor: Actor,
    records: Sequence[int],
    reason: str | None,
    *,
    whole_user: str | None = None,
    for_good: bool = True,
) -> str:
    """Without `for_good` there are no tombstones, so the same text can be sent again."""
    own, derived = _with_derived(db, records)
    everything, erasure_id = own + derived, str(uuid4())
    audit.forget_reasons(db, everything)
    seq = audit.log(
        db,
        actor,
        "record.erased",
        records=everything,
        user_id=whole_user,
        reason=reason,
        erasure_id=erasure_id,
        derived=len(derived),
    )
    # The user's row loses its name now, so anything that they say from here on starts afresh.
    sql = "UPDATE users SET user_id = NULL WHERE user_id = ? RETURNING pseudonym"
    pseudonym = db.execute(sql, (whole_user,)).get
    user_seal = whole_user and tombstones.Seal(db)(whole_user)
    db.execute(
        "INSERT INTO erasures VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)",
        (erasure_id, seq, pseudonym, user_seal, for_good, len(own), len(derived), clock.now()),
    )
    wanted = one_of("pk", everything)
    db.execute(
        f"INSERT OR REPLACE INTO erased_records (id, pk, erasure) "
        f"SELECT id, pk, ? FROM records WHERE {wanted.sql}",
        (erasure_id, *wanted.values),
    )
    if for_good:
        tombstones.leave(db, everything)
    sql = f"UPDATE records SET status = 'erased', external_id = NULL WHERE {wanted.sql}"
    db.execute(sql, wanted.values)
    return erasure_id


def receipt(db: apsw.Connection, erasure_id: str) -> Erasure:
    wanted = printable(str(erasure_id))
    sql = """SELECT erased, erased_derived, requested_at, completed_at, audit_seq
        FROM erasures WHERE id = ?"""
    if (row := db.execute(sql, (wanted,)).get) is None:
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


def _with_derived(db: apsw.Connection, records: Sequence[int]) -> tuple[list[int], list[int]]:
    derived = selecting.pks(db, selecting.derived_from(records))
    return sorted(set(records).difference(derived)), derived
