"""A query set against the permitted passages, and the cheap first pass that picks candidates."""

import numpy as np

from ...statements.subjects import SUBJECTS
from ..index.arrays import Floats, Ints, run_starts
from ..index.segment import ROLES
from ..index.view import View
from ..query import Query
from .gist import Gist
from .meaning import closeness
from .speakers import find_subjects
from .time_match import said_during, settle_years, told_of
from .words import Words

ASSISTANT = ROLES.index("assistant")
USER = ROLES.index("user")
LIKELY = 0.25
RELIANCE_ABROAD = 0.65
IS_INSTRUCTION = np.array([name.startswith("instruction.") for name in SUBJECTS], np.float32)
PASSAGES_PER_RECORD = 4  # With more than this on average, long records are crowding others out.

# The first pass only has to keep the best few among hundreds, so rough weights will do.
_WORDS_AROUND = np.array([0.7, 1.0, 4.0, 2.0, 1.2], np.float32)  # Two after, to two before.
_MEANING_AROUND = np.array([0.1, 0.15, 0.6, 0.3, 0.15], np.float32)
_SESSION, _LENGTH = map(np.float32, (0.4, 0.06))
_SUBJECT, _PERIOD, _ROLE, _IDENTIFIER = map(np.float32, (3, 4.5, 2, 30))
_LASTING, _NEEDED = 3, 12


class FirstPass:
    def __init__(self, view: View, query: Query, gist: Gist) -> None:
        self.view = view
        self.query = query
        self.gist = gist
        self.subjects = find_subjects(view, query)
        self.names = frozenset().union(*(subject.terms for subject in self.subjects))
        self.words = Words(view, query, self.names)
        self.identifiers = _identifiers(query, self.words)
        self.said_in = settle_years(view, query.said_in)
        same = query.told_in == query.said_in
        self.told_in = self.said_in if same else settle_years(view, query.told_in)
        self._rough_words = self.words.rough()
        self.meaning = closeness(view, gist.vector, self._rough_words)
        self.trust = gist.trust if self.meaning else 0.0

    @property
    def reliance(self) -> float:
        """How far meaning may stand in for words. Even a multilingual model is best at English."""
        return self.trust * (RELIANCE_ABROAD if self.query.is_foreign else 1)

    def promising(self, depth: int, skip: Ints) -> Ints:
        """The positions of about `depth` of the likeliest passages, in order of position."""
        count = min(depth, self.view.size - len(skip))
        if count == self.view.size or count <= 0:
            return np.arange(max(count, 0))
        rough = self._rough()
        rough[skip] = -np.inf
        chosen = _highest(rough, count)
        if len(others := self._besides_repeats(rough, chosen)):
            chosen = np.union1d(chosen, others)
        wanted = min(count // PASSAGES_PER_RECORD, self.view.records)
        if np.count_nonzero(run_starts(self.view.take("record", chosen))) < wanted:
            peaks = _peaks(rough, self.view.column("record"))
            return np.union1d(chosen, peaks[_highest(rough[peaks], min(wanted, len(peaks)))])
        return chosen

    def _besides_repeats(self, rough: Floats, chosen: Ints) -> Ints:
        """As many again, when the same few texts fill most of the places."""
        wordings = np.unique(self.view.take("wording", chosen))
        if 2 * len(wordings) > len(chosen):
            return chosen[:0]
        rest = np.flatnonzero(~np.isin(self.view.column("wording"), wordings) & np.isfinite(rough))
        return rest[_highest(rough[rest], min(len(chosen), len(rest)))] if len(rest) else rest

    def _rough(self) -> Floats:
        view, words, gist = self.view, self.words, self.gist
        rough = _blurred(self._rough_words, _WORDS_AROUND)
        if self.meaning is not None:
            rough += _blurred(self.meaning.of_passages, _MEANING_AROUND * gist.trust)
        best_in_session = view.best_in_sessions(rough)
        rough += (_SESSION * best_in_session).take(view.session)
        rough += _LENGTH * np.minimum(view.column("length"), 30)
        if self.subjects:
            rough += _SUBJECT * (view.column("speaker") == self.subjects[0].speaker)
        if self.said_in:
            rough += _PERIOD * said_during(view.column("day"), self.said_in)
        if self.told_in:
            told = told_of(view.column("told_day"), view.column("told_days"), self.told_in)
            rough += _PERIOD * told
        if gist.reported < LIKELY:
            rough -= _ROLE * (view.column("role") == ASSISTANT)
        if gist.has_needs or gist.general > LIKELY:
            worth = _LASTING * (gist.request + gist.general * IS_INSTRUCTION)
            worth += _NEEDED * gist.needs if gist.has_needs else 0
            rough += view.column("lasting") * worth.take(view.column("subject"))
        for number, term in enumerate(words.terms):
            if term in self.identifiers:
                rough[words.positions[words.exact & (words.term == number)]] += _IDENTIFIER
        return rough


def _highest(values: Floats, count: int) -> Ints:
    least = np.partition(values, -count)[-count]
    chosen = np.flatnonzero(values >= least)
    if len(chosen) > count:  # Of those that tie, the last to be stored stay.
        tied = np.flatnonzero(values[chosen] == least)
        return np.delete(chosen, tied[: len(chosen) - count])
    return chosen


def _peaks(values: Floats, records: Ints) -> Ints:
    """The position of each record's best passage, unless all of them are skipped."""
    starts = np.flatnonzero(run_starts(records))
    best = np.maximum.reduceat(values, starts).repeat(np.diff(starts, append=len(values)))
    peaks = np.flatnonzero((values == best) & np.isfinite(values))
    return peaks[run_starts(records[peaks])]


def _blurred(values: Floats, kernel: Floats) -> Floats:
    reach = len(kernel) // 2
    return np.convolve(values, kernel)[reach:-reach]


def _identifiers(query: Query, words: Words) -> frozenset[str]:
    """Those of the query, and a plain number where it is most of what the query has to go on."""
    held = (words.weights * (words.holders > 0)).tolist()
    numbers = [
        term
        for term, weight in zip(words.terms, held, strict=True)
        if term.isdigit() and term not in query.light and weight > 0.4 * sum(held)
        if len(term) > 1 or len(words.terms) <= 3
    ]
    return query.identifiers.union(numbers)
