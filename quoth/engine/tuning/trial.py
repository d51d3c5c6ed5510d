"""One tuning's work, in short steps: measure the signals, fit, and ask again with the result.

Between steps it holds numbers alone. Each question is read afresh, so an erasure takes effect at
once. Votes are left out throughout, as they are the very answers that it is scored on.
"""

from collections.abc import Generator, Sequence
from typing import NamedTuple

import numpy as np

from quoth.types.errors import Conflict
from quoth.types.recall import Recall
from quoth.types.tuning import LEAST_QUESTIONS, Comparison

from ..db.access import Actor
from ..db.connection import Database
from ..evaluations.store import CASES_PER_STEP
from ..recall.index.arrays import Floats, Ints
from ..recall.pipeline import Answer, Recaller
from ..recall.ranking.candidates import Candidates
from ..recall.ranking.ranker import UNTAUGHT, Learned
from ..recall.ranking.signals import measure
from ..recall.ranking.weights import DEFAULTS
from ..runs.methods import place_of
from . import judgements, refit
from .judgements import Judgement, Source
from .newton import Example

MEASURED, FITTED = 0.3, 0.4  # How much of the work is done by then.


class Result(NamedTuple):
    sources: list[Source]
    """Those that were compared."""
    comparison: Comparison
    weights: Floats
    folds: list[Floats]


class Trial:
    """`baseline` has the weights to beat, for each fold."""

    def __init__(
        self, database: Database, recaller: Recaller, limit: int, baseline: Sequence[Floats]
    ) -> None:
        self._database = database
        self._recaller = recaller
        self._limit = limit
        self._baseline = baseline

    def steps(self) -> Generator[float, None, Result]:
        """After each, the share of the work that is done."""
        with self._database.read() as db:
            sources = judgements.sources(db)
        examples: dict[Source, Example] = {}
        for number, source in enumerate(sources, start=1):
            if (judged := self._read(source)) and (c := self._ask(judged, UNTAUGHT).candidates):
                examples |= {source: found} if (found := _example(c, judged)) else {}
            if number % CASES_PER_STEP == 0:
                yield MEASURED * number / len(sources)

        sources, groups, folds = self._split(list(examples))
        fitted = []
        for weights in refit.fits([examples[each] for each in sources], groups, folds, DEFAULTS):
            fitted.append(weights.round(3).astype(np.float32))  # As they will be stored.
            yield MEASURED + (FITTED - MEASURED) * len(fitted) / (refit.FOLDS + 1)
        whole, *without = fitted

        scores = {}
        for place, (source, fold) in enumerate(zip(sources, folds.tolist(), strict=True)):
            if judged := self._read(source):
                tried = (self._baseline[fold], without[fold])
                scores[place] = [
                    _score(judged, self._ask(judged, Learned(w)).recall) for w in tried
                ]
            if (place + 1) % CASES_PER_STEP == 0:
                yield FITTED + (1 - FITTED) * place / len(sources)
        left = groups[list(scores)]
        _require_enough(left)
        before, after = np.array(list(scores.values())).swapaxes(0, 1)
        compared = [sources[place] for place in scores]
        return Result(compared, refit.compare(before, after, left), whole, without)

    def _split(self, sources: list[Source]) -> tuple[list[Source], Ints, Ints]:
        """Those that are still there, and the group and the fold of each."""
        read = {source: judged for source in sources if (judged := self._read(source))}
        queries = [judged.question.query for judged in read.values()]
        groups = refit.groups_of(queries, [judged.expected for judged in read.values()])
        _require_enough(groups)
        return list(read), groups, refit.folds_of(queries, groups)

    def _read(self, source: Source) -> Judgement | None:
        with self._database.read() as db:
            return judgements.read(db, source, self._limit)

    def _ask(self, judged: Judgement, trying: Learned) -> Answer:
        return self._recaller.answer(Actor(), judged.question, trying)


def _require_enough(groups: Ints) -> None:
    if (count := len(np.unique(groups))) < LEAST_QUESTIONS:
        raise Conflict(
            f"Tuning needs {LEAST_QUESTIONS} different questions, and found {count}. Those "
            "that are worded alike, or expect the same records, count as one."
        )


def _example(c: Candidates, judged: Judgement) -> Example | None:
    """Facts are listed apart from hits, so one that is not expected is no rival."""
    pieces = np.array([c["record"] == pk for pk in judged.expected.values()])
    if not (kept := pieces.any(axis=0) | ~c["is_distilled"]).any():
        return None
    return Example(measure(c)[:, kept], list(pieces[:, kept]), c.gist.request, c.inquiry.reliance)


def _score(judged: Judgement, recall: Recall) -> tuple[float, float]:
    """Recall and reciprocal rank, as an evaluation counts them."""
    ranks = [place[0] for record in judged.expected if (place := place_of(record, recall))]
    return len(ranks) / len(judged.expected), 1 / min(ranks) if ranks else 0
