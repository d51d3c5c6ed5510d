"""Store an export's records as they were, except for what this file has or has erased."""

import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

import apsw

from quoth.types.common import clock
from quoth.types.common.validation import to_json
from quoth.types.records import DERIVED_FROM
from quoth.types.settings import Settings

from ..audit import store as audit
from ..db import access
from ..db.access import Actor
from ..erasure import tombstones
from ..facts import review
from ..records import rows, workspaces
from ..records.drafts import Content, analyze, title_of
from ..records.rows import pk_of
from ..redaction import redactor
from ..redaction.private_blocks import unclosed_length
from ..settings import users
from . import export_parts
from .export_format import ExportedRecord, Row
from .export_parts import Part

Outcome = Literal["added", "existing", "suppressed", "skipped"]
_ASSESSMENTS = "assessments"


@dataclass(frozen=True)
class Arrival:
    """A record that is ready to store."""

    record: ExportedRecord
    content: Content
    digests: list[bytes]
    """Of each version."""
    redacted: bool
    cut_off: int


def prepare(exported: ExportedRecord, settings: Settings) -> Arrival:
    """The slow part, with `finish` to follow. An import is a write, so redaction applies."""
    record = _redacted(exported, settings)
    versions = record.versions
    digests = [hashlib.sha256(version.text.encode()).digest() for version in versions]
    title = title_of(record.kind, versions[-1].metadata)
    content = analyze(versions[-1].text, record.occurred_at.date(), title)
    cut_off = sum(
        unclosed_length(sent.text)
        for sent, kept in zip(exported.versions, versions, strict=True)
        if settings.redact_secrets and sent is not kept
    )
    return Arrival(record, content, digests, record is not exported, cut_off)


def _redacted(exported: ExportedRecord, settings: Settings) -> ExportedRecord:
    """The same object, if nothing had to go."""
    versions = []
    for version in exported.versions:
        text = redactor.clean(settings, version.text)[0]
        metadata = version.metadata and redactor.clean_json(settings, version.metadata)[0]
        if (text, metadata) != (version.text, version.metadata):
            version = version.model_copy(update={"text": text, "metadata": metadata})
        versions.append(version)
    if (origin := exported.provenance) and origin.source:
        origin = replace(origin, source=redactor.clean(settings, origin.source)[0])
    parts = exported.parts
    if _ASSESSMENTS in parts:
        parts = parts | {
            _ASSESSMENTS: [_redacted_row(row, settings) for row in parts[_ASSESSMENTS]]
        }
    if (versions, origin, parts) == (exported.versions, exported.provenance, exported.parts):
        return exported
    return exported.model_copy(update={"versions": versions, "provenance": origin, "parts": parts})


def _redacted_row(row: Row, settings: Settings) -> Row:
    """A person's name is their account's address, which stays as it does in the audit trail."""
    said = ["reason"] if row.get("name") == row.get("actor") else ["reason", "name"]
    return row | {n: redactor.clean(settings, str(row[n]))[0] for n in said if row.get(n)}


def store_page(db: apsw.Connection, actor: Actor, page: list[Arrival]) -> Counter[str]:
    """Counts each `Outcome`, and as `loose` what may name a record that is still to come."""
    parts, seal = export_parts.describe(db), tombstones.Seal(db)
    counts: Counter[str] = Counter()
    added = []
    for arrival in page:
        outcome, pk = store(db, seal, arrival)
        counts[outcome] += 1
        if pk:
            added.append(pk)
            review.hold_imported(db, actor, pk, arrival.record.kind, arrival.record.status)
            counts["redacted"] += arrival.redacted
            counts["cut_off"] += arrival.cut_off
        if outcome in ("added", "existing"):
            counts["loose"] += attach(db, arrival.record, parts, is_new=outcome == "added")
    if added:
        audit.log(db, actor, "record.imported", records=added)
    return counts


def store(
    db: apsw.Connection, seal: tombstones.Seal, arrival: Arrival
) -> tuple[Outcome, int | None]:
    """With its pk, if it was added. Follow it with `attach`."""
    outcome = _outcome(db, seal, arrival)
    return outcome, _insert(db, arrival) if outcome == "added" else None


