"""How close each permitted passage is to the query in meaning, next to the others."""

from dataclasses import dataclass

import numpy as np

from ...embeddings.embedders import quantize
from ..index.arrays import Array, Floats, Ints, length_of
from ..index.view import View

CENTRE_SAMPLE = 64
SPREAD_SAMPLE = 4096
VAST_THINNING = 4  # There, each vector of the sample must be fetched.

# A few passages say little about what is usual, so each estimate leans on a prior that is worth
# this many passages.
PRIOR_PASSAGES = 8
USUAL_COSINE = 0.05
USUAL_SPREAD = 0.1
PASSAGES_FOR_CENTRE = 60
MEANING_PER_WORDS = 2.5


@dataclass(frozen=True, slots=True)
class Meaning:
    """Cosines are given in standard deviations above the usual."""

    of_passages: Floats
    """In a vast view they are estimates, until `refine` has been given their positions."""
    vector: Array
    """The query's, without what all the passages share."""
    usual: float
    spread: float

    def standard(self, cosines: Floats) -> Floats:
        return (cosines - self.usual) / self.spread

    def refine(self, view: View, positions: Ints) -> None:
        if view.unembedded:
            positions = positions[view.take("scale", positions) > 0]
        self.of_passages[positions] = self.standard(view.cosines_at(positions, self.vector))


def closeness(view: View, vector: Array | None, words: Floats) -> Meaning | None:
    """None when there are no vectors.

    A passage that has no vector yet gets what its words predict, going by those that have one.
    """
    if vector is None:
        return None
    vector = _without_centre(view, vector)
    if not len(sample := view.kept("spread_sample", lambda: _spread_sample(view))):
        return None
    scores = view.cosines(vector)
    known = (
        view.cosines_at(sample[::VAST_THINNING], vector) if view.is_vast else scores.take(sample)
    )
    count = len(known) + PRIOR_PASSAGES
    mean = (float(known.sum()) + PRIOR_PASSAGES * USUAL_COSINE) / count
    apart = known - mean
    spread = ((float(apart @ apart) + PRIOR_PASSAGES * USUAL_SPREAD**2) / count) ** 0.5
    scores -= mean
    scores /= spread
    if view.unembedded:
        embedded = view.column("scale") > 0
        evidence = words * embedded
        slope = (float(evidence @ scores) + MEANING_PER_WORDS) / (float(evidence @ evidence) + 1)
        scores = np.where(embedded, scores, max(slope, 0) * words)
    return Meaning(scores, vector, mean, spread)


def direction_of(vector: Array) -> Floats:
    return vector * np.float32(1 / length_of(vector))


def _without_centre(view: View, vector: Array) -> Array:
    """What all of a store's passages have in common, such as its names, cannot tell them apart."""
    if view.size < PRIOR_PASSAGES:
        return vector
    centre = view.kept("centre", lambda: _centre(view))
    if not (length := float(centre @ centre)):
        return vector
    trust = view.size / (view.size + PASSAGES_FOR_CENTRE)
    return quantize(vector - centre * (trust * float(vector @ centre) / length))


def _centre(view: View) -> Floats:
    centre: Floats = view.vectors(np.arange(0, view.size, 1 + view.size // CENTRE_SAMPLE)).sum(0)
    return centre


def _spread_sample(view: View) -> Ints:
    if not view.unembedded:
        return np.arange(0, view.size, 1 + view.size // SPREAD_SAMPLE)
    embedded = np.flatnonzero(view.column("scale"))
    return embedded[:: 1 + len(embedded) // SPREAD_SAMPLE].copy()
