"""Score the permitted passages for a query. docs/recall.md describes the method."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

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
from .weights import DEFAULTS, blend

UNSUPPORTED = -30.0  # Puts a passage that only priors speak for behind all the rest.

_NAMES = (*SIGNALS, "unsupported", "repeat", "topic", "newer", "votes")
_UNSUPPORTED, _REPEAT, _TOPIC, _NEWER, _VOTES = range(len(SIGNALS), len(_NAMES))


class Learned(NamedTuple):
    """What a project's cases and a user's votes have taught."""

    weights: Floats = DEFAULTS
    votes: Callable[[Ints, int], tuple[Floats, Floats]] | None = None
    """Given records, and the newest that leads: what to add before later news, and after it."""


UNTAUGHT = Learned()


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
    candidates: Candidates | None = None
    """All that were scored, relevant or not."""

    def signals(self, places: list[int]) -> list[dict[str, float]]:
        """What each signal added to each one's total. Those that added nothing are left out."""
        rows = self.contributions[:, places].T.astype(np.float64).round(4).tolist()
        return [dict(compress(zip(_NAMES, row, strict=True), row)) for row in rows]


def rank(
    view: View, query: Query, gist: Gist, depth: int, skip: Ints, read: Reader, learned: Learned
) -> Ranking:
    """About `depth` passages, none of them at the positions in `skip`.

    What a project has learned only orders them. The default weights decide whether any is
    relevant, and which reach a `min_score`.
    """
    inquiry = FirstPass(view, query, gist)
    positions = inquiry.promising(depth, skip)
    if not len(positions):
        return Ranking(positions, np.empty(0), np.empty(0), np.empty((len(_NAMES), 0)))
    c = Candidates(inquiry, positions)
    values = measure(c)
    parts, supported, period = weigh(c, values)
    totals = parts.sum(axis=0)
    best, vectors = _best(c, totals)
    confidence = relevance.confidence(c, best, vectors, period) if supported.any() else 0
    least = query.min_score
    if least is None and confidence < relevance.GATE:
        return Ranking(positions[:0], totals[:0], totals[:0], parts[:, :0], candidates=c)

    followed: dict[int, int] = {}
    kept = supported
    if learned is UNTAUGHT or least is not None:
        followed = _put_news_first(c, parts, totals, supported, best, vectors, read)
        order = _best_first(c, totals)
        scores = relevance.scores(confidence, totals[order], supported[order])
        if least is not None:
            kept = np.zeros_like(supported)
            kept[order] = scores >= least
    if learned is not UNTAUGHT:
        parts, totals, supported, followed = _as_learned(c, values, learned, read)
        kept = supported if least is None else kept
        order = _best_first(c, totals)
        order = order[kept[order]]
        scores = relevance.scores(confidence, totals[order], supported[order]).clip(min=least or 0)
    order, scores = order[kept[order]], scores[kept[order]]
    return Ranking(positions[order], totals[order], scores, parts.take(order, 1), followed, c)


def weigh(c: Candidates, values: Floats, weights: Floats = DEFAULTS) -> tuple[Floats, Mask, Floats]:
    """What each signal adds, whether more than priors speak for each, and its fit to the period."""
    named = dict(zip(SIGNALS, values, strict=True))
    period = np.maximum(named["said_in_period"], named["tells_of_period"])
    supported = relevance.supported(c, named["speaker"], period)
    parts = np.zeros((len(_NAMES), len(c.positions)), np.float32)
    parts[: len(SIGNALS)] = values * (weights @ blend(c.gist.request, c.inquiry.reliance))[:, None]
    parts[_UNSUPPORTED] = UNSUPPORTED * ~supported
    parts[_REPEAT] = repeats.drops(c, parts.sum(axis=0), supported)
    return parts, supported, period


def _as_learned(
    c: Candidates, values: Floats, learned: Learned, read: Reader
) -> tuple[Floats, Floats, Mask, dict[int, int]]:
    """Later news overtakes a record that was voted up before the news came. Other votes stand."""
    parts, supported, _ = weigh(c, values, learned.weights)
    late = c.zeros
    if learned.votes:
        leading = _best_first(c, parts.sum(axis=0))[: restatements.AMONG_BEST]
        parts[_VOTES], late = learned.votes(c["record"], int(c["record"][leading].max()))
    totals = parts.sum(axis=0)
    followed = _put_news_first(c, parts, totals, supported, *_best(c, totals), read)
    parts[_VOTES] += late
    return parts, totals + late, supported, followed


def _put_news_first(
    c: Candidates,
    parts: Floats,
    totals: Floats,
    supported: Mask,
    best: Ints,
    vectors: Floats | None,
    read: Reader,
) -> dict[int, int]:
    """Changes `parts`, `totals` and `supported` in place, and gives a ranking's `followed`."""
    followed: dict[int, int] = {}
    if changed := changes.lifts(c, totals, supported, read):
        parts[_TOPIC], parts[_NEWER], followed = changed
        supported |= parts[_TOPIC] + parts[_NEWER] > 0
        totals += parts[_TOPIC] + parts[_NEWER]
    lifts, restated = restatements.lifts(c, totals, best, vectors)
    parts[_NEWER, best] += lifts
    totals[best] += lifts
    return {int(c.positions[a]): int(c.positions[b]) for a, b in (followed | restated).items()}


def _best(c: Candidates, totals: Floats) -> tuple[Ints, Floats | None]:
    """The leading candidates, and their vectors if the model can be trusted with the query."""
    best = _best_first(c, totals)[: restatements.AMONG_BEST]
    return best, c.inquiry.view.vectors(c.positions[best]) if c.inquiry.trust == 1 else None


def _best_first(c: Candidates, totals: Floats) -> Ints:
    """Of equals, the newer first."""
    return np.lexsort((c["time"], totals))[::-1]
