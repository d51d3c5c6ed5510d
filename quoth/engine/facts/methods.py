"""`Memory`'s methods for facts, a user's profile, and the review queue."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Unpack

import apsw

from quoth.types import keywords
from quoth.types.errors import Conflict, InvalidInput
from quoth.types.facts import (
    FactPage,
    FactQuery,
    Named,
    Profile,
    ProfileQuery,
    Proposal,
    ProposalPage,
    ProposalQuery,
    Review,
    Reviews,
    UserQuery,
    VerdictPage,
    VerdictQuery,
)
from quoth.types.recall import Question
from quoth.types.records import DISTILLED_KINDS, Edit, Listing, Record
from quoth.types.selections import Changed, Justified, Selector

from ..audit import store as audit
from ..base import Methods
from ..db import access
from ..db.sql import Where, where
from ..recall import slices
from ..recall.context.block import Block
from ..records import edits, reads, selections
from ..records.drafts import Drafter
from ..text.tokens import count_tokens
from . import evidence, profile, review, successors, verdicts

NAMES_FROM = 2000  # The latest facts.
_ENTITIES = "json_each(v.metadata, '$.entities') e"
_ENTITY_NAME = "iif(e.type = 'object', e.value ->> '$.name', NULL)"


class FactMethods(Methods):
    def facts(self, /, **options: Unpack[keywords.FactQuery]) -> FactPage:
        """Newest first."""
        query = FactQuery.parse(options)
        paging = Listing(limit=query.limit, cursor=query.cursor)
        visible = _visible(self.actor)
        with self._database.query() as db:
            pks, following = reads.page_of(db, listed(self.actor, query), paging)
            gone = successors.displaced(db, visible, pks)
            whole = _whole(db, pks)
            later = profile.later_words(db, visible, [each.source for each in whole], {})
            found = evidence.describe(db, whole, gone, at=datetime.now(UTC), later=later)
        return FactPage(following, found)

    def profile(self, /, **options: Unpack[keywords.ProfileQuery]) -> Profile:
        """A user's current facts, within a budget: health first, then name and wishes."""
        query = ProfileQuery.parse(options)
        asked = Question.parse({"query": "profile", **query.model_dump(exclude_none=True)})
        permitted = access.permit_recall(self.actor, asked).of_user()
        block, at = Block(query.token_budget, name_users=False), query.as_of or datetime.now(UTC)
        with self._database.query() as db:
            places, has_more = profile.arrange(db, permitted)
            lines, has_all = profile.pack(db, permitted, places, block, at=at)
            shown = {line.fact.pk: line.fact for line in lines}
            later = {fact.pk: shown[pk] for fact, pk in lines if pk and pk in shown}
            kept = evidence.describe(
                db, [f.whole() for f in shown.values()], {}, at=at, later=later
            )
        context, citations = block.write()
        return Profile(kept, context, count_tokens(context), citations, has_all and not has_more)

    def named(self, /, **options: Unpack[keywords.UserQuery]) -> list[Named]:
        """The people and things that the latest facts name, the most often named first."""
        listing = Listing(**UserQuery.parse(options).model_dump(), kind="fact")
        seen = reads.listed(self.actor, listing) & where(f"r.kind IN {DISTILLED_KINDS}")
        sql = f"""
            SELECT min({_ENTITY_NAME}), CAST(min(e.value ->> '$.type') AS TEXT),
                count(DISTINCT r.pk)
            FROM (SELECT * FROM records r WHERE {seen.sql}
                ORDER BY occurred_at DESC LIMIT {NAMES_FROM}) r
            {reads.LATEST}, {_ENTITIES} WHERE typeof({_ENTITY_NAME}) = 'text'
            GROUP BY lower({_ENTITY_NAME}) ORDER BY 3 DESC, 1 LIMIT 100"""
        with self._database.query() as db:
            return [Named(*row) for row in db.execute(sql, seen.values)]

    def verdicts(self, /, **options: Unpack[keywords.VerdictQuery]) -> VerdictPage:
        """What consolidation has judged."""
        query = VerdictQuery.parse(options)
        listing = Listing(**query.model_dump(include={"user_id"}), status="all")
        theirs = reads.listed(self.actor, listing, every_kind=True)
        with self._database.query() as db:
            return verdicts.page(db, self.actor, theirs, skip=query.cursor or 0, limit=query.limit)

    def undo_verdict(self, record_id: str, /, **why: Unpack[keywords.Justified]) -> Record:
        """Let a fact stand again. The same pair is not judged a second time."""
        reason = Justified.parse(why).reason

        def apply(db: apsw.Connection) -> Record:
            pk = edits.for_change(db, self.actor, record_id).pk
            if not verdicts.undo(db, pk):
                raise Conflict("No verdict stands against this record.")
            audit.log(db, self.actor, "fact.verdict_undone", records=[pk], reason=reason)
            return reads.get(db, self.actor, record_id)

        return self._write(apply)

    def proposals(self, /, **options: Unpack[keywords.ProposalQuery]) -> ProposalPage:
        """Oldest first, each with its evidence."""
        query = ProposalQuery.parse(options)
        listing = Listing.parse({**query.model_dump(), "status": "all", "order": "oldest"})
        waiting = reads.listed(self.actor, listing, every_kind=True)
        waiting &= review.WAITING
        with self._database.query() as db:
            pks, following = reads.page_of(db, waiting, listing)
            read = slices.read_records(db, Where(), pks)
            cited = evidence.describe(
                db, [slices.Slice(read[pk], 0, 0) for pk in pks], {}, at=datetime.now(UTC)
            )
            sql = "SELECT proposer FROM proposals WHERE record = ?"
            found = [
                Proposal(record, db.execute(sql, (pk,)).get, fact.citations, fact.quotes)
                for pk, record, fact in zip(
                    pks, reads.fetch(db, self.actor, pks), cited, strict=True
                )
            ]
            return ProposalPage(reads.count(db, waiting), following, found)

    def review(self, record_id: str, /, **options: Unpack[keywords.Review]) -> Record:
        """Approve a proposal, perhaps with a new text, or reject it."""
        verdict = Review.parse(options)
        if not verdict.approve and (changes := verdict.model_fields_set & {"text", "tags"}):
            raise InvalidInput("is only for an approval", field=max(changes))
        reviewer = review.reviewer_of(self.actor, verdict.reviewer)
        with self._database.read() as db:
            record = reads.get(db, self.actor, record_id)
        asked = Edit.parse(verdict.model_dump(include={"text", "tags", "version"}))
        revision = Drafter(self.actor, self.settings()).revision(asked, record)

        def apply(db: apsw.Connection) -> Record:
            existing = edits.for_change(db, self.actor, record_id)
            review.decide(db, self.actor, existing.pk, reviewer, approve=verdict.approve)
            fields = edits.edit(db, existing, revision.change, revision.content)
            detail: dict[str, Any] = {"reviewer": reviewer, "fields": fields}
            action = review.ACTIONS[verdict.approve]
            audit.log(
                db, self.actor, action, records=[existing.pk], reason=verdict.reason, **detail
            )
            return replace(reads.get(db, self.actor, record_id), cut_off=revision.cut_off)

        return self._write(apply)

    def review_many(self, /, **options: Unpack[keywords.Reviews]) -> Changed:
        """Approve or reject the selected proposals. An approval passes over the reviewer's own."""
        asked = Reviews.parse(options)
        reviewer = review.reviewer_of(self.actor, asked.reviewer)
        whose = asked.model_dump(include={"ids", "user_id", "all_users"}, exclude_none=True)
        waiting = selections.selected(self.actor, Selector(**whose, reason="Review"))
        waiting &= review.WAITING
        if asked.approve:
            waiting &= review.proposed_by_others(self.actor, reviewer)
        if asked.dry_run:
            with self._database.query() as db:
                return selections.rehearsed(db, self.actor, selections.pks(db, waiting))

        def apply(db: apsw.Connection) -> Changed:
            records = selections.pks(db, waiting)
            selections.require_expected(db, self.actor, records, asked.expect)
            for pk in records:
                review.decide(db, self.actor, pk, reviewer, approve=asked.approve)
            if records:
                action, why = review.ACTIONS[asked.approve], asked.reason
                audit.log(db, self.actor, action, records=records, reason=why, reviewer=reviewer)
            return Changed(len(records))

        return self._write(apply)


def listed(actor: access.Actor, query: FactQuery) -> Where:
    listing = Listing.parse(query.model_dump(include={"user_id", "unnamed", "kind", "q"}))
    wanted = reads.listed(actor, listing) & where(f"r.kind IN {DISTILLED_KINDS}")
    if query.key is not None:
        wanted &= where("r.key = ?", query.key)
    if query.entity is not None:
        named = f"""SELECT 1 FROM versions v, {_ENTITIES}
            WHERE v.record = r.pk AND v.version = r.version AND lower({_ENTITY_NAME}) = lower(?)"""
        wanted &= where(f"EXISTS ({named})", query.entity)
    return wanted if query.history else wanted & successors.is_current(_visible(actor))


def _visible(actor: access.Actor) -> Where:
    return access.readable(actor) & access.has_status("active")


def _whole(db: apsw.Connection, pks: Sequence[int]) -> list[slices.Slice]:
    found = slices.read_records(db, Where(), pks)
    return [found[pk].whole() for pk in pks]
