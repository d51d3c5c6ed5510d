"""Bring one file's records into step with its text.

A section is known by its words and not by its place, so one that has only moved keeps its record.
"""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import accumulate, islice
from pathlib import PurePosixPath
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.common.nulls import without_nulls
from quoth.types.common.plurals import counted
from quoth.types.common.validation import to_json
from quoth.types.records import Edit, NewRecord, Provenance, Stored
from quoth.types.sources import Document, Repeat, SyncedFile, UnreadFile

from ..erasure import tombstones
from ..records import edits, reads, writes
from ..records.drafts import Draft, Drafter
from ..records.rows import pk_of
from ..redaction import redactor
from ..redaction.private_blocks import unclosed_block
from . import syncs
from .note_dates import stated_date
from .sections import Section, is_prose, lines_of, repeated_paragraphs, split_sections
from .store import SourceRow

MOST_REPEATS = 20


@dataclass(frozen=True, slots=True)
class Held:
    pk: int
    title: str | None
    page: int | None


@dataclass(slots=True)
class Split:
    """A document that is ready to store. Making one is slow, so it is done before the lock."""

    document: Document
    source: SourceRow
    drafter: Drafter
    path: str = field(init=False)
    sections: dict[str, Section] = field(default_factory=dict)
    """By external id."""
    written_at: datetime = field(init=False)
    redacted: list[str] = field(default_factory=list)
    cut_off: int = 0
    """How many characters went with a `<private>` block that was never closed."""
    problem: str | None = None
    repeats: list[Repeat] = field(default_factory=list)
    drafts: dict[str, Draft] = field(default_factory=dict)

    def __post_init__(self) -> None:
        settings, prose = self.drafter.settings, self.is_prose
        self.path = redactor.clean(settings, self.document.path)[0]
        # As a whole, or a key that spans two sections would be recognized in neither.
        text = "\n".join(lines_of(self.document.text.removeprefix("\ufeff")))
        pages: list[int] = []
        if self.document.cite_by == "page":  # By their lines, which redaction does not move.
            texts = [f"{page}\n\n" for page in text.split("\f")]
            pages = [0, *accumulate(page.count("\n") for page in texts[:-1])]
            text = "".join(texts)
        self.written_at = self._date(
            stated_date(self.document.path, text.split("\n")) if prose else None
        )
        if settings.redact_secrets and (block := unclosed_block(text)):
            self.cut_off, line = block.end - block.start, text.count("\n", 0, block.start) + 1
            place = f" on line {line:,}" if self.has_lines else ""
            self.problem = (
                f"The <private>{place} is never closed, so the last "
                f"{counted(self.cut_off, 'character')} were left out. "
                "Close it, or put it in backticks."
            )
        text, kinds = redactor.clean(settings, text, keep_lines=True)
        self.redacted = sorted(kinds)
        seen: Counter[str] = Counter()
        for section in split_sections(text, prose=prose, pages=pages):
            seen[section.text] += 1
            parts = [self.source.handle, self.document.path, section.text, seen[section.text]]
            digest = hashlib.sha256(to_json(parts).encode()).hexdigest()
            self.sections[f"section-{digest[:32]}"] = (
                section if self.has_lines else replace(section, first_line=0, last_line=0)
            )
        if prose and self.has_lines:
            self.repeats = [Repeat(*at) for at in islice(repeated_paragraphs(text), MOST_REPEATS)]

    @property
    def has_lines(self) -> bool:
        """Those of text that was drawn from a PDF or a web page are not the file's."""
        return self.document.cite_by == "line"

    @property
    def is_prose(self) -> bool:
        return not self.has_lines or is_prose(self.document.path)

    def _date(self, stated: datetime | None) -> datetime:
        now, user_id = datetime.now(UTC), self.source.user_id
        if stated and stated.tzinfo is None:
            there = self.drafter.local(stated.replace(tzinfo=UTC), user_id)
            stated = stated.replace(tzinfo=there.tzinfo)
        if stated and stated <= now:  # Or it is the day of what the note plans.
            return stated
        return self.drafter.local(min(self.document.modified_at or now, now), user_id)

    def place(self, section: Section) -> dict[str, Any]:
        """The part of its metadata that can change while its text stays."""
        return without_nulls({"title": self.title(section), "page": section.page})

    def title(self, section: Section) -> str:
        """A note is often named by its file alone, and a subsection by the headings above it."""
        path = PurePosixPath(self.path)
        names = [path.stem if self.is_prose else path.name, *section.headings]
        return " > ".join({name.casefold(): name for name in names}.values())

    def draft(self, name: str) -> Draft:
        if name not in self.drafts:
            source, section = self.source, self.sections[name]
            record = NewRecord(
                text=section.text,
                kind="document" if self.is_prose else "code",
                **without_nulls({"user_id": source.user_id or None}),
                shared=source.shared,
                scope=source.scope,
                workspace=source.workspace,
                external_id=name,
                occurred_at=self.written_at,
                metadata={"source": source.name, "path": self.path, **self.place(section)},
                provenance=Provenance(tool="quoth sync", source=self.document.path),
            )
            self.drafts[name] = self.drafter.draft(record, "")
        return self.drafts[name]


