"""Store what a caller sends, inside their transaction: as a new record, a revision or a repeat."""

from datetime import datetime
from typing import Any
from uuid import uuid4

import apsw

from .. import clock
from ..results import Stored
from ..validation import to_json
from . import access, audit, links, review, rows, selecting, tombstones
from .access import Actor
from .drafts import Draft, tags_json
from .editing import Existing, revise
from .sql import Where, either, one_of, where


def store_all(db: apsw.Connection, actor: Actor, drafts: list[Draft]) -> list[Stored]:
    return [store(db, actor, draft) for draft in drafts]


def log_stored(db: apsw.Connection, actor: Actor, stored: list[Stored]) -> None:
    """One audit entry for the records that a write added, and one for those it revised."""
    for action, is_new in (("record.added", True), ("record.edited", False)):
        if ids := [one.id for one in stored if not one.duplicate and (one.version == 1) == is_new]:
            audit.log(db, actor, action, records=selecting.pks(db, one_of("r.id", ids)))


def store(db: apsw.Connection, actor: Actor, draft: Draft, *, syncing: bool = False) -> Stored:
    """Add a record, unless it repeats or revises one that is there."""
    record = draft.record
    if resend := tombstones.resend_of(db, draft):
        return resend
    if record.external_id is not None and (existing := _with_external_id(db, actor, draft)):
        revised = revise(db, existing, draft, syncing=syncing)
        if not revised.duplicate:
            review.after_new_text(db, actor, existing.pk)
        return revised
    audience = rows.audience_of(db, draft.user_id, shared=record.shared)
    targets = links.resolve(db, actor, draft, audience)
    can_repeat = record.external_id is None and record.kind != "message"
    if can_repeat and (existing := _exact_repeat(db, draft, links.sources_in(targets))):
        _keep_until(db, existing.pk, record.expires_at)
        return existing.as_duplicate()
    return _insert(db, actor, draft, targets)


def _with_external_id(db: apsw.Connection, actor: Actor, draft: Draft) -> Existing | None:
    pk = db.execute(
        "SELECT pk FROM records WHERE external_id = ? AND user_id = ? AND session_id = ?",
        (draft.record.external_id, draft.user_id, draft.session_id),
    ).get
    if pk is None:
        return None
    existing = Existing.load(db, pk)
    access.require_writable(actor, shared=existing.shared, scope=existing.scope, path=draft.path)
    return existing


def _exact_repeat(db: apsw.Connection, draft: Draft, sources: set[int]) -> Existing | None:
    """A record with other sources is no repeat: it would be hidden and erased at other times."""
    record = draft.record
    active = either([access.has_status("active"), where(f"r.status = '{review.PROPOSED}'")])
    if record.key is not None:
        active &= _same_occasion(draft)
    alike: list[Any] = db.execute(
        f"""
        SELECT r.pk FROM versions v CROSS JOIN records r ON r.pk = v.record
        WHERE v.content_hash = ? AND r.version = v.version AND {active.sql}
            AND (r.kind, r.user_id, r.session_id, r.agent_id, r.workspace, r.scope, r.key,
                r.audience = {access.SHARED}) IS (?, ?, ?, ?, ?, ?, ?, ?)
        """,
        (
            *(draft.content.digest, *active.values, record.kind, draft.user_id, draft.session_id),
            *(record.agent_id, record.workspace, record.scope, record.key, record.shared),
        ),
    ).fetchall()
    same = (pk for (pk,) in alike if links.sources_of(db, pk) == sources)
    return next((Existing.load(db, pk) for pk in same), None)


def _same_occasion(draft: Draft) -> Where:
    """A keyed fact may come true again, so it repeats only one of its time, or the latest."""
    if draft.record.occurred_at is not None:
        return where("r.occurred_at = ?", clock.to_micros(draft.occurred_at))
    return where(
        """NOT EXISTS (SELECT 1 FROM records n WHERE n.audience = r.audience AND n.key = r.key
        AND (n.occurred_at, n.pk) > (r.occurred_at, r.pk) AND n.status != 'erased')"""
    )


def _keep_until(db: apsw.Connection, pk: int, expires_at: datetime | None) -> None:
    """A repeat that was meant to last longer must not expire with the record that it repeats."""
    db.execute(
        "UPDATE records SET expires_at = ?1 WHERE pk = ?2 AND expires_at < ifnull(?1, 1e300)",
        (clock.to_micros_or_none(expires_at), pk),
    )


def _insert(db: apsw.Connection, actor: Actor, draft: Draft, targets: links.Targets) -> Stored:
    record, record_id, now = draft.record, str(uuid4()), clock.now()
    pk = rows.add_record(
        db,
        record,
        user_id=draft.user_id,
        occurred_at=draft.occurred_at,
        targets=targets,
        content=draft.content,
        id=record_id,
        version=1,
        recorded_at=now,
    )
    tags, metadata = tags_json(record.tags), to_json(record.metadata)
    db.execute(
        "INSERT INTO versions VALUES (?, 1, 'write', ?, ?, ?, ?, ?)",
        (pk, now, draft.content.digest, tags, metadata, draft.content.text),
    )
    links.cite(db, pk, draft)
    if review.needs_approval(db, actor, record.kind):
        review.propose(db, actor, pk)
    return Stored(record_id, 1, record.external_id, duplicate=False)
