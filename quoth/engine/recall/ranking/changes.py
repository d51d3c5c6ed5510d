"""Bring along the later message that tells how a good hit's subject has changed.

"We moved to Denver" shares no word with "I live in Austin", or with "Where do I live?". It is by
the same person, later, a little like both, and worded as a change. That is a guess, so it only
orders the two, and neither is hidden.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...statements.classifier import read_change
from ...statements.features import others_in
from ...statements.subjects import SINGLE
from ...text.languages import ENGLISH
from ...text.passages import split_sentences
from ...text.terms import terms
from ..index.arrays import Floats, Ints, Mask
from .candidates import Candidates
from .first_pass import USER
from .meaning import direction_of
from .restatements import LEAD

Reader = Callable[[Ints], dict[int, str]]
"""The text at each of some positions, where it is still permitted."""

ANCHORS = 3
ANCHORS_WITHIN = 2.5  # Of the best total.
RIVALS = 4  # For each anchor. Their text is read.
SENTENCES_READ = 4

# Likeness is in units of cosine, above what is usual for the author.
USUAL_COSINE, PRIOR_PASSAGES = 0.08, 10
LEAST_LIKENESS, MOST_LIKENESS = 0.15, 0.6
SAME_SUBJECT, SAME_SINGLE_SUBJECT, SHARED_WORD = 0.1, 0.3, 0.3

# The log-odds that a message follows up an anchor.
BASE, PER_LIKENESS = -5.5, 11.0
PER_CHANGE, PER_OWN_CHANGE = 0.9, -0.5  # For each unit of log-odds that it tells of a change.
SUREST_CHANGE = 4.0
OTHER_PEOPLE = -5.0
COMES_ALONG = -2.0
BEHIND = 1.0  # Where it follows its anchor, when the question is not about the present.


class _Rivals(NamedTuple):
    anchor: int
    later: Ints
    likeness: Floats


def lifts(c: Candidates, totals: Floats, supported: Mask, read: Reader) -> tuple[Floats, dict[int, int]]:
    """What to add to each total, and for each anchor that is likely followed up, by which."""
    lift, followed = c.zeros.copy(), dict[int, int]()
    leads = _asks_of_now(c)
    found = [_rivals(c, anchor) for anchor in _anchors(c, totals, supported, leads=leads)]
    if not (found := [rivals for rivals in found if len(rivals.later)]):
        return lift, followed
    places = np.unique(np.concatenate([[rivals.anchor, *rivals.later] for rivals in found]))
    read_texts = read(c.positions[places])
    texts = {place: read_texts.get(int(c.positions[place]), "") for place in places.tolist()}
    told = {place: _tells_of_change(text) for place, text in texts.items()}
    for anchor, later, likeness in found:
        odds = BASE + PER_LIKENESS * likeness + PER_OWN_CHANGE * told[anchor]
        odds += PER_CHANGE * np.array([told[place] for place in later])
        people = others_in(texts[anchor])
        asked = people & others_in(c.inquiry.query.text)
        odds += OTHER_PEOPLE * np.array([not asked <= others_in(texts[place]) <= people for place in later])
        if (best := float(odds.max())) < (COMES_ALONG if leads else 0):
            continue
        # Of several that are likely, the last tells how things stand.
        likely = later[odds >= min(best, max(best - 1, 0))]
        place = int(likely[c["time"][likely].argmax()])
        ahead = min(best, LEAD) if leads else -BEHIND
        lift[place] = max(lift[place], totals[anchor] + ahead - totals[place])
        followed[anchor] = place
    return lift, followed


def _asks_of_now(c: Candidates) -> bool:
    query = c.inquiry.query
    if query.intent.earliest or c.inquiry.said_in or c.gist.present + c.gist.request < 0.5:
        return False
    return len(terms(query.text)) > len(query.terms) or query.language != ENGLISH  # Not keywords.


def _anchors(c: Candidates, totals: Floats, supported: Mask, *, leads: bool) -> list[int]:
    """The user's best hits. Of the past, only a lasting statement is worth following up."""
    quoted = np.where(supported & ~c["is_distilled"], totals, -np.inf)
    best = np.argsort(-quoted)[: ANCHORS if leads else 1]
    fits = (quoted[best] > quoted[best[0]] - ANCHORS_WITHIN) & (c["role"][best] == USER)
    fits &= c["is_message"][best] & (leads | (c["lasting"][best] > 0.5))
    anchors: list[int] = best[fits].tolist()
    return anchors


def _rivals(c: Candidates, anchor: int) -> _Rivals:
    """The likeliest of the same author's later messages."""
    theirs = c["is_message"] & (c["role"] == USER) & (c["speaker"] == c["speaker"][anchor])
    time, record = c["time"], c["record"]
    later = (time > time[anchor]) | ((time == time[anchor]) & (record > record[anchor]))
    later &= theirs & (c["wording"] != c["wording"][anchor]) & _names_the_same(c, anchor)
    if not later.any():
        return _Rivals(anchor, np.empty(0, np.intp), np.empty(0))
    likeness = np.where(later, _likeness(c, anchor, theirs), 0)
    best = np.argsort(-likeness)[:RIVALS]
    best = best[likeness[best] >= LEAST_LIKENESS]
    return _Rivals(anchor, best, np.minimum(likeness[best], MOST_LIKENESS))


def _names_the_same(c: Candidates, anchor: int) -> Mask:
    """News of Tom, or of ticket 17, names Tom or ticket 17."""
    query, inquiry = c.inquiry.query, c.inquiry
    names = (query.capitalized | inquiry.identifiers) - inquiry.names - query.light
    rows = [n for n, term in enumerate(inquiry.words.terms) if term in names and c.exact[n, anchor]]
    same: Mask = c.exact[rows].all(axis=0)
    return same


def _likeness(c: Candidates, anchor: int, theirs: Mask) -> Floats:
    """To the anchor and to the query together."""
    subject, trust = int(c["subject"][anchor]), c.inquiry.trust
    same = (c["subject"] == subject) * np.sqrt(c["lasting"] * c["lasting"][anchor])
    likeness: Floats = same * (SAME_SINGLE_SUBJECT if subject in SINGLE else SAME_SUBJECT)
    if trust < 1:
        shared = (c.exact & c.exact[:, [anchor]])[c.inquiry.words.emphasis == 1].any(axis=0)
        likeness += (1 - trust) * (SHARED_WORD * shared + likeness / 2)
    if trust and c.gist.vector is not None:
        cosines = c.vectors @ (c.vectors[anchor] + direction_of(c.gist.vector))
        others = theirs & (c["record"] != c["record"][anchor])
        usual = (cosines[others].sum() + 2 * USUAL_COSINE * PRIOR_PASSAGES) / (others.sum() + PRIOR_PASSAGES)
        likeness += trust * (cosines - usual)
    return likeness


def _tells_of_change(text: str) -> float:
    """Log-odds, for its likeliest sentence."""
    sentences = split_sentences(text)[:SENTENCES_READ]
    chance = max((read_change(text[start:end]) for start, end in sentences), default=0)
    odds = np.log((chance + 1e-6) / (1 - chance + 1e-6))
    return float(np.clip(odds, -SUREST_CHANGE, SUREST_CHANGE))
