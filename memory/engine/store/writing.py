"""Add records and versions, inside the caller's transaction."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import uuid4

import apsw

from .. import clock
from ..errors import Conflict
from ..inputs import Edit
from ..results import Stored
from ..validation import to_json
from . import access, audit, links, reading, review, selecting, tombstones
from .access import Actor
from .drafts import Content, Draft
from .sql import Where, either, one_of, where


@dataclass(frozen=True, slots=True)
class Existing:
    """A stored record, as much as a write needs to know of it."""

    pk: int
    id: str
    version: int
    external_id: str | None
    scope: str
    shared: bool
    digest: bytes
    tags: str
    metadata: str

    @classmethod
    def load(cls, db: apsw.Connection, pk: int) -> "Existing":
        sql = f"""
            SELECT r.pk, r.id, r.version, r.external_id, r.scope, r.audience = {access.SHARED},
                v.content_hash, v.tags, v.metadata
            FROM records r {reading.LATEST} WHERE r.pk = ?"""
        return cls(*db.execute(sql, (pk,)).get)

    def as_duplicate(self) -> Stored:
        return Stored(self.id, self.version, self.external_id, duplicate=True)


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
        revised = _revise(db, existing, draft, syncing)
        if not revised.duplicate:
            review.after_new_text(db, actor, existing.pk)
        return revised
    audience = access.SHARED if record.shared else user_pk(db, draft.user_id)
    targets = links.resolve(db, actor, draft, audience)
    can_repeat = record.external_id is None and record.kind != "message"
    if can_repeat and (existing := _exact_repeat(db, draft, links.sources_in(targets))):
        _keep_until(db, existing.pk, record.expires_at)
        return existing.as_duplicate()
    return _insert(db, actor, draft, audience, targets)


def edit(
    db: apsw.Connection, existing: Existing, change: Edit, content: Content | None
) -> list[str]:
    """The names of the fields that changed."""
    if change.version not in (None, existing.version):
        raise Conflict(
            f"is {change.version}, but the record is now at version {existing.version}. "
            "Read it again, then repeat the edit",
            field="version",
        )
    tags = existing.tags if change.tags is None else _tags_json(change.tags)
    metadata = existing.metadata if change.metadata is None else to_json(change.metadata)
    if content is not None and content.digest == existing.digest:
        content = None
    if content or (tags, metadata) != (existing.tags, existing.metadata):
        _add_version(db, existing, "edit", content, tags, metadata)
    changed = {
        "text": content is not None,
        "tags": tags != existing.tags,
        "metadata": metadata != existing.metadata,
    }
    if "expires_at" in change.model_fields_set:
        db.execute(
            "UPDATE records SET expires_at = ?1 WHERE pk = ?2 AND expires_at IS NOT ?1",
            (change.expires_at and clock.to_micros(change.expires_at), existing.pk),
        )
        changed["expires_at"] = db.changes() > 0
    return [field for field, differs in changed.items() if differs]


def for_change(db: apsw.Connection, actor: Actor, record_id: str) -> Existing:
    """Fetch a record, and check that the actor may change it."""
    existing = Existing.load(db, reading.locate(db, actor, record_id))
    access.require_writable(actor, shared=existing.shared, scope=existing.scope)
    return existing


def user_pk(db: apsw.Connection, user_id: str) -> int:
    found = db.execute("SELECT pk FROM users WHERE user_id = ?", (user_id,)).get
    insert = "INSERT INTO users (user_id) VALUES (?) RETURNING pk"
    return int(found or db.execute(insert, (user_id,)).get)


def pseudonym_of(db: apsw.Connection, user_id: str) -> str:
    """What the audit trail and usage figures call an end user. Erasing the user unties it."""
    sql = "SELECT pseudonym FROM users WHERE pk = ?"
    return str(db.execute(sql, (user_pk(db, user_id),)).get)


def thread_of(db: apsw.Connection, user_id: str, session_id: str) -> int | None:
    sql = "SELECT thread FROM records WHERE session_id = ? AND user_id = ? LIMIT 1"
    return db.execute(sql, (session_id, user_id)).get if session_id else None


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
    rows: list[Any] = db.execute(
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
    same = (pk for (pk,) in rows if links.sources_of(db, pk) == sources)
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
        (expires_at and clock.to_micros(expires_at), pk),
    )


def _revise(db: apsw.Connection, existing: Existing, draft: Draft, syncing: bool) -> Stored:
    record = draft.record
    sql = "SELECT content_hash, origin FROM versions WHERE record = ? ORDER BY version"
    history = db.execute(sql, (existing.pk,)).fetchall()
    last_sent = [digest for digest, origin in history if origin == "write"][-1]
    # A resend never undoes an edit, and a stale window of a session never undoes a revision.
    known = [digest for digest, _ in history] if syncing else [existing.digest, last_sent]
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
    tags = _tags_json(record.tags) if "tags" in given else existing.tags
    metadata = to_json(record.metadata) if "metadata" in given else existing.metadata
    _add_version(db, existing, "write", draft.content, tags, metadata)
    return Stored(existing.id, existing.version + 1, existing.external_id, duplicate=False)


def _insert(
    db: apsw.Connection, actor: Actor, draft: Draft, audience: int, targets: links.Targets
) -> Stored:
    record, now = draft.record, clock.now()
    pk = 1 + (db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'records'").get or 0)
    row: dict[str, Any] = {
        "pk": pk,
        "id": str(uuid4()),
        "audience": audience,
        "derived": bool(links.sources_in(targets)),
        "version": 1,
        "user_id": draft.user_id,
        "session_id": draft.session_id,
        "thread": thread_of(db, draft.user_id, draft.session_id) or pk,
        "occurred_at": clock.to_micros(draft.occurred_at),
        "utc_offset": clock.offset_of(draft.occurred_at),
        "recorded_at": now,
        "expires_at": record.expires_at and clock.to_micros(record.expires_at),
        "provenance": record.provenance and record.provenance.model_dump_json(exclude_none=True),
    }
    for name in ("kind", "scope", "agent_id", "workspace", "external_id", "role", "speaker", "key"):
        row[name] = getattr(record, name)
    db.execute(f"INSERT INTO records ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    tags, metadata = _tags_json(record.tags), to_json(record.metadata)
    db.execute(
        "INSERT INTO versions VALUES (?, 1, 'write', ?, ?, ?, ?, ?)",
        (pk, now, draft.content.digest, tags, metadata, draft.content.text),
    )
    db.executemany("INSERT INTO links VALUES (?, ?, ?)", [(pk, *link) for link in targets])
    links.cite(db, pk, draft)
    add_passages(db, pk, draft.content)
    if review.needs_approval(db, actor, record.kind):
        review.propose(db, actor, pk)
    return Stored(row["id"], 1, record.external_id, duplicate=False)


def _add_version(
    db: apsw.Connection,
    existing: Existing,
    origin: Literal["write", "edit"],
    content: Content | None,
    tags: str,
    metadata: str,
) -> None:
    """With no content, the text and its passages stay as they are."""
    digest, text = (content.digest, content.text) if content else (None, None)
    db.execute(
        """
        INSERT INTO versions
        SELECT record, version + 1, ?, ?, ifnull(?, content_hash), ?, ?, ifnull(?, text)
        FROM versions WHERE record = ? AND version = ?
        """,
        (origin, clock.now(), digest, tags, metadata, text, existing.pk, existing.version),
    )
    db.execute("UPDATE records SET version = version + 1 WHERE pk = ?", (existing.pk,))
    if content:
        db.execute("DELETE FROM passages WHERE record = ?", (existing.pk,))
        add_passages(db, existing.pk, content)
        # What was drawn from the old text would go on repeating it.
        stale = selecting.derived_from([existing.pk])
        sql = f"""
            UPDATE records AS r SET status = iif(status = 'active', 'outdated', '{review.REJECTED}')
            WHERE r.status IN ('active', '{review.PROPOSED}') AND {stale.sql}"""
        db.execute(sql, stale.values)


def add_passages(db: apsw.Connection, record: int, content: Content) -> None:
    db.executemany(
        "INSERT INTO passages (record, start, end, traits, terms) VALUES (?, ?, ?, ?, ?)",
        [(record, p.start, p.end, p.traits, p.terms) for p in content.passages],
    )


def _tags_json(tags: list[str]) -> str:
    return to_json(list(dict.fromkeys(tags)))
