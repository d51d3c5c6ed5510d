"""Store what a caller sends, inside their transaction: as a new record, a revision or a repeat."""

from dataclasses import dataclass
from datetime import datetime
from uuid import uuid4

import apsw

from quoth.types.common import clock
from quoth.types.common.validation import to_json
from quoth.types.records import Stored

from .. import waits
from ..audit import store as audit
from ..db import access
from ..db.access import Actor
from ..db.sql import one_of
from ..erasure import tombstones
from ..facts import review
from ..sessions.alignment import Joined
from . import chronology, links, repeats, rows, selections
from .drafts import Draft, tags_json
from .edits import Existing, revise, with_external_id


def store_all(db: apsw.Connection, actor: Actor, drafts: list[Draft]) -> list[Stored]:
    return [store(db, actor, draft) for draft in drafts]


def log_stored(db: apsw.Connection, actor: Actor, stored: list[Stored]) -> None:
    """One audit entry for the records that a write added, and one for those it revised."""
    for action, is_new in (("record.added", True), ("record.edited", False)):
        if ids := [one.id for one in stored if not one.duplicate and (one.version == 1) == is_new]:
            audit.log(db, actor, action, records=selections.pks(db, one_of("r.id", ids)))


@dataclass(frozen=True, slots=True)
class InSession:
    """What a sync or an import knows of a record. A stale copy then undoes no revision."""

    joined: Joined | None = None
    is_placed: bool = False
    """It has been dated before turns that are there already."""


def store(
    db: apsw.Connection, actor: Actor, draft: Draft, *, syncing: InSession | None = None
) -> Stored:
    """Add a record, unless it repeats or revises one that is there."""
    waits.give_way()
    record = draft.record
    if resend := tombstones.resend_of(db, actor, draft):
        return resend
    if (pk := with_external_id(db, actor, draft)) is not None:
        existing = Existing.load(db, pk)
        access.require_writable(
            actor, shared=existing.shared, scope=existing.scope, path=draft.path
        )
        revised = revise(db, existing, draft, syncing=syncing is not None)
        if not revised.duplicate:
            review.after_new_text(db, actor, existing.pk)
        return revised
    audience = rows.audience_of(db, draft.user_id, shared=record.shared)
    targets = links.resolve(db, actor, draft, audience)
    sources, place = links.sources_in(targets), syncing or InSession()
    now, clock_is_behind = chronology.arrival(db)
    if not place.is_placed:
        draft = (
            chronology.dated(draft, now) if clock_is_behind and not record.occurred_at else draft
        )
        draft = chronology.in_order(db, actor, draft, sources)
    can_repeat = record.external_id is None and record.kind != "message"
    if can_repeat and (same := repeats.find(db, actor, draft, sources, resent=bool(syncing))):
        _keep_until(db, same.pk, record.expires_at)
        return same.as_duplicate()
    return _insert(db, actor, draft, targets, recorded_at=now, joined=place.joined)


def _keep_until(db: apsw.Connection, pk: int, expires_at: datetime | None) -> None:
    """A repeat that was meant to last longer must not expire with the record that it repeats."""
    db.execute(
        "UPDATE records SET expires_at = ?1 WHERE pk = ?2 AND expires_at < ifnull(?1, 1e300)",
        (clock.to_micros_or_none(expires_at), pk),
    )


def _insert(
    db: apsw.Connection,
    actor: Actor,
    draft: Draft,
    targets: links.Targets,
    *,
    recorded_at: int,
    joined: Joined | None,
) -> Stored:
    record, record_id = draft.record, str(uuid4())
    pk = rows.add_record(
        db,
        record,
        user_id=draft.user_id,
        occurred_at=draft.occurred_at,
        targets=targets,
        content=draft.content,
        id=record_id,
        version=1,
        recorded_at=recorded_at,
        joined=joined,
    )
    tags, metadata = tags_json(record.tags), to_json(record.metadata)
    db.execute(
        "INSERT INTO versions VALUES (?, 1, 'write', ?, ?, ?, ?, ?)",
        (pk, recorded_at, draft.content.digest, tags, metadata, draft.content.text),
    )
    links.cite(db, pk, draft)
    if proposed := review.needs_approval(db, actor, record.kind):
        review.propose(db, actor, pk)
    return Stored(record_id, 1, record.external_id, duplicate=False, proposed=proposed)
