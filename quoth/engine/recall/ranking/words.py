"""Where a query's words occur among the permitted passages, and what each occurrence is worth."""

from collections.abc import Mapping

import numpy as np

from ...text.languages import ENGLISH, UNDETERMINED
from ...text.related import related_terms
from ..index.arrays import Floats, Ints, Mask, run_starts
from ..index.view import View
from ..query import Query

MOST_TERMS = 32  # A longer query keeps its rarest.
MOST_EXPANDED = 12
LIGHT_EMPHASIS = 0.4
ASIDE_EMPHASIS = 0.5
NAME_EMPHASIS = 0.02  # A speaker's name has a signal of its own.
UNRELATED = 0.3  # The cosine at which a related word would count for nothing.
RELATED_WORTH = 1.1
KIN = 0.85  # A compound and its half count as words with this cosine.

SATURATION = 0.7  # BM25's k1.
SESSION_SATURATION = 1.2
LENGTH_EFFECT = 0.4  # BM25's b.


class Words:
    """A related word counts as a fraction of the query's own, and for less if it is commoner."""

    def __init__(self, view: View, query: Query, names: frozenset[str]) -> None:
        self._view = view
        self.terms = query.terms
        if len(self.terms) > MOST_TERMS:
            self.terms = _rarest(view, query)
        emphasis = [
            (NAME_EMPHASIS if term in names else LIGHT_EMPHASIS if term in query.light else 1.0)
            * (ASIDE_EMPHASIS if term in query.aside else 1.0)
            for term in self.terms
        ]
        self.emphasis = np.array(emphasis) / max(emphasis, default=1)
        spellings, stands_for, worth = _expand(query, self.terms, names)
        which, self.positions, counts = _occurrences(view, query, spellings, len(self.terms))
        holders = np.bincount(which, minlength=len(spellings))
        idf = _idf(holders, view.size)
        worth *= np.minimum(idf / idf[stands_for], 1)

        self.holders: Ints = holders[: len(self.terms)]
        self.weights: Floats = idf[: len(self.terms)] * self.emphasis
        self.term: Ints = stands_for.take(which)
        """For each occurrence: the query's term that it stands for."""
        self.exact = which < len(self.terms)
        self.counts: Floats = worth.astype(np.float32).take(which)
        self.counts *= counts
        self._sessions = view.session.take(self.positions)
        self._session_weights = self._weights_in_sessions()

    def keep_to(self, sessions: Ints) -> None:
        """Forget the occurrences in all other sessions. The weights stay those of the view."""
        wanted = np.zeros(len(self._view.session_starts), np.bool_)
        wanted[sessions] = True
        kept = np.flatnonzero(wanted.take(self._sessions))
        self.positions, self._sessions = self.positions[kept], self._sessions[kept]
        self.term, self.exact, self.counts = self.term[kept], self.exact[kept], self.counts[kept]

    def rough(self) -> Floats:
        """A score for every passage that takes no account of length."""
        gains = _scaled(self.weights).astype(np.float32).take(self.term)
        gains *= self.counts / (self.counts + SATURATION)
        scores = np.zeros(self._view.size, np.float32)
        np.add.at(scores, self.positions, gains)
        return scores

    def counts_at(self, positions: Ints) -> tuple[Floats, Mask]:
        """For each term, its matches at rows of positions, and whether the first row has it."""
        slots, width = _slots(positions, self._view.size)
        found, wanted = slots[self.positions], slots[positions]
        cells = self.term * width + found
        exact = np.zeros((len(self.terms), width), np.bool_)
        exact.put(cells[self.exact], True)
        return self._tally(cells, width).take(wanted, axis=1), exact.take(wanted[0], axis=1)

    def in_sessions(self, sessions: Ints) -> Floats:
        """BM25 of whole sessions, in which a word's worth goes by how few sessions hold it."""
        view, total = self._view, len(self._view.session_starts)
        slots, width = _slots(sessions, total)
        counts = self._tally(self.term * width + slots[self._sessions], width)
        wanted, sizes = slots.take(sessions), np.zeros(width)
        ends = view.session_starts.take(sessions + 1, mode="clip")
        ends[sessions == total - 1] = view.size
        sizes[wanted] = ends - view.session_starts.take(sessions)
        sizes *= total / view.size
        return bm25(self._session_weights, counts, sizes, SESSION_SATURATION).take(wanted)

    def _weights_in_sessions(self) -> Floats:
        total = len(self._view.session_starts)
        held = np.zeros((len(self.terms), total), np.bool_)
        held.put((self.term * total + self._sessions)[self.exact], True)
        weights: Floats = _idf(np.array([*map(np.count_nonzero, held)]), total) * self.emphasis
        return weights

    def _tally(self, cells: Ints, width: int) -> Floats:
        sums = np.bincount(cells, self.counts, len(self.terms) * width)
        return sums.reshape(len(self.terms), width).astype(np.float32)


