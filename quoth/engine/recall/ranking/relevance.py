"""Whether anything answers the query at all.

Ranking always crowns a winner, so this goes by evidence that means the same for any query: the
plain cosine, the share of the query's words that a passage covers, and the kind of prompt.
"""

import math

import numpy as np

from ...statements.subjects import SUBJECTS
from ...text.languages import UNDETERMINED
from ...text.related import rarity
from ..index.arrays import Floats, Ints, Mask
from .candidates import SELF, Candidates
from .first_pass import USER
from .meaning import direction_of

GATE = 0.3  # The score of a best hit that only just passes.

# What it takes to pass, in a store of one passage and in one of FULL_STORE or more. The more there
# are, the closer the nearest comes by chance.
NEEDED_COSINE = (0.24, 0.44)
NEEDED_COVER = (0.38, 0.5)
FULL_STORE = 600
COVER_THAT_ALWAYS_PASSES = 0.7
COSINE_PER_COVER = 0.25  # Where there is a vector, this much of the cover adds to the cosine.
MARGIN_PER_COVER = 0.6
COINCIDENCE_MARGIN = 0.3

# A question about one's own life is meant for memory, and a request may well depend on it. Where
# the model cannot read the prompt, an answer in other words shows no likeness at all.
QUESTION_MARGIN, REQUEST_MARGIN = (0.14, 0.13), (0.0, 0.12)
UNREAD_QUESTION_MARGIN, UNREAD_REQUEST_MARGIN = 0.28, 0.2
# In another language, by the log-odds of a personal prompt. The less likely, the more must match.
FOREIGN_ODDS, FOREIGN_MARGINS = (-4, 2), (-0.2, 0.4)
MAY_BE_PERSONAL = 0.2
MARGIN_PER_NEED = 0.15
LIFE_MARGIN = 0.1  # A dinner depends on who is asking, far more than a regular expression does.
CHAT_MARGIN = -0.6
# A question about the world is seldom answered by a chat, and often by a note or a document.
GENERAL_MARGIN, REFERENCE_MARGIN = -0.05, 0.04
VITAL_NEED = 0.33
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
OVERLAPPING, TERMS_PER_WORD = ("zh", "ja", "ko", "th"), 1.25  # Their terms are pairs of characters.

SMALL_STORE = 40
FEW_PASSAGES = 12  # Among so few, what shares nothing with a prompt is unlikely to bear on it.
SUPPORTING_COSINE = 0.17
SUPPORTING_SHARE = 0.45  # Of the best cosine.
SUPPORTING_COUNT = 0.15  # A related word must be this much of a match.
SUPPORTING_FIT = 0.5
SUPPORTING_NEED = 0.3
SUPPORTING_NEED_SHARE = 0.6  # Of the most needed.
LIKELY, SURE = 0.5, 0.7

_SAID_ALOUD = tuple(".!?。\uff01\uff1f")
_IS_LIFE = np.array([not name.startswith(("instruction.", "work.tools")) for name in SUBJECTS])


def confidence(c: Candidates, best: Ints, vectors: Floats | None, period: Floats) -> float:
    """From 0 to 1: how sure it is that the best candidates are about what the query asks."""
    query, gist = c.inquiry.query, c.gist
    in_period = bool(period[best].max() >= SUPPORTING_FIT)
    if query.vague and not _is_meant(c, best, in_period=in_period):
        return 0
    margin = _margin(c, best, vectors) + PERIOD_MARGIN * in_period
    margin += _for_the_world(c, best)
    if c.inquiry.subjects or (in_period and query.light.issuperset(query.terms)) or _is_vital(c):
        margin = max(margin, SUBJECT_MARGIN)
    if query.vague:
        margin = max(margin, SUBJECT_MARGIN)
    elif not _is_keyword(c, best):
        margin += CHAT_MARGIN * gist.chat**2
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
    gist = c.gist
    if gist.request + gist.present > LIKELY:
        least = max(SUPPORTING_NEED, SUPPORTING_NEED_SHARE * float(c.needed.max()))
        found |= (c.needed >= least) & (c["lasting"] > SURE)
    if _is_unread_abroad(c) and _needs_all_they_said(c, found):
        found |= c["role"] == USER
    if found.any():
        return found
    return np.ones_like(found) if c.inquiry.query.vague else speaker > 0


def _is_unread_abroad(c: Candidates) -> bool:
    """Neither the model nor the related words, which are English, can find a paraphrase."""
    return c.inquiry.trust < 1 and c.inquiry.query.is_foreign


def _needs_all_they_said(c: Candidates, found: Mask) -> bool:
    """For a prompt whose answer no signal can pick out."""
    gist = c.gist
    if c.inquiry.view.size <= FEW_PASSAGES:
        return gist.request > SURE and _of_life(c) > SURE
    return gist.request > LIKELY or (gist.personal > MAY_BE_PERSONAL and not found.any())


def _is_vital(c: Candidates) -> bool:
    """It is a request that depends on something known of the user's health or diet."""
    return c.gist.request > LIKELY and bool(c.vital.max() >= VITAL_NEED)


