"""`Memory`'s methods that write, read, edit, revoke and move records."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

import apsw

from quoth.types import keywords
from quoth.types.errors import InvalidInput
from quoth.types.messages import SessionWindow, left_out_of
from quoth.types.records import (
    Edit,
    EntityPage,
    EntityQuery,
    History,
    HistoryQuery,
    Listing,
    NewRecord,
    Receipt,
    Record,
    RecordPage,
    SessionName,
    Stored,
    Summary,
    SummaryPeriod,
    Surroundings,
    Write,
)
from quoth.types.selections import Changed, Justified, Move, Rehearsable, Rollback, Selector

from .. import waits
from ..audit import store as audit
from ..base import WAIT_SECONDS, Methods
from ..db import access
from ..db.deadlines import deadline
from ..db.sql import Where, one_of, where
from ..embeddings import vectors
from ..facts import capture, review
from ..sessions import store as sessions
from ..settings import users
from . import edits, entities, lifecycle, reads, selections, versions, writes
from .drafts import Draft, Drafter, finish, title_of

Records = Iterable[NewRecord | Mapping[str, Any]]


class RecordMethods(Methods):
    def remember(self, /, text: str, **fields: Unpack[keywords.NewRecord]) -> Stored:
        """Store one record."""
        record = NewRecord.parse({"text": text, **fields})
        drafter = self._drafter()
        return self._store(drafter, [drafter.draft(record, "")], wait=False).records[0]

    def remember_many(self, /, records: Records, *, wait: bool = False) -> Receipt:
        """Store up to 1,000 records: all of them, or none."""
        write, drafter = Write.parse({"records": records, "wait": wait}), self._drafter()
        ready = [drafter.begin(record, f"records[{n}].") for n, record in enumerate(write.records)]
        finish(ready)
        return self._store(drafter, ready, wait=write.wait)

    def sync_session(
        self, session_id: str, /, messages: Iterable[Any], **options: Unpack[keywords.SessionWindow]
    ) -> Receipt:
        """Store a conversation, or any window of it. Turns that are there already are skipped."""
        SessionName.parse({"session_id": session_id})
        window = SessionWindow.parse({"messages": messages, **options})
        drafter = self._drafter()
        placed = sessions.draft_window(drafter, session_id, window)
        ready = [draft for _, draft in placed]
        receipt = self._store(drafter, ready, wait=window.wait, how=sessions.sync)
        outcomes = zip(placed, receipt.records, strict=True)
        stored = [replace(outcome, message=place) for (place, _), outcome in outcomes]
        return Receipt(stored, receipt.embedded, left_out_of(window.messages, when_stored=True))

    def _drafter(self) -> Drafter:
        return Drafter(self.actor, self.settings(), self._database)

    def _store(
        self,
        drafter: Drafter,
        ready: list[Draft],
        *,
        wait: bool,
        how: Callable[..., list[Stored]] = writes.store_all,
    ) -> Receipt:
        # A new version keeps its record's date, and any tags and title that were not sent again.
        with self._database.read() as db:
            revised = [edits.as_revised(db, self.actor, draft) for draft in ready]
        ready = [
            draft.analyzed_for(to.occurred_at.date(), title_of(to.kind, to.metadata))
            if to
            else draft
            for draft, to in zip(ready, revised, strict=True)
        ]

        def apply(db: apsw.Connection) -> list[Stored]:
            stored = how(db, self.actor, ready)
            writes.log_stored(db, self.actor, stored)
            capture.draw_from(db, [one.id for one in stored if not one.duplicate], drafter.settings)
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

    def get(self, record_id: str) -> Record:
        with self._database.read() as db:
            return reads.get(db, self.actor, record_id)

    def records(self, /, **options: Unpack[keywords.Listing]) -> RecordPage:
        """One page of records."""
        listing = Listing.parse(options)
        with self._database.query() as db:
            return reads.list_records(db, self.actor, listing)

    def conversation(self, record_id: str, *, turns: int = 3) -> list[Record]:
        """A record with the turns before and after it."""
        turns = Surroundings.parse({"turns": turns}).turns
        with self._database.read() as db:
            return reads.around(db, self.actor, reads.locate(db, self.actor, record_id), turns)

    def entities(self, /, **options: Unpack[keywords.EntityQuery]) -> EntityPage:
        """Users, sessions, agents, workspaces or scopes."""
        query = EntityQuery.parse(options)
        with self._database.query() as db:
            return entities.entities(db, self.actor, query)

    def derived(self, record_id: str) -> list[Record]:
        """The latest facts and the like that were drawn from a record, in any state."""
        with self._database.read() as db:
            return reads.derived(db, self.actor, reads.locate(db, self.actor, record_id))

    def summary(self, *, days: int = 30) -> Summary:
        days = SummaryPeriod.parse({"days": days}).days
        with self._database.query() as db:
            return entities.summarize(db, self.actor, days)

    def edit(self, record_id: str, /, **changes: Unpack[keywords.Edit]) -> Record:
        """Add a version with new `text`, `tags` or `metadata`, or change `expires_at`."""
        change = Edit.parse(changes)
        if not change.model_fields_set - {"version", "reason"}:
            raise InvalidInput("An edit needs text, tags, metadata or expires_at.")
        return self._edit(record_id, change, "record.edited")

    def roll_back(self, record_id: str, /, **options: Unpack[keywords.Rollback]) -> Record:
        """Add a version that repeats the earlier one `to_version`. None is ever taken away."""
        rollback = Rollback.parse(options)
        earlier = self.history(record_id, cursor=str(rollback.to_version + 1), limit=1).results[0]
        if earlier.version != rollback.to_version:
            raise InvalidInput(f"must be at most {earlier.version}", field="to_version")
        content = {"text": earlier.text, "tags": earlier.tags, "metadata": earlier.metadata}
        change = Edit.parse(content | {"version": rollback.version, "reason": rollback.reason})
        return self._edit(record_id, change, "record.rolled_back", to_version=earlier.version)

    def history(self, record_id: str, /, **options: Unpack[keywords.HistoryQuery]) -> History:
        """A record's versions, each with what changed in it."""
        query = HistoryQuery.parse(options)
        with self._database.read() as db:
            pk = reads.locate(db, self.actor, record_id)
            return versions.versions(db, pk, before=query.cursor, limit=query.limit)

    def _edit(self, record_id: str, change: Edit, action: str, **detail: Any) -> Record:
        with self._database.read() as db:
            record = reads.get(db, self.actor, record_id)
        settings = self.settings()
        change, content, redacted, cut_off = Drafter(self.actor, settings).revision(change, record)

        def apply(db: apsw.Connection) -> Record:
            existing = edits.for_change(db, self.actor, record_id)
            if fields := edits.edit(db, existing, change, content):
                what: dict[str, Any] = detail | {"fields": fields}
                if redacted:
                    what["redacted"] = redacted
                audit.log(
                    db, self.actor, action, records=[existing.pk], reason=change.reason, **what
                )
            if "text" in fields:
                review.after_new_text(db, self.actor, existing.pk)
                capture.draw_from(db, [existing.id], settings)
            return replace(reads.get(db, self.actor, record_id), cut_off=cut_off)

        return self._write(apply)

    def revoke(self, record_id: str, /, **why: Unpack[keywords.Justified]) -> Record:
        """Keep a record, and all that was derived from it, out of recall. It takes a `reason`."""
        return self._set_one(record_id, lifecycle.REVOCABLE, "revoked", Justified.parse(why))

    def restore(self, record_id: str, /, **why: Unpack[keywords.Justified]) -> Record:
        """Bring back a record that is revoked, abandoned, outdated or expired."""
        return self._set_one(record_id, lifecycle.RESTORABLE, "active", Justified.parse(why))

    def revoke_many(self, /, **selector: Unpack[keywords.Selector]) -> Changed:
        return self._set_many(Selector.parse(selector), lifecycle.REVOCABLE, "revoked")

    def restore_many(self, /, **selector: Unpack[keywords.Selector]) -> Changed:
        """Brings back revoked records. With `ids` or a `status`, it takes other states too."""
        parsed = Selector.parse(selector)
        return self._set_many(parsed, lifecycle.restorable_by(parsed), "active")

    def abandon(self, record_id: str, /, **why: Unpack[keywords.Rehearsable]) -> Changed:
        """Leave a message and the rest of its session behind, as when a reply is regenerated."""
        asked = Rehearsable.parse(why)

        def apply(db: apsw.Connection) -> Changed:
            branch = lifecycle.branch_from(db, edits.for_change(db, self.actor, record_id).pk)
            branch &= access.readable(self.actor) & access.writable(self.actor)
            if asked.dry_run:
                return selections.rehearsed(db, self.actor, selections.pks(db, branch))
            return self._set(db, branch, "abandoned", asked.reason, asked.expect)

        return self._write(apply)

    def move(self, /, **options: Unpack[keywords.Move]) -> Changed:
        """Give the selected records to `to_user_id`, or put them in `to_scope`."""
        move = Move.parse(options)
        if move.dry_run:
            with self._database.query() as db:
                own, derived = lifecycle.to_move(db, self.actor, move)
                counted = selections.rehearsed(db, self.actor, own)
            return replace(counted, changed=len(own + derived), derived=len(derived))

        def apply(db: apsw.Connection) -> Changed:
            with deadline(db):
                own, derived = lifecycle.to_move(db, self.actor, move)
            selections.require_expected(db, self.actor, own, move.expect)
            if records := sorted(own + derived):
                to_user = move.to_user_id and users.pseudonym_of(db, move.to_user_id)
                what: dict[str, Any] = {"to_pseudonym": to_user, "to_scope": move.to_scope}
                what["derived"] = len(derived)
                audit.log(
                    db, self.actor, "record.moved", records=records, reason=move.reason, **what
                )
                lifecycle.move(db, records, move)
            return Changed(len(records), derived=len(derived))

        return self._write(apply)

    def _set_one(self, record_id: str, eligible: Where, status: str, why: Justified) -> Record:
        def apply(db: apsw.Connection) -> Record:
            pk = edits.for_change(db, self.actor, record_id).pk
            self._set(db, where("r.pk = ?", pk) & eligible, status, why.reason)
            return reads.get(db, self.actor, record_id)

        return self._write(apply)

    def _set_many(self, selector: Selector, eligible: Where, status: str) -> Changed:
        matching = selections.selected(self.actor, selector) & eligible
        if selector.dry_run:
            with self._database.query() as db:
                return selections.rehearsed(db, self.actor, selections.pks(db, matching))
        return self._write(
            lambda db: self._set(db, matching, status, selector.reason, selector.expect)
        )

    def _set(
        self,
        db: apsw.Connection,
        matching: Where,
        status: str,
        reason: str,
        expected: str | None = None,
    ) -> Changed:
        with deadline(db):
            records = selections.pks(db, matching)
        selections.require_expected(db, self.actor, records, expected)
        if records:
            lifecycle.set_status(db, records, status)
            audit.log(db, self.actor, _ACTIONS[status], records=records, reason=reason)
        return Changed(len(records))


_ACTIONS = {
    "revoked": "record.revoked",
    "active": "record.restored",
    "abandoned": "record.abandoned",
}
