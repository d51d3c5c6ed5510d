"""A query set against the permitted passages, and the cheap first pass that picks candidates."""

import numpy as np

from ...statements.subjects import SUBJECTS
from ..index.arrays import Floats, Ints
from ..index.segment import ROLES
from ..index.view import View
from ..query import Query
from .field import Field, around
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

# The first pass only has to keep the best few among hundreds, so rough weights will do.
_WORDS_AROUND = np.array([0.7, 1.0, 4.0, 2.0, 1.2], np.float32)  # Two after, to two before.
_MEANING_AROUND = np.array([0.1, 0.15, 0.6, 0.3, 0.15], np.float32)
_SESSION, _LENGTH = map(np.float32, (0.4, 0.06))
_SUBJECT, _PERIOD, _ROLE, _IDENTIFIER = map(np.float32, (3, 4.5, 2, 30))
_LASTING, _NEEDED = 3, 12

# A vast view is narrowed down first. For each candidate that is wanted, so many passages get their
# exact cosine, and so many of those come into the field, with this many neighbours on each side.
POOL, SEEDS, NEIGHBOURS = 16, 2, 6
_WORDS_ALONE, _MEANING_ALONE = np.float32(6), 1.1  # They stand for the neighbours' too.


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
        self.field = Field(view)
        """Where the candidates are from."""

    @property
    def reliance(self) -> float:
        """How far meaning may stand in for words. Even a multilingual model is best at English."""
        return self.trust * (RELIANCE_ABROAD if self.query.is_foreign else 1)

    def promising(self, depth: int, skip: Ints) -> Ints:
        """The positions of about `depth` of the likeliest passages, in order of position."""
        count = min(depth, self.view.size - len(skip))
        if count == self.view.size or count <= 0:
            return np.arange(max(count, 0))
        priors = self._priors()
        priors[skip] = -np.inf
        if self.view.is_vast:
            self._narrow(priors, count)
        return self.field.best(self._rough(priors), count)

    def _narrow(self, priors: Floats, count: int) -> None:
        view, meaning = self.view, self.meaning
        pool = self.field.best(
            self._alone(self.field, priors), POOL * count, varied_as=count // 8 + 1
        )
        if meaning:
            meaning.refine(view, pool)
        pooled = Field(view, pool)
        seeds = pooled.best(self._alone(pooled, priors), SEEDS * count)
        positions = around(view, seeds, NEIGHBOURS)
        if meaning:
            meaning.refine(view, positions)
        self.words.keep_to(view.session.take(seeds))
        self.field = Field(view, positions)

    def _alone(self, field: Field, priors: Floats) -> Floats:
        """As `_rough`, without a look at any other passage."""
        alone = _WORDS_ALONE * field.of(self._rough_words)
        alone += field.of(priors)
        if self.meaning:
            alone += np.float32(_MEANING_ALONE * self.trust) * field.of(self.meaning.of_passages)
        return alone

    def _rough(self, priors: Floats) -> Floats:
        field = self.field
        rough = _blurred(field.of(self._rough_words), _WORDS_AROUND)
        if self.meaning:
            rough += _blurred(field.of(self.meaning.of_passages), _MEANING_AROUND * self.trust)
        rough += _SESSION * field.best_in_session(rough)
        rough += field.of(priors)
        return rough

    def _priors(self) -> Floats:
        """What speaks for each passage of the view, besides its words and its meaning."""
        view, words, gist = self.view, self.words, self.gist
        of_users = gist.reported < LIKELY
        priors = view.kept(("priors", of_users), lambda: _standing(view, of_users=of_users)).copy()
        if self.subjects:
            priors += _SUBJECT * (view.column("speaker") == self.subjects[0].speaker)
        if self.said_in:
            days, lengths = view.days
            priors += (_PERIOD * said_during(days, self.said_in)).repeat(lengths)
        if self.told_in:
            told = view.kept("telling", lambda: np.flatnonzero(view.column("told_day") != 0))
            periods = view.take("told_day", told), view.take("told_days", told)
            priors[told] += _PERIOD * told_of(*periods, self.told_in)
        if gist.has_needs or gist.general > LIKELY:
            worth = _LASTING * (gist.request + gist.general * IS_INSTRUCTION)
            worth += _NEEDED * gist.needs if gist.has_needs else 0
            priors += view.column("lasting") * worth.take(view.column("subject"))
        for number, term in enumerate(words.terms):
            if term in self.identifiers:
                priors[words.positions[words.exact & (words.term == number)]] += _IDENTIFIER
        return priors


def _standing(view: View, *, of_users: bool) -> Floats:
    priors: Floats = _LENGTH * np.minimum(view.column("length"), 30)
    if of_users:
        priors -= _ROLE * (view.column("role") == ASSISTANT)
    return priors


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
