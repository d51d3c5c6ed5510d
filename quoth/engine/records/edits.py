"""Give a stored record a new version, inside the caller's transaction."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

import apsw

from quoth.types.common import clock
from quoth.types.common.validation import to_json
from quoth.types.errors import Conflict
from quoth.types.records import DERIVED_FROM, Edit, Record, Stored

from ..db import access
from ..db.access import Actor
from ..db.sql import where
from ..facts import review
from . import reads, rewordings, rows, selections
from .drafts import Content, Draft, tags_json, title_of


@dataclass(frozen=True, slots=True)
class Existing:
    """A stored record, as much as a write needs to know of it."""

    pk: int
    id: str
    version: int
    kind: str
    external_id: str | None
    scope: str
    shared: bool
    digest: bytes
    tags: str
    metadata: str

    @classmethod
    def load(cls, db: apsw.Connection, pk: int) -> "Existing":
        sql = f"""
            SELECT r.pk, r.id, r.version, r.kind, r.external_id, r.scope,
                r.audience = {access.SHARED}, v.content_hash, v.tags, v.metadata
            FROM records r {reads.LATEST} WHERE r.pk = ?"""
        return cls(*db.execute(sql, (pk,)).get)

    def as_duplicate(self) -> Stored:
        return Stored(self.id, self.version, self.external_id, duplicate=True)


def for_change(db: apsw.Connection, actor: Actor, record_id: str) -> Existing:
    """Fetch a record, and check that the actor may change it."""
    existing = Existing.load(db, reads.locate(db, actor, record_id))
    access.require_writable(actor, shared=existing.shared, scope=existing.scope)
    return existing


def require_version(seen: int | None, latest: int) -> None:
    if seen not in (None, latest):
        raise Conflict(
            f"is {seen}, but the record is now at version {latest}. "
            "Read it again, then repeat the change",
            field="version",
        )


def edit(
    db: apsw.Connection, existing: Existing, change: Edit, content: Content | None
) -> list[str]:
    """The names of the fields that changed."""
    require_version(change.version, existing.version)
    tags = existing.tags if change.tags is None else tags_json(change.tags)
    metadata = existing.metadata if change.metadata is None else to_json(change.metadata)
    changed = {
        "text": bool(change.text and content and content.digest != existing.digest),
        "tags": tags != existing.tags,
        "metadata": metadata != existing.metadata,
    }
    if content and changed["text"] and change.metadata is None:
        metadata = _metadata_for(db, existing, content.text)
    if any(changed.values()):
        _add_version(db, existing, "edit", content, tags, metadata, new_text=changed["text"])
    if "expires_at" in change.model_fields_set:
        changed["expires_at"] = _set_expiry(db, existing.pk, change.expires_at)
    return [field for field, differs in changed.items() if differs]


def with_external_id(db: apsw.Connection, actor: Actor, draft: Draft) -> int | None:
    """The record that the draft's id names. One that is hidden from the actor is not there."""
    if draft.record.external_id is None:
        return None
    place = (draft.record.external_id, draft.user_id, draft.session_id)
    named = where("r.external_id = ? AND r.user_id = ? AND r.session_id = ?", *place)
    named &= access.readable(actor)
    sql = f"""SELECT pk FROM records r INDEXED BY records_by_external_id WHERE {named.sql}
        ORDER BY r.scope != ?, pk LIMIT 1"""
    pk: int | None = db.execute(sql, (*named.values, draft.record.scope)).get
    return pk


def as_revised(db: apsw.Connection, actor: Actor, draft: Draft) -> Record | None:
    """The record that a draft has a new text for, as `revise` would leave it.

    It lets the slow work be done before the lock.
    """
    record, pk = draft.record, with_external_id(db, actor, draft)
    if pk is None or Existing.load(db, pk).digest == draft.content.digest:
        return None
    given = record.model_fields_set & {"text", "tags", "metadata"}
    (stored,) = reads.fetch(db, actor, [pk])
    return replace(stored, **{name: getattr(record, name) for name in given})


