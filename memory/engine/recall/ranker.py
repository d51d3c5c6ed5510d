"""Score the permitted passages for a query."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, Floats, Ints
from .query import Query
from .view import View

WEIGHTS = {"words": 1.0, "meaning": 1.0}


@dataclass(frozen=True, slots=True)
class Ranking:
    """Candidates, best first."""

    positions: Ints
    totals: Floats
    scores: Floats
    contributions: Floats
    relevant: bool

    def signals(self, place: int) -> dict[str, float]:
        values = self.contributions[:, place].tolist()
        return {name: round(value, 4) for name, value in zip(WEIGHTS, values, strict=True)}


def rank(view: View, query: Query, vector: Array | None, depth: int, skip: Ints) -> Ranking:
    which, positions, counts = view.occurrences(query.terms)
    spread = np.bincount(which, minlength=len(query.terms))
    idf = np.log1p((view.size - spread + 0.5) / (spread + 0.5))
    lengths = view.column("length")
    norm = 1.2 * (0.4 + 0.6 * lengths[positions] / max(lengths.mean(), 1))
    words = np.bincount(positions, idf[which] * counts / (counts + norm), view.size)
    cosines = np.zeros(view.size) if vector is None else view.cosines(vector)
    contributions = np.stack([4 * words / max(words.max(), 1e-9), 8 * cosines])
    totals = contributions.sum(axis=0)
    totals[skip] = 0
    best = np.argsort(-totals, kind="stable")[:depth]
    best = best[totals[best] > 0]
    scores = np.minimum(totals[best] / 12, 1)
    return Ranking(best, totals[best], scores, contributions[:, best], relevant=len(best) > 0)
