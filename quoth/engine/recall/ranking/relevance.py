"""Whether anything answers the query at all.

Ranking always crowns a winner, so this goes by evidence that means the same for any query: the
plain cosine, and the share of the query's words that a passage covers.
"""

import math

import numpy as np

from ...text.related import rarity
from ..index.arrays import Array, Floats, Ints, Mask
from .candidates import SELF, Candidates

GATE = 0.3  # The score of a best hit that only just passes.

# What it takes to pass, in a store of one passage and in one of FULL_STORE or more. The more there
# are, the closer the nearest comes by chance.
NEEDED_COSINE = (0.24, 0.39)
NEEDED_COVER = (0.38, 0.45)
FULL_STORE = 600
COVER_THAT_ALWAYS_PASSES = 0.7
COSINE_PER_COVER = 0.25  # Where there is a vector, this much of the cover adds to the cosine.
MARGIN_PER_COVER = 0.6
PERSONAL_MARGIN = (0.12, 0.08)  # A question about oneself, or "her", is likely meant for memory.
PERSONAL_COVER = 0.15  # With no vector, its answer may well be in other words.
PERIOD_MARGIN = 0.12
SUBJECT_MARGIN = 0.03
IDENTIFIER_MARGIN = 0.4
_MARGINS, _SCORES = (-0.3, -0.08, 0, 0.15, 0.55), (0, 0.08, GATE, 0.6, 1)
ODDS_TO_FADE = 5.0  # A score falls by a factor of e for this much log-odds behind the best.
UNSUPPORTED_SHARE = 0.05

NEAR_MATCH = 0.6  # This much of a match, from a related word or a neighbour, covers a term.
NAME_WEIGHT = 2.5
TYPICAL_TERMS = 6
FEW_HOLDERS = 2

SMALL_STORE = 40
SUPPORTING_COSINE = 0.17
SUPPORTING_SHARE = 0.45  # Of the best cosine.
SUPPORTING_COUNT = 0.15  # A related word must be this much of a match.
SUPPORTING_FIT = 0.5


def confidence(c: Candidates, best: Ints, vectors: Floats | None, period: Floats) -> float:
    """From 0 to 1: how sure it is that the best candidates are about what the query asks."""
    query = c.inquiry.query
    in_period = bool(period[best].max() >= SUPPORTING_FIT)
    if query.vague and not (c.gist.personal > 0.5 or in_period or _is_rare_phrase(c, best)):
        return 0
    fullness = math.log(c.inquiry.view.size) / math.log(FULL_STORE)
    margin = _margin(c, best, vectors, fullness)
    margin += _scaled(PERSONAL_MARGIN, fullness) * c.gist.personal
    margin += PERIOD_MARGIN * in_period
    if c.inquiry.subjects or query.vague or (in_period and query.light.issuperset(query.terms)):
        margin = max(margin, SUBJECT_MARGIN)
    if c.holds(query.identifiers).any():
        margin = max(margin, IDENTIFIER_MARGIN)
    return float(np.interp(margin, _MARGINS, _SCORES))


def behind(totals: Floats) -> Floats:
    """How far each is behind the first. One wide gap, as after an identifier, counts as less."""
    drops = np.zeros(len(totals))
    np.minimum(totals[:-1] - totals[1:], ODDS_TO_FADE, out=drops[1:])
    return drops.cumsum()


def scores(best: float, totals: Floats, support: Mask) -> Floats:
    """From the best hit's score down."""
    faded = best * np.exp(behind(totals) / -ODDS_TO_FADE) * np.where(support, 1, UNSUPPORTED_SHARE)
    return np.minimum.accumulate(faded).round(4)


def supported(c: Candidates, speaker: Floats, period: Floats) -> Mask:
    """Whether anything but a prior speaks for each candidate."""
    found: Mask = period >= SUPPORTING_FIT
    if c.inquiry.view.size > SMALL_STORE:
        found |= (c.context_words > 0) | (c.context_meaning > 0) | (speaker > 0)
    else:
        found |= _plainly_related(c)
    if found.any():
        return found
    return np.ones_like(found) if c.inquiry.query.vague else speaker > 0


def _plainly_related(c: Candidates) -> Mask:
    """In a small store every passage is someone's neighbour, so it must stand on its own."""
    inquiry = c.inquiry
    matches = (inquiry.words.emphasis == 1) @ c.window_counts.swapaxes(0, 1) >= SUPPORTING_COUNT
    found: Mask = matches[SELF] | (matches[1 : 1 + len(c.questions)] * c.questions).any(axis=0)
    if c.gist.reported > 0.5:
        found |= matches[1] & c.inside[1]
    if inquiry.meaning is not None and inquiry.gist.vector is not None:
        cosines = _cosines(inquiry.view.vectors(c.positions), inquiry.gist.vector)
        found |= cosines >= max(SUPPORTING_COSINE, float(SUPPORTING_SHARE * cosines.max()))
    return found


def _margin(c: Candidates, best: Ints, vectors: Floats | None, fullness: float) -> float:
    """By how much the strongest candidate clears what is needed, in units of cosine."""
    cover = _cover(c, best)
    needed = _scaled(NEEDED_COVER, fullness) - PERSONAL_COVER * c.gist.personal
    margins = MARGIN_PER_COVER * (cover - needed)
    if vectors is not None and c.inquiry.gist.vector is not None:
        evidence = _cosines(vectors, c.inquiry.gist.vector) + COSINE_PER_COVER * cover
        with_vector = np.maximum(
            evidence - _scaled(NEEDED_COSINE, fullness),
            MARGIN_PER_COVER * (cover - COVER_THAT_ALWAYS_PASSES),
        )
        margins = np.where(vectors.any(axis=1), with_vector, margins)
    return float(margins.max())


def _scaled(bounds: tuple[float, float], fullness: float) -> float:
    return bounds[0] + (bounds[1] - bounds[0]) * min(fullness, 1)


def _cover(c: Candidates, best: Ints) -> Floats:
    """The share of the query that each passage and its neighbours hold. Rare words count most."""
    inquiry, words = c.inquiry, c.inquiry.words
    weights = [
        emphasis
        * math.log((inquiry.view.size + SMALL_STORE) / (holders + 1))
        * (1 + 2 * math.sqrt(rarity(term)))
        * (NAME_WEIGHT if term in inquiry.query.capitalized else 1)
        for term, emphasis, holders in zip(
            words.terms, words.emphasis.tolist(), words.holders.tolist(), strict=True
        )
    ]
    # A long prompt is about several things, and no one passage can cover it.
    whole = math.sqrt(sum(weights) * sum(sorted(weights)[-TYPICAL_TERMS:])) or 1
    matched = np.minimum(c.context_counts[:, best] / NEAR_MATCH, 1)
    cover: Floats = np.array(weights) @ matched / whole
    return cover


def _is_rare_phrase(c: Candidates, best: Ints) -> bool:
    """Even everyday words are worth finding when only a passage or two has them."""
    holders = c.inquiry.words.holders
    return bool(len(holders) and holders.min() <= FEW_HOLDERS and c.exact[:, best].all(0).any())


def _cosines(vectors: Floats, query: Array) -> Floats:
    direction = query.astype(np.float32)
    cosines: Floats = vectors @ direction / max(math.sqrt(direction @ direction), 1)
    return cosines
