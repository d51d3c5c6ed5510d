"""The ranker's loss, which sets each piece of evidence against the other candidates, and its
minimum by Newton's method within bounds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from quoth.engine.recall.index.arrays import Array, Floats, Mask
from quoth.engine.recall.ranking.signals import SIGNALS
from quoth.engine.recall.ranking.weights import blend

from ..datasets import Question

DEPTH = 256
HITS = 10
SLACK = 1.5  # Evidence need only be among the first few, so its rivals count for this much less.
PENALTY = 0.0025  # On the square of each weight, in units of its signal's spread,
TIE = 0.0015  # and on that of the differences between a signal's weights.
STEPS = 20
SLIGHT_CHANCE = 0.002  # A rival less likely than this is left out of the curvature.

# A weight keeps the sign that its signal was made for. The sets have too few identifiers to fit
# that one. Being chat, they also credit context with what a passage says itself, and would let a
# neighbour outrank the match.
AGAINST = ("off_subject", "hearsay", "continuation", "question")
BOUNDS = {"identifier": (25, 25), "words": (0.3, 99), **dict.fromkeys(AGAINST, (-99, 0))}
LEAST_VITAL = 3.5  # In a request. The loss does not know that a missed allergy costs more.

_LOW, _HIGH = np.array([BOUNDS.get(name, (0, 99)) for name in SIGNALS], float).repeat(4, 0).T
_LOW.reshape(-1, 4)[list(SIGNALS).index("vital"), 1::2] = LEAST_VITAL
_NEIGHBOURS = np.array([[2, -1, -1, 0], [-1, 2, 0, -1], [-1, 0, 2, -1], [0, -1, -1, 2]])


@dataclass(frozen=True)
class Example:
    dataset: str
    mode: str
    fold: int
    k: int
    question: Question
    ids: Array
    """The message of each candidate."""
    values: Floats
    request: float
    reliance: float

    @property
    def pieces(self) -> list[Mask]:
        """The candidates of each piece of evidence. Rules order a changed fact's two values."""
        evidence, outdated = sorted(self.question.evidence), self.question.outdated
        return [(self.ids == name) | (self.ids == outdated) for name in evidence]

    def score(self, weights: Floats) -> tuple[float, float]:
        """Recall and reciprocal rank."""
        totals = weights @ blend(self.request, self.reliance) @ self.values
        names = np.where(self.ids == self.question.outdated, min(self.question.evidence), self.ids)
        ranked = list(dict.fromkeys(names[np.argsort(-totals, kind="stable")].tolist()))[:HITS]
        return self.question.recall(ranked[: self.k]), self.question.reciprocal_rank(ranked)


class Problem:
    def __init__(self, examples: Sequence[Example], shares: Sequence[float]) -> None:
        self._folds = np.array([example.fold for example in examples])
        self._blends = np.array([blend(example.request, example.reliance) for example in examples])
        self._values = np.zeros((len(examples), DEPTH, len(SIGNALS)), np.float32)
        self._rivals = np.zeros((len(examples), DEPTH), np.bool_)
        owners, targets, worths = [], [], []
        for n, example in enumerate(examples):
            size, pieces = len(example.ids), example.pieces
            self._values[n, :size] = example.values.T
            self._rivals[n, :size] = ~np.any(pieces, axis=0)
            for piece in filter(np.any, pieces):
                owners.append(n)
                targets.append(np.pad(piece, (0, DEPTH - size)))
                worths.append(shares[n] / len(pieces))
        self._owners, self._targets, self._worths = map(np.array, (owners, targets, worths))
        spreads = np.average([e.values.var(axis=1) for e in examples], axis=0, weights=shares)
        form = PENALTY * np.eye(4) + TIE * _NEIGHBOURS
        self._penalty = np.kron(np.diag(2 * spreads + 0.01), form)

    def solve(self, start: Floats | None = None, without: int | None = None) -> Floats:
        """A row of weights for each signal, perhaps fitted without one fold."""
        worths = self._worths * (self._folds[self._owners] != without)
        worths /= worths.sum()
        weights = np.clip(0 if start is None else start.ravel(), _LOW, _HIGH)
        for _ in range(STEPS):
            gradient, curvature = self._derivatives(weights, worths)
            free = np.where(gradient > 0, weights > _LOW, weights < _HIGH)
            step = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
            distance = float(np.sqrt(step @ gradient[free]))
            weights[free] -= step / (1 + 2 * distance)  # Full steps overshoot from far away.
            weights = weights.clip(_LOW, _HIGH)
            if distance < 0.01:
                break
        return weights.reshape(-1, 4)

    def _derivatives(self, weights: Floats, worths: Floats) -> tuple[Floats, Floats]:
        owners, values = self._owners, self._values
        blended = self._blends @ weights.reshape(-1, 4).T.astype(np.float32)
        totals = (values @ blended[:, :, None])[:, :, 0]
        totals -= np.where(self._rivals, totals, -1e9).max(axis=1, keepdims=True)
        odds = np.exp(totals.clip(-60, 60))
        against = (odds * self._rivals).sum(axis=1)
        chances = odds * self._rivals / against[:, None]
        expected = (chances[:, None] @ values)[:, 0]
        best = np.where(self._targets, totals[owners], -1e9).argmax(axis=1)
        misses = against[owners] / (against[owners] + SLACK * odds[owners, best])
        ahead = self._spread(values[owners, best] - expected[owners], owners)
        rows, places = np.nonzero(chances > SLIGHT_CHANCE)
        apart = self._spread(values[rows, places] - expected[rows], rows)
        pull = np.bincount(owners, worths * misses, len(values))[rows] * chances[rows, places]
        curvature = (apart.T * pull.astype(np.float32)) @ apart + self._penalty
        curvature += (ahead.T * (worths * misses * (1 - misses))) @ ahead
        return self._penalty @ weights - (worths * misses) @ ahead, curvature

    def _spread(self, values: Floats, examples: Array) -> Floats:
        """Each signal's value, shared out among its four weights."""
        return (values[:, :, None] * self._blends[examples, None]).reshape(len(values), -1)
