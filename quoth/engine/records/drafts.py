"""Get records ready to store. This is the slow part of a write, so it runs before the lock.

An import sends drafts between processes. Their classes have no slots, which are slow to pickle.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import cache, partial
from typing import Any, NamedTuple, Protocol, TypeVar

from quoth.types.common.validation import to_json
from quoth.types.common.zones import in_zone
from quoth.types.errors import InvalidInput
from quoth.types.records import DOCUMENT_KINDS, Edit, NewRecord, Record
from quoth.types.settings import Settings

from .. import waits
from ..db import access
from ..db.access import Actor
from ..db.connection import Database
from ..exports.export_format import ExportedRecord
from ..redaction import redactor
from ..redaction.context_blocks import without_context_blocks
from ..redaction.private_blocks import unclosed_length
from ..settings import users
from ..statements.sentences import Statement, can_state, find_statements_in_each
from ..text.passages import Span, split_passages
from ..text.stems import stems
from ..text.terms import terms
from ..text.traits import describe

RECALLED = "recalled"
LONGEST_TITLE = 200

Written = TypeVar("Written", NewRecord, Edit)


@dataclass(frozen=True)
class Passage:
    start: int
    end: int
    traits: bytes
    terms: str


@dataclass
class Content:
    text: str
    title: str
    """The one whose words were added to each passage."""
    said_on: date
    """The day from which words such as "yesterday" were counted."""
    digest: bytes
    passages: list[Passage]
    statements: list[Statement] | None = None
    """None until they have been looked for."""

    def is_of(self, text: str, said_on: date, title: str) -> bool:
        return (self.text, self.said_on, self.title) == (text, said_on, title)


@dataclass(frozen=True)
class Draft:
    """A record that the actor may write."""

    record: NewRecord
    path: str
    """Its place in the request, such as `records[3].`, for errors."""
    user_id: str
    session_id: str
    occurred_at: datetime
    content: Content
    redacted: list[str]
    cut_off: int = 0
    """How many characters went with a block that was never closed."""

    def analyzed_for(self, said_on: date, title: str) -> "Draft":
        """For one that will be stored under another date or title than it came with."""
        if self.content.is_of(self.content.text, said_on, title):
            return self
        return replace(self, content=analyze(self.content.text, said_on, title))


class Begun(Protocol):
    """A draft, or a record of an export."""

    @property
    def record(self) -> NewRecord | ExportedRecord: ...

    @property
    def content(self) -> Content: ...


class Revision(NamedTuple):
    """An edit as it will be stored, with any new passages and what redaction took from it."""

    change: Edit
    content: Content | None
    redacted: list[str]
    cut_off: int


class Drafter:
    """Serves one call. Secrets are removed here, so they never reach the file or its log."""

    def __init__(
        self, actor: Actor, settings: Settings, zones: Database | Mapping[str, str] | None = None
    ) -> None:
        """`zones` has the users' time zones. Edits and dated records can do without it."""
        self.actor = actor
        self.settings = settings
        self._database = zones if isinstance(zones, Database) else None
        self._zones = dict(zones) if isinstance(zones, Mapping) else {}
        self._received_at = datetime.now(UTC)
        # The records of one call mostly share their source and metadata.
        self._clean_source = cache(partial(redactor.clean, settings))
        self._clean_metadata = cache(lambda held: redactor.clean_json(settings, json.loads(held)))

    def local(self, moment: datetime, user_id: str) -> datetime:
        """A time that came from a clock, with the offset of the user's zone or the project's."""
        if self._database and user_id not in self._zones:
            with self._database.read() as db:
                self._zones[user_id] = users.timezone_of(db, user_id)
        return in_zone(moment, self._zones.get(user_id, self.settings.timezone))

    def draft(self, record: NewRecord, path: str) -> Draft:
        finish([draft := self.begin(record, path)])
        return draft

    def begin(self, record: NewRecord, path: str) -> Draft:
        """For one of many, which are quicker to `finish` together."""
        waits.give_way()
        named = access.acting_user(self.actor, record.user_id, field=f"{path}user_id")
        user_id = named or access.UNNAMED
        access.require_writable(self.actor, shared=record.shared, scope=record.scope, path=path)
        if record.key is not None and record.kind != "fact":
            raise InvalidInput("is only for records of the kind fact", field=f"{path}key")
        record, redacted, cut_off = self._redact(record, record.kind)
        occurred_at = record.occurred_at or self.local(self._received_at, user_id)
        content = analyze(record.text, occurred_at.date(), title_of(record.kind, record.metadata))
        return Draft(
            record=record,
            path=path,
            user_id=user_id,
            session_id=record.session_id or "",
            occurred_at=occurred_at,
            content=content,
            redacted=redacted,
            cut_off=cut_off,
        )

    def revision(self, change: Edit, of: Record) -> Revision:
        change, redacted, cut_off = self._redact(change, of.kind)
        title = title_of(of.kind, of.metadata if change.metadata is None else change.metadata)
        content = None
        if change.text is not None or title != title_of(of.kind, of.metadata):
            content = analyze(change.text or of.text, of.occurred_at.date(), title)
        return Revision(change, content, redacted, cut_off)

    def _redact(self, written: Written, kind: str) -> tuple[Written, list[str], int]:
        """With the kinds that were removed, and how many characters unclosed blocks took."""
        cleaned: dict[str, tuple[Any, set[str]]] = {}
        cut_off = 0
        if own := written.text:
            if kind not in DOCUMENT_KINDS:  # A document may show a block as an example.
                own, cut_off = without_context_blocks(own)
            text, found = redactor.clean(
                self.settings, own if own.strip() else f"[redacted:{RECALLED}]"
            )
            cleaned["text"] = text, found | ({RECALLED} if own != written.text else set())
            if "private" in found:
                cut_off += unclosed_length(own)
        if written.metadata:
            cleaned["metadata"] = self._clean_metadata(to_json(written.metadata))
        if isinstance(written, NewRecord) and (origin := written.provenance) and origin.source:
            source, found = self._clean_source(origin.source)
            cleaned["provenance"] = replace(origin, source=source), found
        changes = {name: value for name, (value, found) in cleaned.items() if found}
        kinds = sorted({kind for _, found in cleaned.values() for kind in found})
        return written.model_copy(update=changes) if changes else written, kinds, cut_off


