"""Begin an erasure: hide the records from everyone, and leave their tombstones.

One transaction settles which records go, so a crash cannot leave an erasure half decided. It hides
the first batch, and the rest follow in transactions of their own, so that other writers get turns.

`scrubbing` then removes their bytes. Any table that holds an end user's words must hang from
`records` or `users`, by a cascade or a trigger, so that it is erased with them, and needs its line
in `export_others`. What runs and cases lose is up to `mentions` and `lookups`.
"""

import json
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import apsw

from quoth.types.common import clock
from quoth.types.common.validation import printable, to_json
from quoth.types.erasure import Erasure
from quoth.types.errors import NotFound

from ..audit import store as audit
from ..db import access
from ..db.access import Actor
from ..db.sql import insert, one_of, where
from ..imports import uploads
from ..records import reads, selections
from ..runs import run_space
from . import mentions, tombstones

RECORDS_PER_BATCH = 250
RUNS_PER_BATCH = 1000


def preview(
    db: apsw.Connection, records: Sequence[int], actor: Actor, echoes: Sequence[int] = ()
) -> Erasure:
    own, derived = selections.with_derived(db, records)
    seen = _count_readable(db, actor, derived)
    mark = selections.fingerprint(db, actor, own + derived)
    return Erasure(
        None, "dry_run", len(own), seen, echoes=_ids(db, actor, echoes), fingerprint=mark
    )


def require_expected(
    db: apsw.Connection, records: Sequence[int], actor: Actor, expected: str | None
) -> None:
    """That a `preview` of these would still give the fingerprint."""
    if expected is not None:
        own, derived = selections.with_derived(db, records)
        selections.require_expected(db, actor, own + derived, expected)


def shed_runs(db: apsw.Connection, user_id: str) -> bool:
    """`begin` takes all of a user's runs at once, so they go beforehand. False at the last."""
    theirs = mentions.naming("filters", user_id)
    with run_space.measured(db):
        db.execute(
            f"DELETE FROM runs WHERE pk IN (SELECT pk FROM runs WHERE {theirs.sql} LIMIT ?)",
            (*theirs.values, RUNS_PER_BATCH),
        )
        shed = db.changes()
    return shed == RUNS_PER_BATCH


def scrub_after(db: apsw.Connection, audit_seq: int, **columns: Any) -> str:
    """Have the bytes removed of what this entry's change has deleted. Gives the receipt's id."""
    counts = {"for_good": False, "erased": 0, "erased_derived": 0}
    row = {"id": str(uuid4()), "audit_seq": audit_seq, "requested_at": clock.now()}
    insert(db, "erasures", row := row | counts | columns)
    return str(row["id"])


def begin(
    db: apsw.Connection,
    actor: Actor,
    records: Sequence[int],
    reason: str | None,
    *,
    whole_user: str | None = None,
    for_good: bool = True,
    echoes: Sequence[int] = (),
    limits: mentions.ActorLimits | None = None,
) -> str:
    """Follow it with `hide_more`. Without `for_good` the same text can be sent again.

    `limits` stand in for the actor's own, when it repeats another's erasure.
    """
    scopes = None if actor.scopes is None else sorted(actor.scopes)
    limits = limits or mentions.ActorLimits(actor.is_limited, scopes)
    own, derived = selections.with_derived(db, records)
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
    seeks_lookups = whole_user or (own and for_good and not limits.limited)
    scrub_after(
        db,
        seq,
        id=erasure_id,
        user_seal=whole_user and tombstones.Seal(db)(whole_user),
        for_good=for_good,
        erased=len(own),
        erased_derived=len(derived),
        derived_seen=_count_readable(db, actor, derived),
        limited=limits.limited,
        scopes=None if limits.scopes is None else to_json(limits.scopes),
        echoes=to_json(echoes),
        lookups="due" if seeks_lookups else None,
    )
    audit.forget_reasons_about(db, pseudonym)
    everything = derived + own  # Or a source's batch would take all that was drawn from it.
    bystanders = _of_other_users(db, derived, own)
    for at in range(0, len(everything), RECORDS_PER_BATCH):
        batch = everything[at : at + RECORDS_PER_BATCH]
        db.execute(
            "INSERT INTO erasure_batches (erasure, records, bystanders) VALUES (?, ?, ?)",
            (erasure_id, to_json(batch), to_json(sorted(bystanders.intersection(batch)))),
        )
    hide_more(db, erasure_id)
    return erasure_id


