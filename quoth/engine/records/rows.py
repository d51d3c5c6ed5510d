"""The rows of one record, as a write, an edit and an import all store them."""

import json
from datetime import datetime
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.common.nulls import without_nulls
from quoth.types.common.validation import to_json
from quoth.types.records import NewRecord

from ..db import access, lineage
from ..db.sql import insert, last_number
from ..exports.export_format import ExportedRecord
from ..settings import users
from ..statements import store as statements
from ..statements.sentences import can_state
from .drafts import Content, add_statements, analyze, is_users_own, title_of
from .links import Targets, sources_in
from .reads import LATEST

_AS_GIVEN = ("kind", "scope", "agent_id", "workspace", "external_id", "role", "speaker", "key")


def add_record(
    db: apsw.Connection,
    record: NewRecord | ExportedRecord,
    *,
    user_id: str,
    occurred_at: datetime,
    targets: Targets,
    content: Content,
    **columns: Any,
) -> int:
    """With its links and passages. The caller adds its versions."""
    pk, session_id = last_number(db, "records") + 1, record.session_id or ""
    row = {
        **{name: getattr(record, name) for name in _AS_GIVEN},
        "pk": pk,
        "audience": audience_of(db, user_id, shared=record.shared),
        "derived": bool(sources_in(targets)),
        "digest": None if record.kind == "message" else content.digest,
        "user_id": user_id,
        "session_id": session_id,
        "thread": thread_of(db, user_id, session_id) or pk,
        "occurred_at": clock.to_micros(occurred_at),
        "utc_offset": clock.offset_of(occurred_at),
        "expires_at": clock.to_micros_or_none(record.expires_at),
        "provenance": record.provenance and to_json(without_nulls(vars(record.provenance))),
    }
    insert(db, "records", row | columns)
    db.executemany("INSERT INTO links VALUES (?, ?, ?)", [(pk, *link) for link in targets])
    if row["derived"]:
        lineage.trace(db, pk)
    _add_passages(db, pk, content, is_users_own(record))
    return pk


def audience_of(db: apsw.Connection, user_id: str, *, shared: bool) -> int:
    """Whoever writes something shared becomes a user too, who can be exported and erased."""
    user = users.find_or_add(db, user_id)
    return access.SHARED if shared else user


def thread_of(db: apsw.Connection, user_id: str, session_id: str) -> int | None:
    sql = "SELECT thread FROM records WHERE session_id = ? AND user_id = ? LIMIT 1"
    return db.execute(sql, (session_id, user_id)).get if session_id else None


def pk_of(db: apsw.Connection, record_id: str) -> int | None:
    """With no check on who is asking, which `reading.locate` has."""
    sql = "SELECT pk FROM records WHERE id = ? AND status != 'erased'"
    pk: int | None = db.execute(sql, (record_id,)).get
    return pk


def replace_passages(db: apsw.Connection, pk: int, content: Content | None = None) -> None:
    """After a change to a record's text, title or date.

    `content` saves analyzing the text under the lock, if it still fits the record.
    """
    sql = f"""SELECT r.kind, r.role, r.occurred_at, r.utc_offset, v.metadata, v.text
        FROM records r {LATEST} WHERE r.pk = ?"""
    kind, role, occurred_at, offset, metadata, text = db.execute(sql, (pk,)).get
    said_on = clock.from_micros(occurred_at, offset).date()
    title = title_of(kind, metadata := json.loads(metadata))
    if content is None or not content.is_of(text, said_on, title):
        content = analyze(text, said_on, title)
    db.execute("DELETE FROM passages WHERE record = ?", (pk,))
    _add_passages(db, pk, content, can_state(kind, role, metadata))


def _add_passages(db: apsw.Connection, record: int, content: Content, is_users: bool) -> None:
    db.executemany(
        "INSERT INTO passages (record, start, end, traits, terms) VALUES (?, ?, ?, ?, ?)",
        [(record, p.start, p.end, p.traits, p.terms) for p in content.passages],
    )
    if is_users:
        if content.statements is None:
            add_statements([content])
        statements.add(db, record, content.statements or ())
