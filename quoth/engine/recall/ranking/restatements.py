"""Of two records that say nearly the same thing, the newer leads."""

import numpy as np

from ...text.traits import SKETCH_BITS
from ..index.arrays import Array, Floats, Ints, Mask
from .candidates import Candidates

AMONG_BEST = 12
LEADING = 3  # Only so many of the best can be overtaken. Further down, look-alikes are other facts.
SHARED_WORDS = 0.56
SAME_MEANING = 0.8
LARGEST_LIFT = 2.5
LEAD = 0.01
HAIR = 0.1
LASTING = 0.7

# How many terms it takes, on average, to set each number of a sketch's bits.
_TERMS = -SKETCH_BITS * np.log1p(-np.arange(SKETCH_BITS + 1) / (SKETCH_BITS + 0.5))


def lifts(
    c: Candidates, totals: Floats, best: Ints, vectors: Floats | None
) -> tuple[Floats, dict[int, int]]:
    """What to add to each of the best candidates to put it ahead of any that it restates, and for
    each candidate that is restated, the last to do so."""
    lift = np.zeros(len(best), np.float32)
    restated: dict[int, int] = {}
    if c.intent.earliest or c.inquiry.told_in:
        return lift, restated
    alike = shared_words(c["sketch"][best]) >= SHARED_WORDS
    if vectors is not None:
        alike |= vectors @ vectors.T >= SAME_MEANING
    tied = _tied(c, totals, best)
    if np.count_nonzero((alike | tied)[:, :LEADING]) <= min(len(best), LEADING):
        return lift, restated
    alike = (alike & _has_its_words(c, best) | tied) & _same_author(c, best)
    alike[:, LEADING:] = False
    if not np.count_nonzero(alike):
        return lift, restated
    order = np.lexsort((c["record"][best], c["time"][best]))
    pairs = np.tril(alike[np.ix_(order, order)], -1)
    lifted = totals[best].copy()
    for later, earlier in order[np.argwhere(pairs)].tolist():  # Oldest first, so that chains hold.
        needed = lifted[earlier] + LEAD - totals[best[later]]
        if needed <= LARGEST_LIFT and not c.inquiry.query.wants_all and c.gist.present > 0.5:
            restated[int(best[earlier])] = int(best[later])
        if lift[later] < needed <= LARGEST_LIFT:
            lift[later], lifted[later] = needed, lifted[earlier] + LEAD
    return lift, restated


def shared_words(sketches: Array) -> Floats:
    """An estimate, for each pair, of the cosine between their sets of terms."""
    own = _TERMS[np.bitwise_count(sketches)]
    either = _TERMS[np.bitwise_count(sketches[:, None] | sketches)]
    shares: Floats = (own[:, None] + own - either + 1e-9) / (np.sqrt(own[:, None] * own) + 1e-9)
    return shares


def _tied(c: Candidates, totals: Floats, best: Ints) -> Mask:
    """Two statements on one subject, with only a hair between their totals."""
    subjects, is_lasting = c["subject"][best], c["lasting"][best] > LASTING
    close = np.abs(totals[best, None] - totals[best]) < HAIR
    tied: Mask = close & (subjects[:, None] == subjects) & is_lasting[:, None] & is_lasting
    return tied


def _has_its_words(c: Candidates, best: Ints) -> Mask:
    """Whether a row's candidate has all the matching words of a column's."""
    exact = c.exact[:, best]
    fits: Mask = ~(~exact.T @ exact) & exact.any(axis=0)
    return fits


def _same_author(c: Candidates, best: Ints) -> Mask:
    """In another record, and in other words."""
    fits = np.ones((len(best), len(best)), np.bool_)
    for column in ("speaker", "role"):
        fits &= (values := c[column][best])[:, None] == values
    for column in ("record", "wording"):
        fits &= (values := c[column][best])[:, None] != values
    return fits
