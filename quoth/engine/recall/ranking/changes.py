"""Bring along the later message that tells how a good hit's subject has changed.

"We moved to Denver" shares no word with "I live in Austin", or with "Where do I live?". It is by
the same person, later, a little like both, and worded as a change. That is a guess, so it only
orders the two, and neither is hidden.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...embeddings.embedders import quantize
from ...statements.classifier import read_change
from ...statements.features import others_in
from ...statements.subjects import SINGLE, SUBJECTS
from ..index.arrays import Floats, Ints, Mask
from .candidates import Candidates
from .first_pass import USER
from .meaning import direction_of
from .restatements import LASTING, LEAD

Reader = Callable[[Ints], list[str]]
"""The text at each of some positions, or "" where it is no longer permitted."""

ANCHORS = 2
ANCHORS_WITHIN = 2.0  # Of the best total.
RIVALS = 3  # For each anchor. Their text is read.

# The log-odds that a message follows up an anchor, before its text is read.
BASE = -5.0
PER_COSINE = 7.5  # To the anchor and to the query, above that of the author's eighth closest.
USUAL_COSINES, USUAL_PLACE, MOST_COSINE = 0.2, 8, 0.55
SAME_SUBJECT, SAME_SINGLE_SUBJECT = 0.5, 2.0
UNREAD_SUBJECT, UNREAD_WORD = 1.5, 1.5  # These stand in for the cosine.
PER_TO_QUERY, USUAL_TO_QUERY = 6.0, 0.25
PER_ELSEWHERE, USUAL_ELSEWHERE = 7.0, 0.25
LEAST_LIKENESS = 0.7
SAME_FORM = 1.0  # Both give a number, or both a name.
PRESENT = 1.3
SHORT_TERMS, LONG_ANCHOR, LONG_RIVAL = 14, -1.6, -0.5  # A long message is about many things.

# And after. The first two are for each unit of log-odds that a text tells of a change.
PER_CHANGE, PER_OWN_CHANGE = 1.15, -0.5
SUREST_CHANGE = 4.0
OTHER_PEOPLE = -6.0

WORTH_READING, COMES_ALONG, LIKELY = -4.5, -3.0, -0.5
BEHIND = 1.0  # Where it follows its anchor, when the question is not about the present.

_IS_SINGLE = np.isin(np.arange(len(SUBJECTS)), list(SINGLE))


class _Rivals(NamedTuple):
    anchor: int
    later: Ints
    odds: Floats


def lifts(
    c: Candidates, totals: Floats, supported: Mask, read: Reader
) -> tuple[Floats, dict[int, int]]:
    """What to add to each total, and for each anchor that is likely followed up, by which."""
    lift, followed = c.zeros.copy(), dict[int, int]()
    leads = _asks_of_now(c)
    found = [_rivals(c, anchor) for anchor in _anchors(c, totals, supported, leads=leads)]
    for anchor, later, odds in _with_texts(c, [one for one in found if len(one.later)], read):
        if (best := float(odds.max())) < (COMES_ALONG if leads else LIKELY):
            continue
        # Of several that are likely, the last tells how things stand.
        likely = later[odds >= min(best, max(best - 1, LIKELY))]
        place = _last(c, likely)
        ahead = min(best - LIKELY, LEAD) if leads else -BEHIND
        lift[place] = max(lift[place], totals[anchor] + ahead - totals[place])
        if best >= LIKELY:
            followed[anchor] = place
    return lift, followed


def _last(c: Candidates, places: Ints) -> int:
    return int(places[np.lexsort((c["record"][places], c["time"][places]))[-1]])


def _with_texts(c: Candidates, found: list[_Rivals], read: Reader) -> Iterator[_Rivals]:
    if not found:
        return
    places = np.unique(np.concatenate([[one.anchor, *one.later] for one in found]))
    texts = dict(zip(places.tolist(), read(c.positions[places]), strict=True))
    told = {place: _tells_of_change(text) for place, text in texts.items()}
    for anchor, later, unread in found:
        change = PER_CHANGE * np.array([told[place] for place in later])
        odds = unread + change + PER_OWN_CHANGE * told[anchor]
        for number in np.flatnonzero(odds >= COMES_ALONG).tolist():
            if _is_of_others(c.inquiry.query.text, texts[anchor], texts[later[number]]):
                odds[number] += OTHER_PEOPLE
        yield _Rivals(anchor, later, odds)


def _is_of_others(query: str, anchor: str, later: str) -> bool:
    """News of "my sister" is not news of me, or of "my brother"."""
    people = others_in(anchor)
    return not people & others_in(query) <= others_in(later) <= people


def _asks_of_now(c: Candidates) -> bool:
    query = c.inquiry.query
    is_dated = query.intent.earliest or bool(c.inquiry.said_in)
    return c.gist.present + c.gist.request > 0.5 and not (is_dated or query.bare)


def _anchors(c: Candidates, totals: Floats, supported: Mask, *, leads: bool) -> list[int]:
    """The user's best hits. A long one, or one on the past, must be on a subject like a home."""
    quoted = np.where(supported & ~c["is_distilled"], totals, -np.inf)
    best = np.argsort(-quoted)[: ANCHORS if leads else 1]
    fits = (quoted[best] > quoted[best[0]] - ANCHORS_WITHIN) & (c["role"][best] == USER)
    is_short = leads & (c["length"][best] <= 2 * SHORT_TERMS)
    is_single = (c["lasting"][best] > LASTING) & _IS_SINGLE[c["subject"][best]]
    fits &= c["is_message"][best] & (is_short | is_single)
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
    likeness = _likeness(c, anchor, theirs)
    odds = BASE + PRESENT * c.gist.present + likeness + _form(c, anchor)
    odds[~later | (likeness < LEAST_LIKENESS)] = -np.inf
    best = np.argsort(-odds)[:RIVALS]
    best = best[odds[best] >= max(WORTH_READING, odds[best[0]] - SUREST_CHANGE)]
    return _Rivals(anchor, best, odds[best] + _affinity(c, anchor, best, theirs))


