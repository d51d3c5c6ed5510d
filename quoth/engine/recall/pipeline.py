"""One recall, from end to end: permit, index, rank, read back, pack."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple, TypeVar

from quoth.types.common import clock
from quoth.types.messages import left_out_of
from quoth.types.recall import Coverage, EmptyReason, Fact, Hit, Question, Recall

from ..assessments.store import disputes_for
from ..db.access import Actor, permit_recall
from ..db.connection import Database
from ..db.filters import mentions_field
from ..embeddings.cross_encoder import Reranker, reranker
from ..embeddings.embedders import Embedder, can_read
from ..embeddings.embedding_jobs import Embedding, query_vector
from ..facts import profile, successors
from ..text.tokens import count_tokens
from .context import packer
from .context.block import Block
from .coverage import Surveyor
from .distilled import Distilled, lifted
from .exclusions import AlreadySent, already_sent
from .index.arrays import Ints, Mask, places_of
from .index.manager import Index, Reach
from .index.view import View
from .learned import learned_for
from .next_turn.asks import Ask
from .next_turn.plain import plain_question
from .query import Query, read_query
from .ranking import repeats
from .ranking.candidates import Candidates
from .ranking.gist import Gist
from .ranking.ranker import Learned, rank
from .ranking.shortlist import RERANKED, Shortlist
from .slices import Slice, read_passages

MOST_FACTS = 10
PROFILE_SHARE = 0.3  # Of the budget.

T = TypeVar("T")
Signals = Callable[[], list[dict[str, float]]]
"""Those of each hit. They are worked out only if they are wanted."""


class Answer(NamedTuple):
    """A recall, and what a run keeps of it whether or not the caller asked to have it explained."""

    recall: Recall
    question: Question
    """The plain one that was answered."""
    ask: Ask
    signals: Signals
    timings: dict[str, float]
    candidates: Candidates | None


class Recaller:
    def __init__(self, database: Database, index: Index, embedding: Embedding) -> None:
        self._database = database
        self._index = index
        self._embedding = embedding
        self._surveyor = Surveyor(database, index)

    def recall(self, actor: Actor, question: Question) -> Recall:
        return self.answer(actor, question).recall

    def answer(self, actor: Actor, given: Question, trying: Learned | None = None) -> Answer:
        """`trying` stands in for the weights that are in use, and for the user's votes."""
        watch = _Stopwatch()
        permit = permit_recall(actor, given)
        question, ask = plain_question(self._database, permit, given)
        reach = self._index.reach(permit)
        query = read_query(question, reach.timezone)
        judge = reranker(wait=self._embedding.waits) if question.rerank else None
        model, embedder = self._embedding.serving(reach.models) or (None, None)
        # While a model loads, its index serves. One without vectors would have to be built.
        indexed = model or (reach.models[0] if reach.models and self._embedding.enabled else None)
        view, whole = self._index.view(reach, indexed.pk if indexed else None, query.spellings)
        embedder = embedder if embedder and can_read(embedder, question.query) else None
        run = _Run(self._database, question, query, reach, view, whole, watch)
        watch.lap("index")
        run.begin()
        if view.size and question.query and (shortlist := run.shortlist(embedder, judge, trying)):
            run.answer(shortlist)
        context, citations = run.block.write()
        watch.lap("pack")
        found, had_records = (
            bool(run.hits or run.facts or run.profile),
            bool(view.size) or not whole,
        )
        # While its model is loading or lost, no passage can be found by its meaning.
        awaiting = (view.unembedded if model else view.size) if self._embedding.enabled else 0
        coverage = self._surveyor.coverage(reach, question, awaiting=awaiting, whole=whole)
        timings = watch.finish()
        recall = Recall(
            id=clock.new_id(),
            status="ok" if found else "empty",
            reason=None if found else _why_empty(coverage, had_records=had_records),
            searched=view.records,
            mode="hybrid" if embedder and whole else "keywords",
            hits=run.hits,
            facts=run.facts,
            context=context,
            token_count=count_tokens(context),
            citations=citations,
            timings=timings if question.explain else None,
            coverage=coverage,
            asked=None if question is given else question.query,
            profile=[line.source.id for line in run.profile],
            left_out=left_out_of(given.messages or ()),
            tuning=reach.tuning,
        )
        return Answer(recall, question, ask, run.signals, timings, run.candidates)


