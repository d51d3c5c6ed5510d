"""A ranking's candidates as a recall goes on to use them: perhaps reranked, perhaps cut short."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints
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
    signals: Callable[[int], dict[str, float]]
    """What each signal added to the total at a place."""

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
        totals = self.totals + added
        order = np.argsort(-totals, kind="stable")
        # The ranker's own scale: its confidence for the best, and less by how far behind that.
        behind = totals[order] - totals[order[0]]
        scores = np.interp(behind, self.totals[::-1] - self.totals[0], self.scores[::-1]).round(4)

        def signals(place: int) -> dict[str, float]:
            before = int(order[place])
            return self.signals(before) | {"rerank": round(float(added[before]), 4)}

        return Shortlist(self.positions[order], totals[order], scores, signals)
