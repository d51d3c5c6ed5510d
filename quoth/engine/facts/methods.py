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

from ..assessments import store as assessments
from ..audit import store as audit
from ..base import Methods
from ..db import access
from ..db.sql import Where, if_given, where
from ..recall import slices
from ..recall.context.block import Block
from ..records import edits, reads, selections
from ..records.drafts import Drafter
from ..settings import store as settings
from ..text.tokens import count_tokens
from . import capture, evidence, profile, review, successors, verdicts

NAMES_FROM = 2000  # The latest facts.
MOST_DISPUTES = 20
_ENTITIES = "json_each(v.metadata, '$.entities') e"
_ENTITY_NAME = "iif(e.type = 'object', e.value ->> '$.name', NULL)"


class FactMethods(Methods):
    def facts(self, /, **options: Unpack[keywords.FactQuery]) -> FactPage:
        """Newest first."""
        query = FactQuery.parse(options)
        paging = Listing(limit=query.limit, cursor=query.cursor)
        visible, reader = _visible(self.actor), access.acting_user(self.actor, query.user_id)
        with self._database.query() as db:
            pks, following = reads.page_of(db, listed(self.actor, query), paging)
            gone = successors.displaced(db, visible, pks)
            whole = _whole(db, pks)
            later = profile.later_words(db, visible, [each.source for each in whole], {})
            found = evidence.describe(
                db, whole, gone, at=datetime.now(UTC), reader=reader, later=later
            )
        return FactPage(following, found)

    def profile(self, /, **options: Unpack[keywords.ProfileQuery]) -> Profile:
        """A user's current facts, within a budget: health first, then name and wishes."""
        query = ProfileQuery.parse(options)
        asked = Question.parse({"query": "profile", **query.model_dump(exclude_none=True)})
        permit = access.permit_recall(self.actor, asked)
        permitted, at = permit.of_user(), query.as_of or datetime.now(UTC)
        block = Block(query.token_budget, name_users=False, reader=permit.user_id)
        with self._database.query() as db:
            places, has_more = profile.arrange(db, permitted)
            lines, has_all = profile.pack(db, permitted, places, block, at=at)
            shown = {line.fact.pk: line.fact for line in lines}
            later = {fact.pk: shown[pk] for fact, pk in lines if pk and pk in shown}
            kept = evidence.describe(
                db,
                [f.whole() for f in shown.values()],
                {},
                at=at,
                reader=permit.user_id,
                later=later,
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
        """The records that are proposed or disputed, oldest first, each with its evidence."""
        query = ProposalQuery.parse(options)
        listing = Listing.parse(
            {**query.model_dump(exclude={"record_id"}), "status": "all", "order": "oldest"}
        )
        reader = access.acting_user(self.actor, query.user_id)
        waiting = reads.listed(self.actor, listing, every_kind=True) & review.waiting(reader)
        waiting &= if_given({"r.id = ?": query.record_id})
        disputed = assessments.disputed(reader)
        with self._database.query() as db:
            pks, following = reads.page_of(db, waiting, listing)
            read = slices.read_records(db, Where(), pks)
            cited = evidence.describe(
                db,
                [slices.Slice(read[pk], 0, 0) for pk in pks],
                {},
                at=datetime.now(UTC),
                reader=reader,
            )
            sql, found = "SELECT proposer FROM proposals WHERE record = ?", []
            required = settings.load(db).approvals_required
            for pk, record, fact in zip(pks, reads.fetch(db, self.actor, pks), cited, strict=True):
                given = review.approvals(db, self.actor, pk)
                found.append(
                    Proposal(
                        record=record,
                        proposer=db.execute(sql, (pk,)).get,
                        citations=fact.citations,
                        quotes=fact.quotes,
                        approvals=given,
                        approvals_needed=max(1, required - len(given)),
                        disputes=assessments.open_disputes(db, pk, reader, MOST_DISPUTES),
                    )
                )
            in_dispute = waiting & where(f"r.pk IN ({disputed.sql})", *disputed.values)
            return ProposalPage(
                reads.count(db, waiting), following, found, reads.count(db, in_dispute)
            )

    def review(self, record_id: str, /, **options: Unpack[keywords.Review]) -> Record:
        """Approve a proposed or disputed record, perhaps with a new text, or reject it.

        It stays in the queue until it has all the approvals that the project requires.
        """
        verdict = Review.parse(options)
        if not verdict.approve and (changes := verdict.model_fields_set & {"text", "tags"}):
            raise InvalidInput("is only for an approval", field=max(changes))
        reviewer = review.reviewer_of(self.actor, verdict.reviewer)
        with self._database.read() as db:
            record = reads.get(db, self.actor, record_id)
        asked = Edit.parse(verdict.model_dump(include={"text", "tags", "version"}))
        rules = self.settings()
        revision = Drafter(self.actor, rules).revision(asked, record)

        def apply(db: apsw.Connection) -> Record:
            existing = edits.for_change(db, self.actor, record_id)
            pk, approve = existing.pk, verdict.approve
            review.require_waiting(db, self.actor, pk, reviewer, approve=approve)
            was_in_force = not selections.pks(db, where("r.pk = ?", pk) & review.IS_PROPOSAL)
            fields = edits.edit(db, existing, revision.change, revision.content)
            if approve:
                review.require_uncounted(db, self.actor, pk)
            is_corrected = "text" in fields and was_in_force
            if is_corrected and settings.load(db).approvals_required > 1:
                review.after_new_text(db, self.actor, pk)
            action = review.decide(db, self.actor, pk, reviewer, approve=approve)
            if is_corrected:
                capture.draw_from(db, [existing.id], rules)
            detail: dict[str, Any] = {"reviewer": reviewer, "fields": fields}
            audit.log(
                db, self.actor, action, records=[existing.pk], reason=verdict.reason, **detail
            )
            return replace(reads.get(db, self.actor, record_id), cut_off=revision.cut_off)

        return self._write(apply)

    def review_many(self, /, **options: Unpack[keywords.Reviews]) -> Changed:
        """Approve or reject the selected proposals.

        An approval passes over those that the reviewer proposed or has approved, and disputed ones.
        """
        asked = Reviews.parse(options)
        reviewer = review.reviewer_of(self.actor, asked.reviewer)
        whose = asked.model_dump(include={"ids", "user_id", "all_users"}, exclude_none=True)
        waiting = selections.selected(self.actor, Selector(**whose, reason="Review"))
        waiting &= review.IS_PROPOSAL
        if asked.approve:
            waiting &= review.open_to(self.actor, reviewer, self.settings().approvals_required)
        if asked.dry_run:
            with self._database.query() as db:
                return selections.rehearsed(db, self.actor, selections.pks(db, waiting))

        def apply(db: apsw.Connection) -> Changed:
            records = selections.pks(db, waiting)
            selections.require_expected(db, self.actor, records, asked.expect)
            done: dict[str, list[int]] = {}
            for pk in records:
                action = review.decide(db, self.actor, pk, reviewer, approve=asked.approve)
                done.setdefault(action, []).append(pk)
            for action, some in done.items():
                audit.log(
                    db, self.actor, action, records=some, reason=asked.reason, reviewer=reviewer
                )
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
