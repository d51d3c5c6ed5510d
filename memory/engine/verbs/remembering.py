"""Store records."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import apsw

from .. import waits
from ..inputs import NewRecord, SessionName, SessionWindow, Write
from ..results import Receipt, Stored
from ..store import capture, editing, sessions, vectors, writing
from ..store.drafts import Draft, Drafter, title_of
from ..store.sql import one_of
from .base import WAIT_SECONDS, Verbs

Records = Iterable[NewRecord | Mapping[str, Any]]


class Remembering(Verbs):
    def remember(self, /, text: str, **fields: Any) -> Stored:
        """Store one record. `NewRecord` lists the fields."""
        record = NewRecord.parse({"text": text, **fields})
        drafter = self._drafter()
        return self._store(drafter, [drafter.draft(record, "")], wait=False).records[0]

    def remember_many(self, /, records: Records, *, wait: bool = False) -> Receipt:
        """Store up to 1,000 records: all of them, or none."""
        write, drafter = Write.parse({"records": records, "wait": wait}), self._drafter()
        ready = [drafter.draft(record, f"records[{n}].") for n, record in enumerate(write.records)]
        return self._store(drafter, ready, wait=write.wait)

    def sync_session(self, session_id: str, /, messages: Records, **options: Any) -> Receipt:
        """Store a conversation, or any window of it. Turns that are there already are skipped."""
        SessionName.parse({"session_id": session_id})
        window = SessionWindow.parse({"messages": messages, **options})
        drafter = self._drafter()
        ready = sessions.draft_window(drafter, session_id, window)
        return self._store(drafter, ready, wait=window.wait, how=sessions.sync)

    def _drafter(self) -> Drafter:
        return Drafter(self.actor, self.settings(), self._database)

    def _store(
        self,
        drafter: Drafter,
        ready: list[Draft],
        *,
        wait: bool,
        how: Callable[..., list[Stored]] = writing.store_all,
    ) -> Receipt:
        # A new version keeps its record's date, and any tags and title that were not sent again.
        with self._database.read() as db:
            revised = [editing.as_revised(db, self.actor, draft) for draft in ready]
        ready = [
            draft.analyzed_for(to.occurred_at.date(), title_of(to.kind, to.metadata))
            if to
            else draft
            for draft, to in zip(ready, revised, strict=True)
        ]
        with_findings = [
            n
            for n, draft in enumerate(ready)
            if capture.has_findings(revised[n] or draft.record, drafter.settings)
        ]

        def apply(db: apsw.Connection) -> list[Stored]:
            stored = how(db, self.actor, ready)
            writing.log_stored(db, self.actor, stored)
            if new := [stored[n].id for n in with_findings if not stored[n].duplicate]:
                capture.draw_from(db, new, drafter.settings)
            return [
                replace(outcome, redacted=draft.redacted, cut_off=draft.cut_off)
                if draft.redacted
                else outcome
                for outcome, draft in zip(stored, ready, strict=True)
            ]

        stored = self._write(apply)
        return Receipt(stored, embedded=self._is_embedded(stored, wait=wait))

    def _is_embedded(self, stored: list[Stored], *, wait: bool) -> bool:
        records = one_of("r.id", [record.id for record in stored if not record.suppressed])
        is_embedded = False

        def is_settled() -> bool:
            nonlocal is_embedded
            with self._database.read() as db:
                model = next(iter(vectors.models(db)), None)
                passages, embedded = vectors.progress(db, model, records)
            is_embedded = passages == embedded
            coming = wait and self._has_worker and model and self._embedding.is_coming(model)
            return is_embedded or not coming

        waits.until(is_settled, WAIT_SECONDS)
        return is_embedded