def redate(db: apsw.Connection, pk: int, occurred_at: datetime) -> list[int]:
    """Change when a record was said, and what was drawn from it alone. Gives all of their pks."""
    sql = f"""SELECT l.record FROM links l WHERE l.target = ? AND l.type = '{DERIVED_FROM}'
        AND (SELECT count(*) FROM links WHERE record = l.record AND type = l.type) = 1
        AND (SELECT status FROM records WHERE pk = l.record) != 'erased'"""
    records = [pk, *(row[0] for row in db.execute(sql, (pk,)))]
    time = (clock.to_micros(occurred_at), clock.offset_of(occurred_at))
    sql = "UPDATE records SET occurred_at = ?, utc_offset = ? WHERE pk = ?"
    db.executemany(sql, [(*time, record) for record in records])
    return records


def revise(db: apsw.Connection, existing: Existing, draft: Draft, *, syncing: bool) -> Stored:
    """A write has come with the external id of this record."""
    record = draft.record
    sql = "SELECT content_hash, origin FROM versions WHERE record = ? ORDER BY version"
    history = db.execute(sql, (existing.pk,)).fetchall()
    last_sent = [digest for digest, origin in history if origin == "write"][-1:]
    # A resend never undoes an edit, and a stale window of a session never undoes a revision.
    known = [digest for digest, _ in history] if syncing else [existing.digest, *last_sent]
    if draft.content.digest in known:
        return existing.as_duplicate()
    for field in ("scope", "shared"):
        if getattr(record, field) != getattr(existing, field):
            raise Conflict(
                "differs from that of the record with this external_id, so the new text would "
                "reach another audience",
                field=f"{draft.path}{field}",
            )
    given = record.model_fields_set
    tags = tags_json(record.tags) if "tags" in given else existing.tags
    if "metadata" in given:
        metadata = to_json(record.metadata)
    else:
        metadata = _metadata_for(db, existing, draft.content.text)
    _add_version(db, existing, "write", draft.content, tags, metadata, new_text=True)
    if record.expires_at is not None:
        _set_expiry(db, existing.pk, record.expires_at)
    return Stored(existing.id, existing.version + 1, existing.external_id, duplicate=False)


def _metadata_for(db: apsw.Connection, existing: Existing, text: str) -> str:
    """What goes with a new text that came with none."""
    if existing.kind != "fact":
        return existing.metadata
    sql = "SELECT text FROM versions WHERE record = ? AND version = ?"
    old = db.execute(sql, (existing.pk, existing.version)).get
    return to_json(rewordings.follow(json.loads(existing.metadata), old, text))


def _set_expiry(db: apsw.Connection, pk: int, expires_at: datetime | None) -> bool:
    """False if it had that one already."""
    db.execute(
        "UPDATE records SET expires_at = ?1 WHERE pk = ?2 AND expires_at IS NOT ?1",
        (clock.to_micros_or_none(expires_at), pk),
    )
    return db.changes() > 0


def _add_version(
    db: apsw.Connection,
    existing: Existing,
    origin: Literal["write", "edit"],
    content: Content | None,
    tags: str,
    metadata: str,
    *,
    new_text: bool,
) -> None:
    """Without `new_text` the text stays as it is, and `content` serves only a new title."""
    digest, text = (content.digest, content.text) if content and new_text else (None, None)
    db.execute(
        """
        INSERT INTO versions
        SELECT record, version + 1, ?, ?, ifnull(?, content_hash), ?, ?, ifnull(?, text)
        FROM versions WHERE record = ? AND version = ?
        """,
        (origin, clock.now(), digest, tags, metadata, text, existing.pk, existing.version),
    )
    db.execute(
        """UPDATE records SET version = version + 1,
        digest = iif(kind = 'message', NULL, ifnull(?, digest)) WHERE pk = ?""",
        (digest, existing.pk),
    )
    titles = {title_of(existing.kind, json.loads(each)) for each in (existing.metadata, metadata)}
    if new_text or len(titles) > 1:
        rows.replace_passages(db, existing.pk, content)
    if new_text:
        # What was drawn from the old text would go on repeating it.
        stale = selections.derived_from([existing.pk])
        sql = f"""
            UPDATE records AS r SET status = iif(status = 'active', 'outdated', '{review.REJECTED}')
            WHERE r.status IN ('active', '{review.PROPOSED}') AND {stale.sql}"""
        db.execute(sql, stale.values)