@dataclass(slots=True)
class _Run:
    """One recall over a view that has been permitted, and what it has found so far."""

    database: Database
    question: Question
    query: Query
    reach: Reach
    view: View
    whole: bool
    """Whether the view has all that is permitted, or only keyword candidates."""
    watch: "_Stopwatch"
    sent: AlreadySent = field(default_factory=AlreadySent)
    hits: list[Hit] = field(default_factory=list)
    signals: Signals = list
    facts: list[Fact] = field(default_factory=list)
    profile: list[Slice] = field(default_factory=list)
    followed: dict[int, int] = field(default_factory=dict)
    any_written: bool = False
    candidates: Candidates | None = None
    block: Block = field(init=False)

    def __post_init__(self) -> None:
        budget = self.question.token_budget if self.question.context else 0
        self.block = Block(
            budget, name_users=self.question.all_users, reader=self.reach.permit.user_id
        )

    @property
    def has_facts(self) -> bool:
        view = self.view
        return view.kept("has_facts", lambda: bool(view.size and view.column("is_distilled").any()))

    @property
    def _moment(self) -> datetime:
        return self.question.as_of or self.question.now or datetime.now(UTC)

    @property
    def _keeps_repeats(self) -> bool:
        """A tally counts every occasion, and a listing wants every record."""
        is_listing = bool(self.question.filters) or self.question.min_score is not None
        return self.query.wants_all or is_listing

    def begin(self) -> None:
        """Note what the chat holds, and open the block with the rest of the user's profile."""
        question, permit = self.question, self.reach.permit
        if question.exclude:
            with self.database.query() as db:
                self.sent = already_sent(db, permit.user_id, question.exclude)
        if question.profile and question.context and (self.has_facts or not self.whole):
            with self.database.query() as db:
                lines, _ = profile.pack(
                    db,
                    self.reach.records,
                    self._kept("profile", lambda: profile.arrange(db, permit.of_user())[0]),
                    self.block,
                    at=self._moment,
                    spare=int((1 - PROFILE_SHARE) * self.block.room),
                    is_held=self.sent.holder(db),
                )
            self.profile = [line.fact.whole() for line in lines]
            self.watch.lap("profile")

    def shortlist(
        self, embedder: Embedder | None, judge: Reranker | None, trying: Learned | None
    ) -> Shortlist | None:
        """The candidates, or None when none is relevant."""
        question = self.question
        vector = query_vector(embedder, question.query) if embedder else None
        self.watch.lap("embed")
        skip = places_of(list(self.sent.passages), self.view.column("passage"))
        depth = min(2000, max(256, 4 * question.limit, question.token_budget // 10))
        gist = Gist(self.query, vector, embedder.name if embedder else None)
        learned = trying or learned_for(self.database, self.reach, question)
        ranking = rank(self.view, self.query, gist, depth, skip, self._texts, learned)
        self.followed, self.candidates = ranking.followed, ranking.candidates
        self.watch.lap("rank")
        if not len(ranking.positions):
            return None
        shortlist = Shortlist.of(ranking)
        if judge:
            opinions = self._opinions(judge, shortlist)
            shortlist = shortlist.reranked(opinions).at_least(question.min_score or 0)
            self.watch.lap("rerank")
        if self.has_facts and len(shortlist.positions):
            self.any_written = self._kept("any_written", self._has_written_facts)
            if self.any_written:
                with self.database.query() as db:
                    shortlist = lifted(db, self.reach.records, self.view, shortlist, skip)
        return shortlist if len(shortlist.positions) else None

    def answer(self, shortlist: Shortlist) -> None:
        """Read the best candidates back from the file, as hits, as facts and into the block."""
        question, view = self.question, self.view
        apart = view.take("is_distilled", shortlist.positions)
        if mentions_field(question.filters, "kind"):
            apart[:] = False
        hit_places, fact_places = _best_records(view, shortlist, apart, question.limit)
        picks = packer.plan(view, self.query, shortlist, self.block.room, apart)
        ranked = view.take("passage", shortlist.positions).tolist()
        passages = {place: ranked[place] for place in hit_places + fact_places}
        wanted = set(passages.values())
        wanted.update([pick.passage for pick in picks], [p.question for p in picks if p.question])
        scores, distilled = shortlist.scores.tolist(), Distilled()
        with self.database.query() as db:
            slices = self.sent.unsent(read_passages(db, self.reach.records, list(wanted)))
            found = {place: slices[pk] for place, pk in passages.items() if pk in slices}
            hits = {place: found[place] for place in hit_places if place in found}
            if not self._keeps_repeats:
                hits = repeats.said_once(hits, labelled=True)
                said = {pick: slices[pick.passage] for pick in picks if pick.passage in slices}
                picks = list(repeats.said_once(said))
            if self.has_facts:
                distilled = Distilled.gather(
                    db,
                    self.reach.records,
                    [(found[place], scores[place]) for place in fact_places if place in found],
                    slices.values(),
                    {hit.source.pk: scores[place] for place, hit in hits.items()},
                    self._moment,
                    reader=self.reach.permit.user_id,
                    any_written=self.any_written,
                    followed=self._kept("followed", dict),
                )
        self.facts, later = distilled.facts, distilled.replacements
        self.signals = partial(shortlist.signals, list(hits))
        explained = self.signals() if question.explain else [None] * len(hits)
        self.hits = [
            _hit(hit, scores[place], signals, later, self.reach.permit.user_id)
            for (place, hit), signals in zip(hits.items(), explained, strict=True)
        ]
        self.watch.lap("read")
        self.block.replacements = later
        distilled.pack(self.block, (slices[p.passage] for p in picks if p.passage in slices))
        if self.hits:
            packer.pack(self.block, view, self.query, picks, slices, self.followed)

    def _kept(self, name: str, create: Callable[[], T]) -> T:
        """What follows from all that is permitted can be kept only by a view that has it all."""
        return self.view.kept(name, create) if self.whole else create()

    def _has_written_facts(self) -> bool:
        with self.database.query() as db:
            return successors.any_written(db, self.reach.records)

    def _texts(self, positions: Ints) -> list[str]:
        passages = self.view.take("passage", positions).tolist()
        with self.database.query() as db:
            slices = read_passages(db, self.reach.records, passages)
        return [slices[pk].text if pk in slices else "" for pk in passages]

    def _opinions(self, judge: Reranker, shortlist: Shortlist) -> dict[int, float]:
        passages = self.view.take("passage", shortlist.positions[:RERANKED]).tolist()
        with self.database.query() as db:
            slices = read_passages(db, self.reach.records, passages)
        texts = {place: slices[pk].spoken for place, pk in enumerate(passages) if pk in slices}
        return dict(zip(texts, judge.logits(self.question.query, [*texts.values()]), strict=True))


def _why_empty(coverage: Coverage, *, had_records: bool) -> EmptyReason:
    if coverage.degraded:
        return "degraded_sources"
    return "nothing_relevant" if had_records else "no_records"


def _best_records(
    view: View, ranked: Shortlist, apart: Mask, limit: int
) -> tuple[list[int], list[int]]:
    """The place of each record's best passage: those for hits, and those for facts."""
    records = view.take("record", ranked.positions)
    return _firsts(records, ~apart, limit), _firsts(records, apart, MOST_FACTS)


def _firsts(records: Ints, among: Mask, most: int) -> list[int]:
    firsts: dict[int, int] = {}
    (places,) = among.nonzero()
    for place, record in zip(places.tolist(), records[places].tolist(), strict=True):
        if firsts.setdefault(record, place) == place and len(firsts) == most:
            break
    return list(firsts.values())


def _hit(
    found: Slice,
    score: float,
    signals: dict[str, float] | None,
    later: dict[int, list[Slice]],
    reader: str | None,
) -> Hit:
    source, start, end = found
    return Hit(
        record_id=source.id,
        version=source.version,
        external_id=source.external_id,
        kind=source.kind,
        text=found.text,
        start=start,
        end=end,
        score=score,
        occurred_at=source.occurred_at,
        role=source.role,
        speaker=source.speaker,
        user_id=source.user_id or None,
        session_id=source.session_id or None,
        tags=[] if source.tags == "[]" else json.loads(source.tags),
        metadata={} if source.metadata == "{}" else json.loads(source.metadata),
        signals=signals,
        replaced_by=[fact.source.id for fact in later.get(source.pk, ())],
        document=source.locate(start, end),
        disputed=bool(disputes_for(source.disputes, reader)),
    )


class _Stopwatch:
    def __init__(self) -> None:
        self._started = self._last = time.perf_counter()
        self._laps: dict[str, float] = {}

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self._laps[stage], self._last = now - self._last, now

    def finish(self) -> dict[str, float]:
        laps = self._laps | {"total": self._last - self._started}
        return {stage: round(1000 * seconds, 3) for stage, seconds in laps.items()}