def held(db: apsw.Connection, source: SourceRow, path: str) -> dict[str, Held]:
    rows: list[Any] = db.execute(
        f"""SELECT r.external_id, r.pk, v.metadata ->> 'title', v.metadata ->> 'page'
        FROM source_files f
        CROSS JOIN sections c ON c.file = f.pk CROSS JOIN records r ON r.pk = c.record
        {reads.LATEST} WHERE f.source = ? AND f.key = ?""",
        (source.pk, syncs.key_of(path)),
    ).fetchall()
    return {name: Held(*rest) for name, *rest in rows}


def store(db: apsw.Connection, split: Split) -> tuple[SyncedFile, list[Stored], list[int]]:
    """What became of it, the records that it added, and those for the caller to retire."""
    source, document = split.source, split.document
    before = held(db, source, document.path)
    lost = {old.page for name, old in before.items() if name not in split.sections}
    if pages := [page for page in document.unread_pages if page in lost]:
        detail = f"Page {pages[0]:,} had text, and has none now. If that is meant, use --force."
        syncs.note_problem(db, source, UnreadFile(path=document.path, detail=detail))
        return SyncedFile(document.path, "unreadable", problem=detail), [], []
    places: list[tuple[int | None, int, int]] = []
    added = []
    for name, section in split.sections.items():
        if old := before.get(name):
            if (old.title, old.page) != (split.title(section), section.page):
                _move(db, old.pk, split.place(section))
            places.append((old.pk, section.first_line, section.last_line))
        elif stored := _add(db, split.draft(name), split.drafter):
            added.append(stored)
            places.append((pk_of(db, stored.id), section.first_line, section.last_line))
    digest = document.content_hash or hashlib.sha256(document.text.encode()).hexdigest()
    path = split.path if places else None
    left_out = (split.problem, split.cut_off)
    file = db.execute(
        """INSERT INTO source_files
            (source, key, path, content_hash, observed_at, status, problem, cut_off)
        VALUES (?1, ?2, ?3, ?4, ?5, 'current', ?6, ?7)
        ON CONFLICT DO UPDATE SET path = ?3, content_hash = ?4, observed_at = ?5,
            status = 'current', problem = ?6, cut_off = ?7 RETURNING pk""",
        (source.pk, syncs.key_of(document.path), path, digest, clock.now(), *left_out),
    ).get
    db.executemany(
        """INSERT INTO sections (file, record, first_line, last_line) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT DO UPDATE SET file = ?1, first_line = ?3, last_line = ?4""",
        [(file, *place) for place in places],
    )
    gone = [old.pk for name, old in before.items() if name not in split.sections]
    new = sum(not stored.duplicate for stored in added)
    counts = (new, len(places) - new, len(gone), len(split.sections) - len(places))
    notes = (split.redacted, split.repeats, split.problem)
    return SyncedFile(document.path, "stored", *counts, *notes), added, gone


def _add(db: apsw.Connection, draft: Draft, drafter: Drafter) -> Stored | None:
    if tombstones.is_erased_section(db, drafter.actor, draft):
        return None
    stored = writes.store(db, drafter.actor, draft)
    return None if stored.suppressed else stored


def _move(db: apsw.Connection, pk: int, place: dict[str, Any]) -> None:
    """A heading above it has changed, or its page."""
    section = edits.Existing.load(db, pk)
    edits.edit(db, section, Edit(metadata=json.loads(section.metadata) | place), None)
