"""The ranker's loss, which sets each piece of evidence against the other candidates, and its
minimum by Newton's method within bounds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..recall.index.arrays import Array, Floats, Mask
from ..recall.ranking.signals import SIGNALS
from ..recall.ranking.weights import blend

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
    """A question as the ranker sees it."""

    values: Floats
    """A row for each signal, and a column for each candidate."""
    pieces: list[Mask]
    """The candidates of each piece of evidence."""
    request: float
    reliance: float


class Problem:
    """`shares` say how much each example counts. The weights are pulled toward `prior`."""

    def __init__(
        self, examples: Sequence[Example], shares: Sequence[float], prior: Floats | None = None
    ) -> None:
        depth = max(example.values.shape[1] for example in examples)
        self._prior = np.zeros(len(_LOW)) if prior is None else prior.ravel()
        self._blends = np.array([blend(example.request, example.reliance) for example in examples])
        self._values = np.zeros((len(examples), depth, len(SIGNALS)), np.float32)
        self._rivals = np.zeros((len(examples), depth), np.bool_)
        owners, targets, worths = [], [], []
        for n, example in enumerate(examples):
            size, pieces = example.values.shape[1], example.pieces
            self._values[n, :size] = example.values.T
            self._rivals[n, :size] = ~np.any(pieces, axis=0)
            for piece in pieces:
                if piece.any() and self._rivals[n].any():
                    owners.append(n)
                    targets.append(np.pad(piece, (0, depth - size)))
                    worths.append(shares[n] / len(pieces))
        self._owners, self._worths = np.array(owners, int), np.array(worths)
        self._targets = np.array(targets, np.bool_).reshape(-1, depth)
        spreads = np.average([e.values.var(axis=1) for e in examples], axis=0, weights=shares)
        form = PENALTY * np.eye(4) + TIE * _NEIGHBOURS
        self._penalty = np.kron(np.diag(2 * spreads + 0.01), form)

    def solve(self, among: Mask, start: Floats | None = None, pull: float = 1) -> Floats:
        """A row of weights for each signal, fitted to the examples that `among` picks."""
        worths = self._worths * among[self._owners]
        if not worths.any():
            return self._prior.reshape(-1, 4)
        worths /= worths.sum()
        weights = np.clip(self._prior if start is None else start.ravel(), _LOW, _HIGH)
        penalty = pull * self._penalty
        for _ in range(STEPS):
            gradient, curvature = self._derivatives(weights, worths)
            gradient += penalty @ (weights - self._prior)
            free = np.where(gradient > 0, weights > _LOW, weights < _HIGH)
            step = np.linalg.solve((curvature + penalty)[np.ix_(free, free)], gradient[free])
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
        against = (odds * self._rivals).sum(axis=1).clip(min=1)  # The best rival has 1, if any.
        chances = odds * self._rivals / against[:, None]
        expected = (chances[:, None] @ values)[:, 0]
        best = np.where(self._targets, totals[owners], -1e9).argmax(axis=1)
        misses = against[owners] / (against[owners] + SLACK * odds[owners, best])
        ahead = self._spread(values[owners, best] - expected[owners], owners)
        rows, places = np.nonzero(chances > SLIGHT_CHANCE)
        apart = self._spread(values[rows, places] - expected[rows], rows)
        pull = np.bincount(owners, worths * misses, len(values))[rows] * chances[rows, places]
        curvature = (apart.T * pull.astype(np.float32)) @ apart
        curvature += (ahead.T * (worths * misses * (1 - misses))) @ ahead
        return -(worths * misses) @ ahead, curvature

    def _spread(self, values: Floats, examples: Array) -> Floats:
        """Each signal's value, shared out among its four weights."""
        return (values[:, :, None] * self._blends[examples, None]).reshape(-1, len(_LOW))
