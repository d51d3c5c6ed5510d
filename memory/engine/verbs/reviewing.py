"""The queue of records that wait for a person's approval."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import apsw

from ..errors import InvalidInput
from ..fact_inputs import ProposalQuery, Review
from ..inputs import Edit, Listing
from ..recall import facts, slices
from ..results import Citation, Record
from ..store import audit, editing, reading, review
from ..store.drafts import Drafter
from ..store.sql import Where, where
from .base import Verbs


@dataclass(frozen=True, slots=True)
class Proposal:
    record: Record
    proposer: str | None
    citations: list[Citation]
    quotes: list[str]
    """The words at each citation."""


@dataclass(frozen=True, slots=True)
class ProposalPage:
    count: int
    next: str | None
    results: list[Proposal]


class Reviewing(Verbs):
    def proposals(self, /, **options: Any) -> ProposalPage:
        """Oldest first, each with its evidence."""
        query = ProposalQuery.parse(options)
        listing = Listing.parse({**query.model_dump(), "status": "all", "order": "oldest"})
        waiting = reading.listed(self.actor, listing, every_kind=True)
        waiting &= where(f"r.status = '{review.PROPOSED}'")
        with self._database.query() as db:
            pks, following = reading.page_of(db, waiting, listing)
            read = slices.read_records(db, Where(), pks)
            evidence = facts.describe(
                db, [slices.Slice(read[pk], 0, 0) for pk in pks], {}, at=datetime.now(UTC)
            )
            sql = "SELECT proposer FROM proposals WHERE record = ?"
            found = [
                Proposal(record, db.execute(sql, (pk,)).get, fact.citations, fact.quotes)
                for pk, record, fact in zip(
                    pks, reading.fetch(db, self.actor, pks), evidence, strict=True
                )
            ]
            return ProposalPage(reading.count(db, waiting), following, found)

    def review(self, record_id: str, /, **options: Any) -> Record:
        """Approve a proposal, perhaps with a new text, or reject it. `Review` lists the options."""
        verdict = Review.parse(options)
        if not verdict.approve and (changes := verdict.model_fields_set & {"text", "tags"}):
            raise InvalidInput("is only for an approval", field=max(changes))
        reviewer = self.actor.name if self.actor.is_person else verdict.reviewer
        if reviewer is None:
            raise InvalidInput("is required: name the person who decided", field="reviewer")
        with self._database.read() as db:
            record = reading.get(db, self.actor, record_id)
        asked = Edit.parse(verdict.model_dump(include={"text", "tags", "version"}))
        change, content, _ = Drafter(self.actor, self.settings()).revision(asked, record)

        def apply(db: apsw.Connection) -> Record:
            existing = editing.for_change(db, self.actor, record_id)
            review.decide(db, self.actor, existing.pk, reviewer, approve=verdict.approve)
            fields = editing.edit(db, existing, change, content)
            detail: dict[str, Any] = {"reviewer": reviewer, "fields": fields}
            action = "record.approved" if verdict.approve else "record.rejected"
            audit.log(
                db, self.actor, action, records=[existing.pk], reason=verdict.reason, **detail
            )
            return reading.get(db, self.actor, record_id)

        return self._write(apply)
