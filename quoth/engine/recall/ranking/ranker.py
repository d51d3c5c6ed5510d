"""Score the permitted passages for a query. docs/recall.md describes the method."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from ..index.arrays import Floats, Ints, Mask
from ..index.view import View
from ..query import Query
from . import changes, relevance, repeats, restatements
from .candidates import Candidates
from .first_pass import FirstPass
from .gist import Gist
from .rivals import Reader
from .signals import SIGNALS, measure
from .weights import WEIGHTS, blend

UNSUPPORTED = -30.0  # Puts a passage that only priors speak for behind all the rest.

_NAMES = (*SIGNALS, "unsupported", "repeat", "topic", "newer")
_UNSUPPORTED, _REPEAT, _TOPIC, _NEWER = range(len(SIGNALS), len(_NAMES))
_WEIGHTS = np.array([WEIGHTS[name] for name in SIGNALS], np.float32)


@dataclass(frozen=True, slots=True)
class Ranking:
    """The relevant candidates, best first."""

    positions: Ints
    totals: Floats
    """Log-odds, which compare only within one ranking."""
    scores: Floats
    contributions: Floats
    followed: dict[int, int] = field(default_factory=dict)
    """By position: the later passage that seems to tell how its subject has changed."""

    def signals(self, places: list[int]) -> list[dict[str, float]]:
        """What each signal added to each one's total. Those that added nothing are left out."""
        rows = self.contributions[:, places].T.astype(np.float64).round(4).tolist()
        return [dict(compress(zip(_NAMES, row, strict=True), row)) for row in rows]


def rank(view: View, query: Query, gist: Gist, depth: int, skip: Ints, read: Reader) -> Ranking:
    """About `depth` passages, none of them at the positions in `skip`."""
    inquiry = FirstPass(view, query, gist)
    positions = inquiry.promising(depth, skip)
    if not len(positions):
        return Ranking(positions, np.empty(0), np.empty(0), np.empty((len(_NAMES), 0)))
    candidates = Candidates(inquiry, positions)
    parts, supported, period = weigh(candidates)
    totals = parts.sum(axis=0)

    best = _best_first(candidates, totals)[: restatements.AMONG_BEST]
    vectors = view.vectors(positions[best]) if inquiry.trust == 1 else None
    confidence = relevance.confidence(candidates, best, vectors, period) if supported.any() else 0
    followed: dict[int, int] = {}
    if confidence >= relevance.GATE or query.min_score is not None:
        if changed := changes.lifts(candidates, totals, supported, read):
            parts[_TOPIC], parts[_NEWER], followed = changed
            supported |= parts[_TOPIC] + parts[_NEWER] > 0
            totals += parts[_TOPIC] + parts[_NEWER]
        lifts, restated = restatements.lifts(candidates, totals, best, vectors)
        parts[_NEWER, best] += lifts
        totals[best] += lifts
        followed = {int(positions[a]): int(positions[b]) for a, b in (followed | restated).items()}

    order = _best_first(candidates, totals)
    scores = relevance.scores(confidence, totals[order], supported[order])
    if query.min_score is None:
        kept = supported[order] & (confidence >= relevance.GATE)
    else:
        kept = scores >= query.min_score
    order, scores = order[kept], scores[kept]
    return Ranking(positions[order], totals[order], scores, parts.take(order, 1), followed)


def weigh(c: Candidates) -> tuple[Floats, Mask, Floats]:
    """What each signal adds, whether more than priors speak for each, and its fit to the period."""
    values = measure(c)
    named = dict(zip(SIGNALS, values, strict=True))
    period = np.maximum(named["said_in_period"], named["tells_of_period"])
    supported = relevance.supported(c, named["speaker"], period)
    parts = np.zeros((len(_NAMES), len(c.positions)), np.float32)
    parts[: len(SIGNALS)] = values * (_WEIGHTS @ blend(c.gist.request, c.inquiry.reliance))[:, None]
    parts[_UNSUPPORTED] = UNSUPPORTED * ~supported
    parts[_REPEAT] = repeats.drops(c, parts.sum(axis=0), supported)
    return parts, supported, period


def _best_first(c: Candidates, totals: Floats) -> Ints:
    """Of equals, the newer first."""
    return np.lexsort((c["time"], totals))[::-1]
