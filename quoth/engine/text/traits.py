"""What ranking knows of a passage besides its terms, packed into a few bytes at write time.

Traits are stored, so a change to them needs a migration that rebuilds the passages.
"""

import re
import zlib
from datetime import date

import numpy as np

from .dates import find_dates
from .tokens import cost
from .word_classes import FIRST_PERSON, NUMBER_WORDS, TIME_WORDS

TRAITS = np.dtype(
    [
        ("length", "<u2"),  # In terms.
        ("cost", "<u2"),
        ("asks", "?"),  # Holds a question.
        ("ends_asking", "?"),
        ("dated", "?"),  # Names a date that can be worked out.
        ("timed", "?"),  # Speaks of time at all.
        ("has_name", "?"),
        ("has_number", "?"),
        ("first_person", "u1"),
        ("told_day", "<i4"),  # The first day of the shortest period that it names, or 0.
        ("told_days", "<u2"),
        ("sketch", "<u8"),
    ]
)
SKETCH_BITS = 64
SKETCHED_TERMS = 32

QUESTION_MARKS = ("?", "\uff1f", "\u061f")
_ASKS = re.compile(r"\?(?![\w.=])|[\uff1f\u061f]")  # Not the one in a URL or in `a?.b`.
_NAME = re.compile(r'[a-z] [A-Z][a-z]|"[A-Z]')
_DIGIT = re.compile(r"\d")


def describe(text: str, terms: list[str], said_on: date) -> bytes:
    distinct = set(terms)
    periods = [mention.period for mention in find_dates(text, said_on)]
    told = min(periods, key=lambda period: period.days, default=None)
    traits = (
        len(terms),
        cost(text),
        bool(_ASKS.search(text)) or text.endswith(QUESTION_MARKS),
        text.endswith(QUESTION_MARKS),
        bool(periods),
        bool(periods) or not distinct.isdisjoint(TIME_WORDS),
        bool(_NAME.search(text)),
        bool(_DIGIT.search(text)) or not distinct.isdisjoint(NUMBER_WORDS),
        min(sum(map(terms.count, distinct & FIRST_PERSON)), 255),
        told.first.toordinal() if told else 0,
        min(told.days, 2**16 - 1) if told else 0,
        _sketch(distinct),
    )
    return np.array(traits, TRAITS).tobytes()


def _sketch(terms: set[str]) -> int:
    """A bit for each term, to tell how far two passages share their words without reading them."""
    hashes = sorted(map(zlib.crc32, map(str.encode, terms)))[:SKETCHED_TERMS]
    return sum({1 << value % SKETCH_BITS for value in hashes})
