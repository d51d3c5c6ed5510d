"""Decisions that are anchored to code: make, confirm, supersede, retire and find them."""

from typing import Any, Unpack
from uuid import uuid4

import apsw

from quoth.types import keywords
from quoth.types.decisions import (
    Confirmation,
    Decided,
    Decision,
    DecisionCounts,
    DecisionPage,
    DecisionQuery,
    DecisionRule,
    Lookup,
    NewAnchor,
    NewDecision,
    Survey,
    Surveyed,
)
from quoth.types.errors import Conflict, Forbidden, InvalidInput
from quoth.types.records import SUPERSEDES, Listing, NewRecord
from quoth.types.selections import Justified
from quoth.types.settings import Settings

from ..audit import store as audit
from ..db import access
from ..db.sql import where
from ..facts import review
from ..records import lifecycle, reads, selections, writes
from ..records.drafts import Draft, Drafter
from ..redaction import redactor
from . import store as decisions
from .guard import GuardMethods


class DecisionMethods(GuardMethods):
    def decide(self, /, **fields: Unpack[keywords.NewDecision]) -> Decided:
        """Saying the same again confirms it at the new hash."""
        new, settings = NewDecision.parse(fields), self.settings()
        _require_storable(new.rules, settings)
        draft = Drafter(self.actor, settings, self._database).draft(self._as_record(new), "")

        def apply(db: apsw.Connection) -> Decided:
            if (pk := self._repeated(db, new, draft)) is not None:
                return Decided(self._confirm(db, pk, new.anchor, None), True, draft.redacted)
            old = self._in_force(db, new.supersedes) if new.supersedes else None
            pk = reads.locate(db, self.actor, writes.store(db, self.actor, draft).id)
            decisions.attach(db, pk, new.anchor, new.rules)
            audit.log(db, self.actor, "record.added", records=[pk])
            made = self._one(db, pk)
            if old is not None:
                if self._one(db, old).shared and not made.shared:
                    raise InvalidInput("must be true, to supersede a shared one", field="shared")
                if made.status == "active":
                    review.supersede(db, self.actor, pk)
            return Decided(made, False, draft.redacted)

        return self._write(apply)

    def confirm_decision(
        self, decision_id: str, /, **fields: Unpack[keywords.Confirmation]
    ) -> Decision:
        """Say that it still holds for the code as it is now. It takes an `anchor`."""
        asked = Confirmation.parse(fields)
        return self._write(
            lambda db: self._confirm(
                db, self._in_force(db, decision_id), asked.anchor, asked.reason
            )
        )

    def retire_decision(self, decision_id: str, /, **why: Unpack[keywords.Justified]) -> Decision:
        """It takes a `reason`. Restoring its record puts it back in force."""
        reason = Justified.parse(why).reason

        def apply(db: apsw.Connection) -> Decision:
            pk = self._in_force(db, decision_id)
            lifecycle.set_status(db, [pk], "revoked")
            audit.log(db, self.actor, "record.revoked", records=[pk], reason=reason)
            return self._one(db, pk)

        return self._write(apply)

    def decision(self, decision_id: str) -> Decision:
        with self._database.read() as db:
            return self._one(db, decisions.locate(db, self.actor, decision_id))

    def decisions(self, /, **options: Unpack[keywords.DecisionQuery]) -> DecisionPage:
        """Newest first."""
        query = DecisionQuery.parse(options)
        matching = decisions.listed(self.actor, query)
        with self._database.query() as db:
            paging = Listing(limit=query.limit, cursor=query.cursor)
            pks, following = reads.page_of(db, matching, paging)
            found = decisions.fetch(db, self.actor, pks)
            return DecisionPage(reads.count(db, matching), following, found)

    def decision_counts(self, /, **options: Unpack[keywords.DecisionQuery]) -> DecisionCounts:
        matching = decisions.listed(self.actor, DecisionQuery.parse(options))
        with self._database.query() as db:
            return decisions.counts(db, matching)

    def governing_decisions(self, /, **options: Unpack[keywords.Lookup]) -> DecisionPage:
        """All that bind the actor in one repository, in one page."""
        asked = Lookup.parse(options)
        wanted = decisions.governing(self.actor, asked.workspaces)
        wanted &= decisions.in_status("all" if asked.history else "active")
        with self._database.read() as db:
            found = decisions.fetch(db, self.actor, selections.pks(db, wanted))
        return DecisionPage(len(found), None, found)

    def report_freshness(self, /, **fields: Unpack[keywords.Survey]) -> Surveyed:
        """Decisions that the actor may not change are passed over."""
        survey = Survey.parse(fields)
        allowed = decisions.visible(self.actor) & access.writable(self.actor)

        def apply(db: apsw.Connection) -> Surveyed:
            updated = 0
            for seen in survey.sightings:
                for pk in selections.pks(db, where("r.id = ?", seen.decision_id) & allowed):
                    before = self._one(db, pk)
                    updated += decisions.note(db, pk, survey, seen)
                    after = self._one(db, pk)
                    if (before.freshness, before.anchor.path) != (
                        after.freshness,
                        after.anchor.path,
                    ):
                        news: Any = {"freshness": after.freshness, "commit": survey.commit}
                        audit.log(db, self.actor, "decision.checked", records=[pk], **news)
            return Surveyed(updated)

        return self._write(apply)

    def _one(self, db: apsw.Connection, pk: int) -> Decision:
        return decisions.fetch(db, self.actor, [pk])[0]

    def _in_force(self, db: apsw.Connection, decision_id: str) -> int:
        """Fetch a decision, and check that the actor may change it."""
        decision = self._one(db, pk := decisions.locate(db, self.actor, decision_id))
        if decision.shared and self.actor.user_id is not None:
            raise Forbidden("A key that is bound to a user cannot change the team's decisions.")
        if decision.status != "active":
            raise Conflict(f"The decision is {decision.status} already.")
        return pk

    def _confirm(
        self, db: apsw.Connection, pk: int, anchor: NewAnchor, reason: str | None
    ) -> Decision:
        was = self._one(db, pk).anchor
        if (was.path, was.symbol, was.hash) != (anchor.path, anchor.symbol, anchor.hash):
            decisions.move_anchor(db, pk, anchor)
            action = "decision.confirmed"
            audit.log(db, self.actor, action, records=[pk], reason=reason, hash=anchor.hash)
        return self._one(db, pk)

    def _as_record(self, new: NewDecision) -> NewRecord:
        replaces = [{"type": SUPERSEDES, "record_id": new.supersedes}]
        return NewRecord.parse(
            {
                "kind": "decision",
                "text": new.text,
                "metadata": {"rationale": new.rationale} if new.rationale else {},
                "workspace": new.workspace,
                "scope": new.scope,
                "shared": self.actor.user_id is None if new.shared is None else new.shared,
                "speaker": new.author,
                "links": replaces if new.supersedes else [],
                # Or the same words about other code would be taken for a repeat.
                "external_id": f"decision:{uuid4()}",
            }
        )

    def _repeated(self, db: apsw.Connection, new: NewDecision, draft: Draft) -> int | None:
        record = draft.record
        alike = decisions.governing(self.actor, [new.workspace]) & decisions.in_status("active")
        sql = "r.pk IN (SELECT record FROM versions WHERE content_hash = ?)"
        said = (record.text, record.metadata.get("rationale"), record.shared, record.scope)
        for pk in selections.pks(db, alike & where(sql, draft.content.digest)):
            old = self._one(db, pk)
            if (
                (old.text, old.rationale, old.shared, old.scope) == said
                and (old.anchor.path, old.anchor.symbol) == (new.anchor.path, new.anchor.symbol)
                and _as_set(old.rules) == _as_set(new.rules)
                and new.supersedes in (None, old.supersedes)
            ):
                return pk
        return None


def _as_set(rules: list[DecisionRule]) -> set[tuple[str, ...]]:
    return {(rule.kind, rule.phrase, *rule.paths) for rule in rules}


def _require_storable(rules: list[DecisionRule], settings: Settings) -> None:
    """A redacted phrase would match nothing, and the rule would pass everything in silence."""
    for number, rule in enumerate(rules):
        for text in (rule.phrase, *rule.paths):
            _, kinds = redactor.clean(settings, text)
            if kinds:
                message = f"holds what this project does not store ({', '.join(sorted(kinds))})"
                raise InvalidInput(message, field=f"rules[{number}]")