def bm25(weights: Floats, counts: Floats, lengths: Floats, k1: float = SATURATION) -> Floats:
    """`counts` has a row for each term, and `lengths` are multiples of the usual length."""
    saturated = counts / (counts + (k1 * (1 - LENGTH_EFFECT) + k1 * LENGTH_EFFECT * lengths))
    scores: Floats = _scaled(weights) @ saturated
    return scores


def _scaled(weights: Floats) -> Floats:
    """More words are more evidence, but not in proportion, since they go together."""
    scaled: Floats = weights / (sum(weights.tolist()) + 1e-9) ** 0.5
    return scaled


def _idf(holders: Ints, total: int) -> Floats:
    idf: Floats = np.log((total + 1) / (holders + 0.5))
    return idf


def _slots(wanted: Ints, total: int) -> tuple[Ints, int]:
    """A column for each number below the total, and how many there are. The unwanted share one."""
    if total <= wanted.size:
        return np.arange(total), total
    slots = np.zeros(total, np.int32)
    slots[wanted.ravel()] = np.arange(1, wanted.size + 1)
    return slots, wanted.size + 1


def _occurrences(view: View, query: Query, spellings: list[str], own: int) -> tuple[Ints, ...]:
    """As `View.occurrences`. The first few are the query's own, and are found in any form."""
    forms = [
        (n, form) for n, term in enumerate(spellings[:own]) for form in query.forms.get(term, ())
    ]
    which, positions, counts = view.occurrences([*spellings, *(form for _, form in forms)])
    if not forms or which.max(initial=0) < len(spellings):
        return which, positions, counts
    which = np.array([*range(len(spellings)), *(number for number, _ in forms)])[which]
    # One word is stored under several of its forms, so the commonest form gives the count.
    cells = which * view.size + positions
    order = np.lexsort((-counts.astype(np.int16), cells))
    kept = order[run_starts(cells[order])]
    return which[kept], positions[kept], counts[kept]


def _rarest(view: View, query: Query) -> list[str]:
    which = _occurrences(view, query, query.terms, len(query.terms))[0]
    holders = np.bincount(which, minlength=len(query.terms)).tolist()
    # An absent word cannot rank, but the relevance test must see that the query had such words.
    absent = [term for term, count in zip(query.terms, holders, strict=True) if not count]
    held = sorted(
        (term not in query.identifiers, term in query.aside, count, term)
        for term, count in zip(query.terms, holders, strict=True)
        if count
    )
    room = MOST_TERMS - MOST_TERMS * len(absent) // (len(query.terms) + 1)
    return ([term for *_, term in held[:room]] + absent)[:MOST_TERMS]


def _expand(
    query: Query, terms: list[str], names: frozenset[str]
) -> tuple[list[str], Ints, Floats]:
    """The terms and then their relatives, with the term that each stands for and its worth."""
    spellings, stands_for, cosines = list(terms), list(range(len(terms))), [1.0] * len(terms)
    taken, plain = names.union(terms), names | query.light
    for number in [n for n, term in enumerate(terms) if term not in plain][:MOST_EXPANDED]:
        relatives = _relatives(query, terms[number])
        if not relatives.keys().isdisjoint(taken):
            relatives = {other: cosine for other, cosine in relatives.items() if other not in taken}
        spellings += relatives
        stands_for += [number] * len(relatives)
        cosines += relatives.values()
    worth = RELATED_WORTH * (np.array(cosines) - UNRELATED)
    worth[: len(terms)] = 1
    return spellings, np.array(stands_for, np.intp), worth


def _relatives(query: Query, term: str) -> Mapping[str, float]:
    """Only English has a table of related words."""
    related = related_terms(term) if query.language in (ENGLISH, UNDETERMINED) else {}
    kin = query.kin.get(term)
    return {**related, **dict.fromkeys(kin, KIN)} if kin else related
