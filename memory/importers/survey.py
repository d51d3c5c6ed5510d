"""Read a whole upload once, to say what it holds before any of it is stored."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from quoth.engine.imports.items import ExportedItem, Item, Said
from quoth.engine.imports.uploads import Marks, mark_of
from quoth.types.errors import InvalidInput
from quoth.types.imports import (
    DateOrder,
    Doubt,
    ImportChoices,
    Preview,
    Sample,
    Skip,
)
from quoth.types.records import THIRD_PARTY

from .base import Recent
from .history import UploadedHistory

SAMPLES, USERS, NOTES, REASONS = 5, 1000, 12, 50
OPENING = 10  # The records by which a file is known again, even after it has grown.


class UploadSurvey:
    def __init__(self, upload: Path, name: str | None, choices: ImportChoices) -> None:
        self.orders: dict[int, DateOrder] = {}
        self._upload, self._name, self._choices = upload, name, choices
        self._begin()

    def steps(self) -> Iterator[None]:
        """Yields after each item. It reads again if a date order, group or owner shows late."""
        groups, owners = set[int](), set[str]()
        for is_first in (True, False):
            history = UploadedHistory(
                self._upload, self._name, self._choices, self.orders, groups, owners
            )
            history.notes.update(dict.fromkeys(self.preview.notes))
            self._begin()
            for item in history:
                self._add(item)
                yield
            self.preview.notes = list(history.notes)[:NOTES]
            groups, owners = history.cast.groups, history.cast.owners
            is_among_people = all(found.has_people for found in history.formats)
            was_miscast = history.cast.has_group and not is_among_people
            if not (is_first and (history.orders or was_miscast or history.cast.has_late_owner)):
                break
            self.orders = history.orders
        self._finish(history)

    def _begin(self) -> None:
        self.preview, self.marks = Preview(), Marks()
        self._users: set[str] = set()
        self._sessions, self._undated = Recent(), 0
        self._first_skip: Skip | None = None

    def _add(self, item: Item) -> None:
        preview = self.preview
        preview.items += 1
        if isinstance(item, Skip):
            preview.skipped += 1
            self._first_skip = self._first_skip or item
            if item.reason in preview.reasons or len(preview.reasons) < REASONS:
                preview.reasons[item.reason] = preview.reasons.get(item.reason, 0) + 1
            return
        if isinstance(item, ExportedItem) and item.again:
            return
        if isinstance(item, Said):
            fields, is_aside = item.fields, bool(item.abandoned)
        else:
            fields = vars(item.record) | {"text": item.record.versions[-1].text}
            is_aside = item.record.status == "abandoned"
        preview.records += 1
        preview.abandoned += is_aside
        user, session, at = map(fields.get, ("user_id", "session_id", "occurred_at"))
        self.marks.add(mark_of(session, fields.get("external_id")))
        if user:
            self.marks.add(user)
            if len(self._users) < USERS:
                self._users.add(user)
        if session:
            preview.conversations += not self._sessions.count(f"{user} {session}")
        if at:
            preview.first_at = min(at, preview.first_at or at)
            preview.last_at = max(at, preview.last_at or at)
        self._undated += not at
        self._note_words(fields, is_aside)

    def _note_words(self, fields: dict[str, Any], is_aside: bool) -> None:
        preview, text, at = self.preview, fields["text"], fields.get("occurred_at")
        role, speaker = fields.get("role", "user"), fields.get("speaker")
        if fields.get("metadata", {}).get(THIRD_PARTY) is True:
            role = "other"
        preview.characters += 0 if is_aside else len(text)
        if preview.records <= OPENING:
            preview.opening = zlib.crc32(text.encode(errors="replace"), preview.opening or 0)
        if len(preview.samples) < SAMPLES and not is_aside:
            preview.samples.append(Sample(text[:20_000], role, speaker, at))

    def _finish(self, history: UploadedHistory) -> None:
        preview = self.preview
        preview.formats = [found.name for found in history.formats]
        preview.users, preview.date_question = len(self._users), history.question
        preview.table = table = history.table
        preview.roles, preview.groups = history.cast.sides, sorted(history.cast.groups)
        preview.doubts, preview.has_local_times = list(_doubts(history)), history.has_local_times
        if "other" in preview.roles.values() and "user" not in preview.roles.values():
            preview.notes.append("Nobody is taken for the user, so it adds nothing to a profile.")
        may_be_mischosen = table and (table.is_guessed or self._choices.columns)
        if not preview.records and (skip := self._first_skip) and not may_be_mischosen:
            raise InvalidInput(
                f"It was read as: {preview.formats[0]}. But nothing in it can be stored, and "
                f"{preview.skipped:,} would be skipped. The first is {skip.place}: {skip.reason}"
            )
        if self._undated:
            count = f"{self._undated:,}"
            preview.notes.append(f"Records with no date get the time of the import: {count}.")
        if preview.date_question:  # Its dates are not known until that is answered.
            preview.first_at = preview.last_at = None
            preview.samples = [replace(sample, occurred_at=None) for sample in preview.samples]
        if self._choices.user_id:
            self.marks.add(self._choices.user_id)


def _doubts(history: UploadedHistory) -> Iterator[Doubt]:
    if history.table and history.table.is_guessed:
        reason = "No heading names the text, so the column with the most words is taken for it."
        yield Doubt(reason, "columns", "text", history.table.used["text"])
    if history.doubt:
        yield history.doubt
    for word, reason in history.cast.unknown.items():
        yield Doubt(reason, "roles", word, "other")