def finish(begun: Iterable[Begun]) -> None:
    add_statements([one.content for one in begun if is_users_own(one.record)])


def is_users_own(record: NewRecord | ExportedRecord) -> bool:
    latest = record if isinstance(record, NewRecord) else record.versions[-1]
    return can_state(record.kind, record.role, latest.metadata)


def add_statements(contents: list[Content]) -> None:
    texts = [(one.text, [(p.start, p.end) for p in one.passages]) for one in contents]
    for content, found in zip(contents, find_statements_in_each(texts), strict=True):
        content.statements = found


def tags_json(tags: list[str]) -> str:
    return to_json(list(dict.fromkeys(tags)))


def title_of(kind: str, metadata: dict[str, Any]) -> str:
    title = metadata.get("title") if kind in DOCUMENT_KINDS else None
    return title[-LONGEST_TITLE:] if isinstance(title, str) else ""


def analyze(text: str, said_on: date, title: str = "") -> Content:
    passages = cut_passages(text, split_passages(text), said_on, title)
    return Content(text, title, said_on, hashlib.sha256(text.encode()).digest(), passages)


def cut_passages(text: str, spans: list[Span], said_on: date, title: str) -> list[Passage]:
    """Each passage of a document can also be found by the words of its title."""
    passages = []
    title_terms, title_stems = (terms(title), stems(title)) if title else ([], [])
    for start, end in spans:
        waits.give_way()
        piece = text[start:end]
        found = _with(terms(piece), title_terms)
        stored = " ".join(found + _with(stems(piece), title_stems))
        passages.append(Passage(start, end, describe(piece, found, said_on), stored))
    return passages


def _with(found: list[str], more: list[str]) -> list[str]:
    return found + [term for term in dict.fromkeys(more) if term not in found]