def attach(
    db: apsw.Connection, record: ExportedRecord, parts: dict[str, Part], *, is_new: bool = False
) -> int:
    """Add its links and parts, and say how many name a record that is not here.

    Unless it is new, only those that name a later record are added: the rest came in with it.
    """
    if not (record.links or record.parts) or (pk := pk_of(db, record.id)) is None:
        return 0
    loose = 0
    for link in (link for link in record.links if link.type != DERIVED_FROM):
        if (target := pk_of(db, link.record_id)) is None:
            loose += 1
        elif is_new or target > pk:
            db.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", (pk, link.type, target))
    for table, held in record.parts.items():
        if table == _ASSESSMENTS:
            held = [row for row in held if is_new and _admit_author(db, row)]
        loose += sum(not parts[table].add(db, pk, row, forwards_only=not is_new) for row in held)
    return loose


def _admit_author(db: apsw.Connection, assessment: Row) -> bool:
    """False for one who has been erased since. Any other becomes a user, who can be erased."""
    if not (user_id := str(assessment.get("user_id") or "")):
        return True
    sql = "SELECT 1 FROM erasures WHERE user_seal = ? AND requested_at >= ?"
    if db.execute(sql, (tombstones.Seal(db)(user_id), assessment.get("made_at"))).get:
        return False
    return bool(users.find_or_add(db, user_id))


def _outcome(db: apsw.Connection, seal: tombstones.Seal, arrival: Arrival) -> Outcome:
    record = arrival.record
    if pk_of(db, record.id):
        return "existing"
    if _was_erased(db, seal, arrival):
        return "suppressed"
    taken = db.execute(
        """SELECT 1 FROM records
        WHERE external_id = ? AND user_id = ? AND session_id = ? AND scope = ?""",
        (record.external_id, *_place(record), record.scope),
    ).get
    return "skipped" if taken or None in _sources(db, record) else "added"


def _was_erased(db: apsw.Connection, seal: tombstones.Seal, arrival: Arrival) -> bool:
    """By its id or a source's, as the same message under another id, or along with its user.

    What an undo took may come again, once it has been scrubbed.
    """
    if not db.execute("SELECT 1 FROM erasures LIMIT 1").get:
        return False
    record = arrival.record
    ids = [record.id, *(one.record_id for one in record.links if one.type == DERIVED_FROM)]
    names: list[str | int] = [clock.to_micros(record.occurred_at)]
    names += [record.external_id] if record.external_id else []
    stones = [seal(*_place(record), n, text_hash=d) for n in names for d in arrival.digests]
    among = tombstones.holding(seal, Actor(), [record.scope])
    if any(tombstones.find(db, stone, among) for stone in stones):
        return True
    user = record.user_id and seal(record.user_id)
    sql = """
        SELECT EXISTS (SELECT 1 FROM erased_records g JOIN erasures e ON e.id = g.erasure
            WHERE g.id IN (SELECT value FROM json_each(?))
            AND (e.for_good OR EXISTS (SELECT 1 FROM records WHERE pk = g.pk)))
        OR EXISTS (SELECT 1 FROM erasures
            WHERE user_seal = ? AND requested_at >= ? AND NOT (limited AND ?))"""
    values = (to_json(ids), user, clock.to_micros(record.recorded_at), record.shared)
    return bool(db.execute(sql, values).get)


def _insert(db: apsw.Connection, arrival: Arrival) -> int:
    record = arrival.record
    sources = {source for source in _sources(db, record) if source}
    pk = rows.add_record(
        db,
        record,
        user_id=record.user_id or access.UNNAMED,
        occurred_at=record.occurred_at,
        targets={(DERIVED_FROM, source) for source in sources},
        content=arrival.content,
        id=record.id,
        workspace=workspaces.of_imported(db, record, sources),
        version=len(record.versions),
        recorded_at=clock.to_micros(record.recorded_at),
        status=record.status,
        status_at=clock.to_micros_or_none(record.status_at),
    )
    _add_versions(db, pk, arrival)
    user_id = record.user_id or access.UNNAMED
    if record.user_timezone and not users.own_timezone(db, user_id):
        users.set_timezone(db, user_id, record.user_timezone)
    return pk


def _add_versions(db: apsw.Connection, pk: int, arrival: Arrival) -> None:
    for at, version in enumerate(arrival.record.versions):
        stored = (version.origin, clock.to_micros(version.recorded_at), arrival.digests[at])
        said = (to_json(version.tags), to_json(version.metadata), version.text)
        sql = "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        db.execute(sql, (pk, at + 1, *stored, *said))


def _sources(db: apsw.Connection, record: ExportedRecord) -> list[int | None]:
    return [pk_of(db, one.record_id) for one in record.links if one.type == DERIVED_FROM]


def _place(record: ExportedRecord) -> tuple[str, str]:
    return record.user_id or access.UNNAMED, record.session_id or ""
