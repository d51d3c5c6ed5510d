"""A ranking's candidates as a recall goes on to use them: perhaps reranked, perhaps cut short."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..index.arrays import Floats, Ints
from .ranker import Ranking

RERANKED = 30
RERANK_WEIGHT = 0.3
LARGEST_LOGIT = 12


@dataclass(frozen=True, slots=True)
class Shortlist:
    """Best first."""

    positions: Ints
    totals: Floats
    scores: Floats
    signals: Callable[[list[int]], list[dict[str, float]]]
    """What each signal added to the totals at some places."""

    @classmethod
    def of(cls, ranking: Ranking) -> "Shortlist":
        scores = ranking.scores.astype(np.float64).round(4)
        return cls(ranking.positions, ranking.totals, scores, ranking.signals)

    def at_least(self, score: float) -> "Shortlist":
        kept = np.count_nonzero(self.scores >= score)
        return Shortlist(
            self.positions[:kept], self.totals[:kept], self.scores[:kept], self.signals
        )

    def reranked(self, logits: dict[int, float]) -> "Shortlist":
        """With a cross-encoder's opinion of some places added to their totals.

        The rest get what the worst of those got, so none overtakes a candidate that was read.
        """
        if not logits:
            return self
        opinions = np.full(len(self.totals), min(logits.values()))
        opinions[list(logits)] = list(logits.values())
        added = RERANK_WEIGHT * opinions.clip(-LARGEST_LOGIT, LARGEST_LOGIT)
        return self._reordered(self.positions, added, "rerank")

    def raised(self, floors: dict[int, float]) -> "Shortlist":
        """With each of some positions at or above a total, whether or not it was a candidate."""
        if not floors:
            return self
        known = self.positions.tolist()
        positions = known + sorted(floors.keys() - set(known))
        before = np.pad(self.totals, (0, len(positions) - len(known)))
        wanted = np.array([floors.get(position, -np.inf) for position in positions])
        added = wanted - before
        added[: len(known)] = added[: len(known)].clip(min=0)
        return self._reordered(np.array(positions), added, "linked_fact")

    def _reordered(self, positions: Ints, added: Floats, signal: str) -> "Shortlist":
        totals = np.pad(self.totals, (0, len(added) - len(self.totals))) + added
        order = np.argsort(-totals, kind="stable")
        # The ranker's own scale: its confidence for the best, and less by how far behind that.
        behind = totals[order] - totals[order[0]]
        scores = np.interp(behind, self.totals[::-1] - self.totals[0], self.scores[::-1]).round(4)

        def signals(places: list[int]) -> list[dict[str, float]]:
            before = order[places].tolist()
            ranked = [place for place in before if place < len(self.totals)]
            own = dict(zip(ranked, self.signals(ranked), strict=True))
            return [own.get(at, {}) | {signal: round(float(added[at]), 4)} for at in before]

        return Shortlist(positions[order], totals[order], scores, signals)
