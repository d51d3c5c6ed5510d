"""Spot the same event told twice, so that a model that counts does not count it twice."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...text.periods import Period
from ...text.terms import query_terms
from ..index.arrays import Floats
from ..slices import QuotedRecord
from .block import Excerpt, relative_dates

ALIKE_COSINE = 0.9  # Two purchases that differ in one word come close to this.
ALIKE_OVERLAP = 0.6
# Two accounts that put something on the same day need less in common.
SAME_DAY_COSINE = 0.65
SAME_DAY_OVERLAP = 0.3
LONGEST_OCCASION = 7  # Days. Much can happen twice in "last year".

_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True, slots=True)
class _Account:
    source: QuotedRecord
    words: frozenset[str]
    numbers: frozenset[str]
    periods: list[Period]

    @classmethod
    def of(cls, excerpt: Excerpt) -> "_Account":
        text = excerpt.text
        dates = relative_dates(text, excerpt.day) if excerpt.dated else []
        for found in reversed(dates):  # "Yesterday" and "3 days ago" may be one day.
            text = text[: found.start] + text[found.end :]
        words, numbers = frozenset(query_terms(text)), frozenset(_NUMBER.findall(text))
        return cls(excerpt.source, words, numbers, [found.period for found in dates])


def find_retellings(
    excerpts: list[Excerpt], cosines: Floats
) -> Iterator[tuple[QuotedRecord, QuotedRecord]]:
    """Each later account with the earliest that it repeats. `cosines` has every pair."""
    accounts = [_Account.of(excerpt) for excerpt in excerpts]
    order = sorted(range(len(accounts)), key=lambda at: (accounts[at].source.time, at))
    alike = cosines.tolist()
    for place, later in enumerate(order):
        for earlier in order[:place]:
            if _retells(accounts[later], accounts[earlier], alike[later][earlier]):
                yield accounts[later].source, accounts[earlier].source
                break


def _retells(later: _Account, earlier: _Account, cosine: float) -> bool:
    shared = len(later.words & earlier.words)
    overlap = shared / max(len(later.words) + len(earlier.words) - shared, 1)
    if cosine < SAME_DAY_COSINE and overlap < SAME_DAY_OVERLAP:
        return False
    one, other = later.source, earlier.source
    if one.pk == other.pk or (one.session_id and one.session_id == other.session_id):
        return False
    if (one.user_id, one.role, one.speaker) != (other.user_id, other.role, other.speaker):
        return False
    if later.numbers - earlier.numbers and earlier.numbers - later.numbers:
        return False  # Order 17 is not order 18.
    met = [(a, b) for a in later.periods for b in earlier.periods if _meet(a, b)]
    if later.periods and earlier.periods and not met:
        return False  # "I ran today" on two days is two runs.
    if any(max(a.days, b.days) <= LONGEST_OCCASION for a, b in met):
        return cosine >= SAME_DAY_COSINE if cosine else overlap >= SAME_DAY_OVERLAP
    return cosine >= ALIKE_COSINE if cosine else overlap >= ALIKE_OVERLAP


def _meet(one: Period, other: Period) -> bool:
    return one.first <= other.last and other.first <= one.last
