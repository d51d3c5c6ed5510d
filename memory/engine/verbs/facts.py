"""What is known of users now: their facts, how those stand, and a profile for a prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import apsw

from ..errors import Conflict
from ..fact_inputs import FactQuery, ProfileQuery, UserQuery, VerdictQuery
from ..inputs import DISTILLED_KINDS, Listing, Question
from ..recall import facts, slices
from ..recall.block import Block, Excerpt
from ..results import Citation, Fact, Record
from ..selectors import Justified
from ..store import access, audit, editing, fact_verdicts, reading, standing
from ..store.fact_verdicts import VerdictPage
from ..store.sql import Where, where
from ..text.tokens import count_tokens
from .base import Verbs

PROFILE_CANDIDATES = 500
NAMES_FROM = 2000  # The latest facts.
_ENTITIES = "json_each(v.metadata, '$.entities') e"
_ENTITY_NAME = "iif(e.type = 'object', e.value ->> '$.name', NULL)"


@dataclass(frozen=True, slots=True)
class FactPage:
    next: str | None
    results: list[Fact]


@dataclass(frozen=True, slots=True)
class Profile:
    facts: list[Fact]
    context: str
    token_count: int
    citations: list[Citation]
    complete: bool
    """False when the budget left some out."""


@dataclass(frozen=True, slots=True)
class Named:
    """A person or thing that facts name."""

    name: str
    type: str | None
    facts: int


class Facts(Verbs):
    def facts(self, /, **options: Any) -> FactPage:
        """Newest first. `FactQuery` lists the options."""
        query = FactQuery.parse(options)
        listing = Listing.parse(
            query.model_dump(include={"user_id", "unnamed", "kind", "q", "limit", "cursor"})
        )
        visible = access.readable(self.actor) & access.has_status("active")
        wanted = reading.listed(self.actor, listing) & where(f"r.kind IN {DISTILLED_KINDS}")
        if query.key is not None:
            wanted &= where("r.key = ?", query.key)
        if query.entity is not None:
            named = f"""SELECT 1 FROM versions v, {_ENTITIES}
                WHERE v.record = r.pk AND v.version = r.version
                    AND lower({_ENTITY_NAME}) = lower(?)"""
            wanted &= where(f"EXISTS ({named})", query.entity)
        if not query.history:
            wanted &= standing.is_current(visible)
        with self._database.query() as db:
            pks, following = reading.page_of(db, wanted, listing)
            gone = standing.displaced(db, visible, pks)
            found = facts.describe(db, _whole(db, pks), gone, at=datetime.now(UTC))
        return FactPage(following, found)

    def profile(self, /, **options: Any) -> Profile:
        """A user's current facts, within a budget: instructions first, then the newest."""
        query = ProfileQuery.parse(options)
        asked = Question.parse({"query": "profile", **query.model_dump(exclude_none=True)})
        permitted = access.permit_recall(self.actor, asked).of_user()
        with self._database.query() as db:
            valid, has_more = current_facts(db, permitted, query.as_of or datetime.now(UTC))
        block = Block(query.token_budget, name_users=False)
        kept = [fact for fact, passage in valid if block.add(Excerpt.of(passage))]
        context, citations = block.write()
        complete = len(kept) == len(valid) and not has_more
        return Profile(kept, context, count_tokens(context), citations, complete)

    def named(self, /, **options: Any) -> list[Named]:
        """The people and things that the latest facts name, the most often named first."""
        listing = Listing(**UserQuery.parse(options).model_dump(), kind="fact")
        seen = reading.listed(self.actor, listing) & where(f"r.kind IN {DISTILLED_KINDS}")
        sql = f"""
            SELECT min({_ENTITY_NAME}), CAST(min(e.value ->> '$.type') AS TEXT),
                count(DISTINCT r.pk)
            FROM (SELECT * FROM records r WHERE {seen.sql}
                ORDER BY occurred_at DESC LIMIT {NAMES_FROM}) r
            {reading.LATEST}, {_ENTITIES} WHERE typeof({_ENTITY_NAME}) = 'text'
            GROUP BY lower({_ENTITY_NAME}) ORDER BY 3 DESC, 1 LIMIT 100"""
        with self._database.query() as db:
            return [Named(*row) for row in db.execute(sql, seen.values)]

    def verdicts(self, /, **options: Any) -> VerdictPage:
        """What consolidation has judged."""
        query = VerdictQuery.parse(options)
        listing = Listing(**query.model_dump(include={"user_id"}), status="all")
        theirs = reading.listed(self.actor, listing, every_kind=True)
        with self._database.query() as db:
            return fact_verdicts.page(
                db, self.actor, theirs, skip=query.cursor or 0, limit=query.limit
            )

    def undo_verdict(self, record_id: str, /, **why: Any) -> Record:
        """Let a fact stand again. The same pair is not judged a second time."""
        reason = Justified.parse(why).reason

        def apply(db: apsw.Connection) -> Record:
            pk = editing.for_change(db, self.actor, record_id).pk
            if not fact_verdicts.undo(db, pk):
                raise Conflict("No verdict stands against this record.")
            audit.log(db, self.actor, "fact.verdict_undone", records=[pk], reason=reason)
            return reading.get(db, self.actor, record_id)

        return self._write(apply)


def current_facts(
    db: apsw.Connection, permitted: Where, at: datetime
) -> tuple[list[tuple[Fact, slices.Slice]], bool]:
    """Instructions first, then the newest, and whether there may be more than were read."""
    current = where("r.kind = 'fact'") & permitted & standing.is_current(permitted)
    sql = f"""SELECT pk FROM records r WHERE {current.sql}
        ORDER BY ifnull(r.key, '') LIKE '%.instruction%' DESC, r.occurred_at DESC, r.pk DESC
        LIMIT ?"""
    pks = [row[0] for row in db.execute(sql, (*current.values, PROFILE_CANDIDATES))]
    passages = _whole(db, pks)
    found = zip(facts.describe(db, passages, {}, at=at), passages, strict=True)
    return [pair for pair in found if pair[0].status == "current"], len(pks) == PROFILE_CANDIDATES


def _whole(db: apsw.Connection, pks: Sequence[int]) -> list[slices.Slice]:
    found = slices.read_records(db, Where(), pks)
    return [found[pk].whole() for pk in pks]
