"""Bring along the later message that tells how a good hit's subject has changed.

"We moved to Denver" shares no word with "I live in Austin", or with "Where do I live?". It is by
the same person, later, on the same topic, and worded as a change. That is a guess, so it only
orders the two, and neither is hidden.
"""

import re
from typing import NamedTuple

import numpy as np

from ...text.word_classes import OF_ONESELF
from ..index.arrays import Floats, Ints, Mask
from . import judges
from .candidates import Candidates
from .first_pass import USER
from .restatements import LASTING
from .rivals import IS_SINGLE, SHORT_TERMS, Reader, Rivals, by_author

LEAD_WITHIN = 2.0  # Of the best total.
AHEAD = 0.05  # More than a restatement's lead.
BEHIND = 1.0  # Where a change follows its hit, when the question is not about the present.
LIKELY, FAIR, FAINT = 0.5, 0.15, 0.004
SURE = 0.8  # A note tells a model that a message may be out of date, so it takes more than a lift.

_OF_US = re.compile(r"\b(?:we|our|us|you|your)\b")


class Lifts(NamedTuple):
    """What to add to each total."""

    topic: Floats
    newer: Floats
    followed: dict[int, int]
    """For each candidate that has likely changed, the one that tells of it."""


def lifts(c: Candidates, totals: Floats, supported: Mask, read: Reader) -> Lifts | None:
    lead = lead_of(c, totals, supported)
    if lead is None or len(theirs := by_author(c, lead)) < 2:
        return None
    lens, judge = judges.load(judges.kind_for(c, lead))
    rivals = Rivals(c, totals, lead, theirs, lens)
    answers, follows = judge.chances(rivals.clues(read))
    places, topic, newer = rivals.places, c.zeros.copy(), c.zeros.copy()
    if _asks_of_now(c):
        # A faint chance counts only where the clues are good: a short match, read by the model.
        is_read = lens.has_vectors and not c.inquiry.query.is_foreign
        is_short = c["length"][places] <= 2 * SHORT_TERMS
        least = np.where(supported[places] & is_short & is_read, FAINT, FAIR if is_read else LIKELY)
        # With nothing but its topic to speak for it, a message must be sure to displace the lead.
        stands = supported[places] | (answers > SURE)
        current = answers @ (follows * (stands | ~np.eye(len(places), dtype=bool)))
        topic[places] = _raised(totals[places], answers * stands, np.maximum(least, FAIR))
        newer[places] = _raised(totals[places] + topic[places], current, least)
        return Lifts(topic, newer, _followed(places, follows, answers >= FAIR))
    is_lead = places == lead
    later = places[(follows[is_lead][0] >= FAIR) & ~is_lead]
    newer[later] = np.maximum(totals[lead] - BEHIND - totals[later], 0)
    return Lifts(topic, newer, _followed(places, follows, is_lead))


def lead_of(c: Candidates, totals: Floats, supported: Mask) -> int | None:
    """The user's best hit. A long one, or one on the past, must be on a subject like a home."""
    quoted = np.where(supported & ~c["is_distilled"], totals, -np.inf)
    own = np.where(c["is_message"] & (c["role"] == USER), quoted, -np.inf)
    lead = int(own.argmax())
    if own[lead] <= quoted.max() - LEAD_WITHIN:
        return None
    is_single = c["lasting"][lead] > LASTING and IS_SINGLE[c["subject"][lead]]
    return lead if is_single or (c["length"][lead] <= 2 * SHORT_TERMS and _asks_of_now(c)) else None


def _asks_of_now(c: Candidates) -> bool:
    query, gist = c.inquiry.query, c.gist
    if query.intent.earliest or c.inquiry.said_in or query.bare:
        return False
    if gist.present + gist.request > LIKELY:
        return True
    if query.intent.past or query.is_foreign or gist.reported > LIKELY:
        return False
    lowered = query.text.lower()
    return bool(OF_ONESELF.search(lowered) or _OF_US.search(lowered))


def _raised(totals: Floats, chances: Floats, least: Floats) -> Floats:
    """What puts the likeliest first, and the rest no further behind it than their odds are."""
    wanted = totals.max() + np.log(chances / chances.max() + 1e-30)
    wanted[chances.argmax()] += AHEAD * (chances.argmax() != totals.argmax())
    return np.where(chances >= least, np.maximum(wanted - totals, 0), 0)


def _followed(places: Ints, follows: Floats, among: Mask) -> dict[int, int]:
    pairs = np.argwhere((follows > SURE) & among[:, None])
    return {earlier: later for earlier, later in places[pairs].tolist() if earlier != later}
