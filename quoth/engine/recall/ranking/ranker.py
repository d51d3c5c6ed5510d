"""Score the permitted passages for a query. docs/recall.md describes the method."""

from dataclasses import dataclass

import numpy as np

from ..index.arrays import Array, Floats, Ints
from ..index.view import View
from ..query import Query
from . import relevance, restatements
from .candidates import Candidates
from .first_pass import FirstPass
from .signals import SIGNALS, measure
from .weights import WEIGHTS

UNSUPPORTED = -30.0  # Puts a passage that only priors speak for behind all the rest.

_NAMES = (*SIGNALS, "unsupported", "newer")
_WEIGHTS = np.array([WEIGHTS[name] for name in SIGNALS], np.float32)[:, None]


@dataclass(frozen=True, slots=True)
class Ranking:
    """The relevant candidates, best first."""

    positions: Ints
    totals: Floats
    """Log-odds, which compare only within one ranking."""
    scores: Floats
    contributions: Floats

    def signals(self, place: int) -> dict[str, float]:
        """What each signal added to a candidate's total. Those that added nothing are left out."""
        values = zip(_NAMES, self.contributions[:, place].tolist(), strict=True)
        return {name: rounded for name, value in values if value and (rounded := round(value, 4))}


def rank(view: View, query: Query, vector: Array | None, depth: int, skip: Ints) -> Ranking:
    """Up to `depth` passages, none of them at the positions in `skip`."""
    inquiry = FirstPass(view, query, vector)
    positions = inquiry.promising(depth, skip)
    if not len(positions):
        return Ranking(positions, np.empty(0), np.empty(0), np.empty((len(_NAMES), 0)))
    candidates = Candidates(inquiry, positions)
    values = measure(candidates)
    named = dict(zip(SIGNALS, values, strict=True))
    period = np.maximum(named["said_in_period"], named["tells_of_period"])
    supported = relevance.supported(candidates, named["speaker"], period)
    contributions = np.zeros((len(_NAMES), len(positions)), np.float32)
    contributions[:-2], contributions[-2] = values * _WEIGHTS, UNSUPPORTED * ~supported
    totals = contributions.sum(axis=0)

    order = np.lexsort((candidates["time"], totals))[::-1]  # Of equals, the newer first.
    best = order[: restatements.AMONG_BEST]
    vectors = None if inquiry.meaning is None else view.vectors(positions[best])
    contributions[-1, best] = restatements.lifts(candidates, totals, best, vectors)
    totals += contributions[-1]
    confidence = relevance.confidence(candidates, best, vectors, period) if supported.any() else 0
    order[: len(best)] = best[np.argsort(-totals[best], kind="stable")]

    scores = relevance.scores(confidence, totals[order], supported[order])
    if query.min_score is None:
        kept = supported[order] & (confidence >= relevance.GATE)
    else:
        kept = scores >= query.min_score
    order, scores = order[kept], scores[kept]
    return Ranking(positions[order], totals[order], scores, contributions.take(order, 1))