def _affinity(c: Candidates, anchor: int, later: Ints, theirs: Mask) -> Floats:
    """A message far from the query, and close to some other earlier one, is news of that."""
    if not (len(later) and c.inquiry.trust) or c.gist.vector is None:
        return np.zeros(len(later))
    view, others = c.inquiry.view, np.flatnonzero(theirs & (c["record"] != c["record"][anchor]))
    vectors = view.vectors(c.positions[later])
    is_before = c["time"][others] < c["time"][later, None]
    cosines = np.where(is_before, vectors @ view.vectors(c.positions[others]).T, 0)
    elsewhere = cosines.max(axis=1, initial=USUAL_ELSEWHERE) - USUAL_ELSEWHERE
    to_query = vectors @ direction_of(c.gist.vector) - USUAL_TO_QUERY
    odds: Floats = c.inquiry.trust * (PER_TO_QUERY * to_query - PER_ELSEWHERE * elsewhere)
    return odds


def _names_the_same(c: Candidates, anchor: int) -> Mask:
    """News of Tom, or of ticket 17, names Tom or ticket 17."""
    query, inquiry = c.inquiry.query, c.inquiry
    names = (query.capitalized | inquiry.identifiers) - inquiry.names - query.light
    rows = [n for n, term in enumerate(inquiry.words.terms) if term in names and c.exact[n, anchor]]
    return np.asarray(c.exact[rows].all(axis=0))


def _form(c: Candidates, anchor: int) -> Floats:
    long = np.log(np.maximum(c["length"] / SHORT_TERMS, 1))
    odds: Floats = LONG_ANCHOR * long[anchor] + LONG_RIVAL * long
    for form in ("has_number", "has_name"):
        odds += SAME_FORM * c.inquiry.trust * c[form] * c[form][anchor]
    return odds


def _likeness(c: Candidates, anchor: int, theirs: Mask) -> Floats:
    """What speaks for each having the anchor's subject, in log-odds."""
    subject, trust, view = int(c["subject"][anchor]), c.inquiry.trust, c.inquiry.view
    same = (c["subject"] == subject) * (np.minimum(c["lasting"], c["lasting"][anchor]) > LASTING)
    odds: Floats = same * np.float64(SAME_SINGLE_SUBJECT if subject in SINGLE else SAME_SUBJECT)
    if trust < 1:
        shared = c.exact[c.exact[:, anchor] & (c.inquiry.words.emphasis == 1)].any(axis=0)
        odds += (1 - trust) * (UNREAD_WORD * shared + UNREAD_SUBJECT * same * (subject in SINGLE))
    if trust and c.gist.vector is not None:
        both = view.vectors(c.positions[[anchor]])[0] + direction_of(c.gist.vector)
        cosines = view.cosines_at(c.positions, quantize(both)) * np.sqrt(both @ both)
        others = cosines[theirs & (c["record"] != c["record"][anchor])]
        usual = np.sort(np.append(others, [USUAL_COSINES] * USUAL_PLACE))[-USUAL_PLACE]
        odds += trust * PER_COSINE * np.minimum(cosines - usual, MOST_COSINE)
    return odds


def _tells_of_change(text: str) -> float:
    """In log-odds."""
    chance = read_change(text)
    odds = np.log((chance + 1e-6) / (1 - chance + 1e-6))
    return float(np.clip(odds, -SUREST_CHANGE, SUREST_CHANGE))
