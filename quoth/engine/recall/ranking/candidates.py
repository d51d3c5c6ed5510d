"""The passages that are worth scoring in full, with their neighbours and all that signals read."""

from functools import cached_property

import numpy as np

from ...statements.subjects import SUBJECTS
from ..index.arrays import Array, Floats, Ints, Mask
from ..index.statements import Said
from ..index.view import View
from .first_pass import FirstPass
from .words import bm25

REACH = 3  # Passages on each side.
OFFSETS = np.array([0, *range(-1, -REACH - 1, -1), *range(1, REACH + 1)])[:, None]
SELF, BEFORE = 0, slice(1, REACH + 1)

# A neighbour fades with the words in between, so that short messages reach further than long ones.
TERMS_TO_FADE = 60
FADE_PER_PASSAGE = 0.85
LENGTH_SAMPLE = 4096
TYPICAL_LASTING = 0.7  # Of a note or a document.

# How much of a neighbour's words a passage takes on.
QUESTION_SHARE = 0.85
OWN_EARLIER_SHARE = 0.45
OTHER_SHARE = 0.22

_IS_VITAL = np.array([name.startswith(("health.", "diet.")) for name in SUBJECTS])

# For each offset, the offsets that lie between it and the candidate.
_BETWEEN = ((OFFSETS * OFFSETS.T > 0) & (abs(OFFSETS.T) < abs(OFFSETS))).astype(np.float32)
_FADES = (FADE_PER_PASSAGE ** np.maximum(np.abs(OFFSETS) - 1, 0)).astype(np.float32)


class Candidates:
    """Arrays have a column for each candidate. Those of its window have a row per offset."""

    def __init__(self, inquiry: FirstPass, positions: Ints) -> None:
        self.inquiry = inquiry
        self.intent = inquiry.query.intent
        self.gist = inquiry.gist
        self.positions = positions
        self._view = view = inquiry.view
        self._columns: dict[str, Array] = {}

        wanted = positions + OFFSETS
        self._window = np.minimum(np.maximum(wanted, 0), view.size - 1)
        sessions = view.session.take(self._window)
        self.session = sessions[SELF]
        self.inside = (sessions == self.session) & (wanted == self._window)
        self.speakers = self._around("speaker")
        roles = self._around("role")
        own_voice = (self.speakers == self.speakers[SELF]) & (roles == roles[SELF])

        lengths = self._around("length").astype(np.float32)
        nearness = self.inside * _FADES * np.exp(_BETWEEN @ lengths / -TERMS_TO_FADE)
        asks = view.take("asks", self._window[BEFORE]) & ~own_voice[BEFORE]
        self.questions: Floats = nearness[BEFORE] * asks
        """How near each earlier passage is, where it is someone else's question."""
        shares = np.full_like(nearness, OTHER_SHARE)
        shares[SELF] = 1
        shares[BEFORE] += own_voice[BEFORE] * np.float32(OWN_EARLIER_SHARE - OTHER_SHARE)
        shares[BEFORE] += asks * np.float32(QUESTION_SHARE - OTHER_SHARE)
        self.shares: Floats = shares * nearness

        counts, exact = inquiry.words.counts_at(self._window)
        self.exact: Mask = exact
        """A row for each of the query's terms."""
        self.window_counts: Floats = counts
        self.context_counts: Floats = np.einsum("tok,ok->tk", counts, self.shares)
        lengths /= view.kept("usual_length", lambda: _usual_length(view))
        weights = inquiry.words.weights.astype(np.float32)
        self.words: Floats = bm25(weights, counts[:, SELF], lengths[SELF])
        mean_length = (self.shares * lengths).sum(axis=0) / self.shares.sum(axis=0)
        self.context_words: Floats = bm25(weights, self.context_counts, mean_length)

    def __getitem__(self, column: str) -> Array:
        if column not in self._columns:
            self._columns[column] = self._view.take(column, self.positions)
        return self._columns[column]

    @cached_property
    def zeros(self) -> Floats:
        return np.zeros(len(self.positions), np.float32)

    @cached_property
    def meaning(self) -> Floats:
        """Closeness in meaning across the window, and 0 throughout when there are no vectors."""
        if self.inquiry.meaning is None:
            return np.zeros(self._window.shape, np.float32)
        around: Floats = self.inquiry.meaning.of_passages.take(self._window)
        return around

    @cached_property
    def context_meaning(self) -> Floats:
        """Scaled so that its spread does not grow with the number of neighbours."""
        spread = np.sqrt(np.square(self.shares).sum(axis=0))
        blend: Floats = (self.meaning * self.shares).sum(axis=0) / spread
        return blend

    @cached_property
    def said(self) -> Said:
        meaning = self.inquiry.meaning
        return self._view.statements(self.positions, meaning.vector if meaning else None)

    @cached_property
    def lasting(self) -> Floats:
        """The chance that each holds a lasting statement. Only messages are read for those."""
        return np.where(self["is_message"], self["lasting"], np.float32(TYPICAL_LASTING))

    @cached_property
    def needed(self) -> Floats:
        """From 0 to 1: how far the prompt depends on the subject of a statement in each."""
        return self._needed(1)

    @cached_property
    def vital(self) -> Floats:
        """As `needed`, where the subject is health or diet."""
        return self._needed(_IS_VITAL)

    def best_said(self, values: Floats) -> Floats:
        """For each candidate, the highest of its statements' values, or 0."""
        best = self.zeros.copy()
        np.maximum.at(best, self.said.owner, values)
        return best

    def holds(self, terms: frozenset[str]) -> Floats:
        """The share of these terms of the query that each candidate has."""
        rows = [row for row, term in enumerate(self.inquiry.words.terms) if term in terms]
        shares: Floats = self.exact[rows].sum(axis=0) / len(rows) if rows else self.zeros
        return shares

    def _needed(self, subjects: Mask | int) -> Floats:
        if not (self.gist.has_needs and len(self.said.owner)):
            return self.zeros
        worth = np.sqrt(self.gist.needs) * subjects
        return self.best_said(self.said.lasting * worth[self.said.subject])

    def _around(self, column: str) -> Array:
        values = self._view.take(column, self._window)
        self._columns[column] = values[SELF]
        return values


def _usual_length(view: View) -> float:
    sample = view.column("length")[:: 1 + view.size // LENGTH_SAMPLE]
    return max(int(sample.sum()) / len(sample), 1)
