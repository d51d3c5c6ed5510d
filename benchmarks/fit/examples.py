"""A set's questions, with the signals that the engine measures for them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from quoth.engine.embeddings.embedders import Embedder
from quoth.engine.recall.index.arrays import Array, Floats
from quoth.engine.recall.ranking.signals import measure
from quoth.engine.recall.ranking.weights import blend
from quoth.engine.tuning.newton import Example

from ..datasets import Dataset, Question
from ..stores import stored
from .views import HYBRID, candidates_for, read_views

FOLDS = 5
HITS = 10


@dataclass(frozen=True)
class Measured:
    dataset: str
    mode: str
    corpus: int
    fold: int
    k: int
    question: Question
    ids: Array
    """The message of each candidate."""
    values: Floats
    request: float
    reliance: float

    @property
    def example(self) -> Example:
        """Either value of a changed fact is evidence, since rules order the two."""
        evidence, outdated = sorted(self.question.evidence), self.question.outdated
        pieces = [(self.ids == name) | (self.ids == outdated) for name in evidence]
        return Example(self.values, pieces, self.request, self.reliance)

    def score(self, weights: Floats) -> tuple[float, float]:
        """Recall and reciprocal rank."""
        totals = weights @ blend(self.request, self.reliance) @ self.values
        names = np.where(self.ids == self.question.outdated, min(self.question.evidence), self.ids)
        ranked = list(dict.fromkeys(names[np.argsort(-totals, kind="stable")].tolist()))[:HITS]
        return self.question.recall(ranked[: self.k]), self.question.reciprocal_rank(ranked)


def gather(dataset: Dataset, embedder: Embedder) -> Iterator[Measured]:
    for number, corpus in enumerate(dataset.corpora):
        with stored(corpus, embedder) as path:
            views, names = read_views(path)
        for place, question in enumerate(corpus.questions):
            # XQuAD asks the same in every language, so its folds go by article.
            is_parallel = dataset.k == 1 and not question.outdated
            fold = place * FOLDS // len(corpus.questions) if is_parallel else number % FOLDS
            for mode, view in views.items():
                c = candidates_for(view, question, embedder if mode == HYBRID else None)
                ids = np.array([names[pk] for pk in c["record"].tolist()])
                found = (ids, measure(c), c.gist.request, c.inquiry.reliance)
                yield Measured(dataset.name, mode, number, fold, dataset.k, question, *found)
