"""One recall, from end to end: permit, index, rank, read back, pack."""

import json
import time
from uuid import uuid4

import numpy as np

from ..enrich.embedders import quantize
from ..enrich.embedding import Embedding
from ..inputs import Question
from ..results import Citation, EmptyReason, Fact, Hit, Recall
from ..store.access import Actor, permit_recall
from ..store.database import Database
from ..store.filters import mentions_field
from ..text.tokens import count_tokens
from . import packing, sources
from .arrays import Ints, places_of
from .block import Block
from .index import Index, Reach
from .query import read_query
from .ranker import Ranking, rank
from .view import View

MOST_FACTS = 10


class Recaller:
    def __init__(self, database: Database, index: Index, embedding: Embedding) -> None:
        self._database = database
        self._index = index
        self._embedding = embedding

    def recall(self, actor: Actor, question: Question) -> Recall:
        watch = _Stopwatch()
        query = read_query(question)
        reach = self._index.reach(permit_recall(actor, question))
        model, embedder = self._embedding.serving(reach.models) or (None, None)
        view, whole = self._index.view(reach, model.pk if model else None, query.terms)
        watch.lap("index")

        def reply(reason: EmptyReason | None, hits: list[Hit], facts: list[Fact]) -> Recall:
            context, citations = block.write()
            watch.lap("pack")
            return Recall(
                id=str(uuid4()),
                status="empty" if reason else "ok",
                reason=reason,
                searched=view.records,
                mode="hybrid" if embedder and whole else "keywords",
                hits=hits,
                facts=facts,
                context=context,
                token_count=count_tokens(context),
                citations=citations,
                timings=watch.finish() if question.explain else None,
            )

        block = Block(question.token_budget, name_users=question.all_users)
        if not view.size:
            return reply("no_records" if whole else "nothing_relevant", [], [])
        vector = quantize(embedder.embed_query(question.query)) if embedder else None
        watch.lap("embed")
        depth = min(2000, max(256, 4 * question.limit, question.token_budget // 10))
        skip = self._excluded(view, reach, question)
        ranking = rank(view, query, vector, depth, skip)
        watch.lap("rank")
        if not ranking.relevant:
            return reply("nothing_relevant", [], [])

        hit_places, fact_places = _best_records(view, ranking, question)
        picks = packing.plan(view, query, ranking, question.token_budget)
        passages = view.take("passage", ranking.positions).tolist()
        wanted = [passages[place] for place in hit_places + fact_places]
        wanted += [pk for pick in picks for pk in (pick.passage, pick.question) if pk is not None]
        scores = ranking.scores.round(4).tolist()
        with self._database.read() as db:
            skipped = set(view.take("passage", skip).tolist())
            slices = sources.read_passages(db, reach.records, list(set(wanted) - skipped))
            facts = [
                _fact(found, scores[place], sources.cited_by(db, found[0]))
                for place in fact_places
                if (found := slices.get(passages[place]))
            ]
        hits = [
            _hit(found, scores[place], ranking.signals(place) if question.explain else None)
            for place in hit_places
            if (found := slices.get(passages[place]))
        ]
        watch.lap("read")
        packing.pack(block, view, query, picks, slices)
        return reply(None if hits or facts else "nothing_relevant", hits, facts)

    def _excluded(self, view: View, reach: Reach, question: Question) -> Ints:
        if question.exclude is None:
            return np.empty(0, np.intp)
        with self._database.read() as db:
            passages = sources.excluded_passages(db, reach.records, question.exclude)
        return places_of(passages, view.column("passage"))


def _best_records(view: View, ranking: Ranking, question: Question) -> tuple[list[int], list[int]]:
    """The places in the ranking of each record's best passage: those for hits and those for facts."""
    _, firsts = np.unique(view.take("record", ranking.positions), return_index=True)
    firsts.sort()
    apart = view.take("is_distilled", ranking.positions[firsts])
    if mentions_field(question.filters, "kind"):
        apart[:] = False
    return firsts[~apart][: question.limit].tolist(), firsts[apart][:MOST_FACTS].tolist()


def _hit(found: sources.Slice, score: float, signals: dict[str, float] | None) -> Hit:
    source, start, end = found
    return Hit(
        record_id=source.id,
        version=source.version,
        external_id=source.external_id,
        kind=source.kind,
        text=source.text[start:end],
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
    )


def _fact(found: sources.Slice, score: float, citations: list[Citation]) -> Fact:
    source, start, end = found
    return Fact(
        record_id=source.id,
        version=source.version,
        kind=source.kind,
        key=source.key,
        text=source.text[start:end],
        score=score,
        occurred_at=source.occurred_at,
        citations=citations,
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