def hide_more(db: apsw.Connection, erasure_id: str | None = None) -> bool:
    """Hide the next batch of this erasure, or of any. False when none was left."""
    if (batch := next_batch(db, erasure_id)) is None:
        return False
    sql = "DELETE FROM erasure_batches WHERE pk = ? RETURNING erasure, records, bystanders"
    erasure, listed, bystanders = db.execute(sql, (batch,)).get
    # Since the erasure began, another may have taken some, and more may have been derived.
    left = selections.among(json.loads(listed)) & where("r.status != 'erased'")
    own, derived = selections.with_derived(db, selections.pks(db, left))
    _hide(db, erasure, own + derived, {*json.loads(bystanders), *_of_other_users(db, derived, own)})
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
    sql = f"""SELECT erased, erased_derived, derived_seen, requested_at, completed_at,
            audit_seq, ifnull(echoes, '[]')
        FROM erasures WHERE {found.sql}"""
    if (row := db.execute(sql, found.values).get) is None:
        raise NotFound(f"There is no erasure {wanted}.")
    erased, derived, seen, requested_at, completed_at, seq, echoes = row
    if actor.scopes is not None or (actor.is_limited and seen is not None):
        derived = seen or 0
    return Erasure(
        id=wanted,
        status="complete" if completed_at else "scrubbing",
        erased=erased,
        erased_derived=derived,
        requested_at=clock.from_micros(requested_at),
        completed_at=completed_at and clock.from_micros(completed_at),
        audit_seq=seq,
        echoes=_ids(db, actor, json.loads(echoes)),
    )


def _hide(
    db: apsw.Connection, erasure_id: str, records: Sequence[int], bystanders: set[int]
) -> None:
    sql = "SELECT for_good, limited, ifnull(scopes, 'null'), user_seal FROM erasures WHERE id = ?"
    for_good, limited, scopes, user_seal = db.execute(sql, (erasure_id,)).get
    audit.forget_reasons(db, records)
    own = [pk for pk in records if pk not in bystanders]
    mentions.forget(db, own, sorted(bystanders), mentions.ActorLimits(limited, json.loads(scopes)))
    wanted = one_of("pk", records)
    db.execute(
        f"INSERT OR REPLACE INTO erased_records (id, pk, erasure) "
        f"SELECT id, pk, ? FROM records WHERE {wanted.sql}",
        (erasure_id, *wanted.values),
    )
    if for_good:
        tombstones.leave(db, records)
        uploads.withdraw(db, records, on_a_guess=not limited or user_seal is not None)
    sql = f"UPDATE records SET status = 'erased', external_id = NULL WHERE {wanted.sql}"
    db.execute(sql, wanted.values)


def _of_other_users(db: apsw.Connection, derived: list[int], own: list[int]) -> set[int]:
    erased = one_of("pk", own)
    others = where(
        f"r.user_id NOT IN (SELECT user_id FROM records WHERE {erased.sql})", *erased.values
    )
    return set(selections.pks(db, selections.among(derived) & others)) if derived else set()


def _count_readable(db: apsw.Connection, actor: Actor, records: list[int]) -> int:
    """Hidden records go with their source, but a count of them would tell that they were there."""
    if not actor.is_limited:
        return len(records)
    return reads.count(db, selections.among(records) & access.readable(actor))


def _ids(db: apsw.Connection, actor: Actor, records: Sequence[int]) -> list[str]:
    wanted = selections.among(records) & access.readable(actor)
    sql = f"SELECT r.id FROM records r NOT INDEXED WHERE {wanted.sql} ORDER BY r.pk"
    return [row[0] for row in db.execute(sql, wanted.values)]