def _plainly_related(c: Candidates) -> Mask:
    """In a small store every passage is someone's neighbour, so it must stand on its own."""
    inquiry = c.inquiry
    matches = (inquiry.words.emphasis == 1) @ c.window_counts.swapaxes(0, 1) >= SUPPORTING_COUNT
    found: Mask = matches[SELF] | (matches[1 : 1 + len(c.questions)] * c.questions).any(axis=0)
    if c.gist.reported > LIKELY:
        found |= matches[1] & c.inside[1]
    if inquiry.trust == 1 and c.gist.vector is not None:
        cosines = inquiry.view.cosines_at(c.positions, c.gist.vector)
        found |= cosines >= max(SUPPORTING_COSINE, float(SUPPORTING_SHARE * cosines.max()))
    return found


def _margin(c: Candidates, best: Ints, vectors: Floats | None) -> float:
    """By how much the strongest candidate clears what is needed, in units of cosine."""
    gist, cover = c.gist, _cover(c, best)
    fullness = math.log(c.inquiry.view.size) / math.log(FULL_STORE)
    question = gist.personal - gist.request
    margins = MARGIN_PER_COVER * (cover - _scaled(NEEDED_COVER, fullness))
    margins += COINCIDENCE_MARGIN * _coincidence(c, best) + _benefit_of_doubt(c, best)
    if vectors is not None and gist.vector is not None:
        evidence = vectors @ direction_of(gist.vector) + COSINE_PER_COVER * cover
        with_vector = np.maximum(
            evidence - _scaled(NEEDED_COSINE, fullness),
            MARGIN_PER_COVER * (cover - COVER_THAT_ALWAYS_PASSES),
        )
        with_vector += _scaled(QUESTION_MARGIN, fullness) * question
        for_request = _scaled(REQUEST_MARGIN, fullness) + LIFE_MARGIN * _of_life(c)
        with_vector += for_request * gist.request
        margins = np.where(vectors.any(axis=1), with_vector, margins)
    return float(margins.max()) + MARGIN_PER_NEED * gist.request * float(c.needed.max())


def _for_the_world(c: Candidates, best: Ints) -> float:
    if not c["is_message"][best[0]]:
        return REFERENCE_MARGIN * c.gist.general
    return 0 if _is_unread_abroad(c) else GENERAL_MARGIN * c.gist.general


def _benefit_of_doubt(c: Candidates, best: Ints) -> float:
    """For a prompt that is judged by its words alone. Only a chat can lose by it."""
    gist = c.gist
    if _is_unread_abroad(c):
        odds = math.log((gist.personal + 1e-6) / (1 - gist.personal + 1e-6))
        margin = float(np.interp(odds, FOREIGN_ODDS, FOREIGN_MARGINS))
        return margin if c["is_message"][best[0]] else max(margin, 0)
    for_request = UNREAD_REQUEST_MARGIN * _of_life(c)
    return UNREAD_QUESTION_MARGIN * (gist.personal - gist.request) + for_request * gist.request


def _of_life(c: Candidates) -> float:
    """How much of what a request needs lies outside the user's tools and instructions."""
    return float(c.gist.needs @ _IS_LIFE) if c.gist.has_needs else 0


def _coincidence(c: Candidates, best: Ints) -> Floats:
    """From 0 to 1: how far chance would not bring so many of the query's words into one passage.

    It asks nothing of the words that are missing, which are many where words inflect.
    """
    words, size = c.inquiry.words, c.inquiry.view.size + SMALL_STORE
    surprise = (np.log(size / (words.holders + 0.5)) * words.emphasis) @ c.exact[:, best]
    if c.inquiry.query.language in OVERLAPPING:
        surprise /= TERMS_PER_WORD
    values: Floats = (surprise / math.log(size) - 1).clip(0, 1)
    return values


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


def _is_keyword(c: Candidates, best: Ints) -> bool:
    """A lone word reads much like a greeting, so one that a passage has is taken as a search."""
    query = c.inquiry.query
    text = query.text.strip()
    is_word = " " not in text and not text.endswith(_SAID_ALOUD)
    if query.language == UNDETERMINED:  # It has no small word for the classifier to go by.
        is_lone = query.bare or not text.endswith(_SAID_ALOUD)
    elif c.gist.chat > SURE:
        is_lone = is_word and query.language not in OVERLAPPING
    else:
        is_lone = query.bare or is_word
    return is_lone and bool(c.exact[:, best].all(axis=0).any())


def _is_meant(c: Candidates, best: Ints, *, in_period: bool) -> bool:
    """Whether a query of everyday words asks something, or is a phrase that few passages have."""
    gist = c.gist
    if gist.personal - gist.request > LIKELY or (in_period and gist.chat < LIKELY):
        return True
    is_small_talk = gist.chat > SURE and c.inquiry.query.light
    if (is_small_talk or c.inquiry.query.is_foreign) and not _is_keyword(c, best):
        return False
    holders = c.inquiry.words.holders
    return bool(len(holders) and holders.min() <= FEW_HOLDERS and c.exact[:, best].all(0).any())
