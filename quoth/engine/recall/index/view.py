"""The permitted passages of one recall. The ranker sees nothing else, so hidden text cannot move a
term statistic, become a neighbour or shift a score.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np

from . import signs
from .arrays import Array, Floats, Ints, dots, joined, length_of, run_starts
from .segment import sign_columns
from .selection import Selection
from .statements import Said

T = TypeVar("T")

SMALL = 4096  # Up to here, a whole column is cheaper to keep than to look through.
FITTED_ON, PRIOR_WEIGHT = 1024, 500
USUAL_COSINE_PER_SIGN = 2  # Were all the signs to turn.


class View:
    """A user's selection and the shared one, end to end. Positions run by session, then by time."""

    def __init__(self, selections: Sequence[Selection]) -> None:
        self._parts = [part for part in selections if len(part.rows)]
        *self._offsets, self.size = accumulate((len(part.rows) for part in self._parts), initial=0)
        self.records = sum(part.records for part in self._parts)
        self.is_vast = any(map(_is_vast, self._parts))
        self._memo = self._parts[0].memo(self._parts[1:]) if self._parts else {}

    def kept(self, key: Hashable, create: Callable[[], T]) -> T:
        """Something small that follows from the passages alone, kept until one of them changes.

        It must not refer to the view.
        """
        if key not in self._memo:
            self._memo[key] = create()
        found: T = self._memo[key]
        return found

    @property
    def session_starts(self) -> Ints:
        """The position of each session's first passage. A record with no session is its own."""
        starts = (part.session_starts for part in self._parts)
        return self.kept("session_starts", lambda: _shifted([*starts], self._offsets))

    @property
    def session(self) -> Ints:
        """For each position, the number of its session."""
        return self.kept("session", self._sessions)

    @property
    def speakers(self) -> dict[int, str]:
        """Names by code. Some may have no permitted passage, so check the `speaker` column."""
        names = (pair for part in self._parts for pair in part.speakers.items())
        return self.kept("speakers", lambda: dict(names))

    @property
    def unembedded(self) -> int:
        """How many passages have no vector."""
        counts = (np.count_nonzero(part.column("scale")) for part in self._parts)
        return self.kept("unembedded", lambda: self.size - int(sum(counts)))

    @property
    def days(self) -> tuple[Ints, Ints]:
        """The `day` column in runs: each one's day, and its length."""
        return self.kept("days", lambda: _runs(self.column("day")))

    def column(self, name: str) -> Array:
        if len(self._parts) == 1:
            return self._parts[0].column(name)
        parts = (part.column(name) for part in self._parts)
        return self.kept(("column", name), lambda: joined([*parts]))

    def best_in_sessions(self, values: Floats) -> Floats:
        if len(self.session_starts) == self.size:
            return values
        return np.maximum.reduceat(values, self.session_starts)

    def take(self, name: str, positions: Ints) -> Array:
        """A column's values at some positions, with no pass over the rest."""
        if self.size <= SMALL:
            return self.column(name).take(positions)
        return self._gather([part.by_row[name] for part in self._parts], positions)

    def occurrences(self, terms: Sequence[str]) -> tuple[Ints, Ints, Ints]:
        """Three arrays: which term, the position that holds it, and how often."""
        found: tuple[list[Array], ...] = ([], [], [])
        for part, offset in zip(self._parts, self._offsets, strict=True):
            which, rows, counts = part.postings.lookup(terms)
            positions = part.position.take(rows)
            if len(part.rows) < len(part.position) and not (permitted := positions >= 0).all():
                which, positions, counts = which[permitted], positions[permitted], counts[permitted]
            if offset:
                positions += offset
            for arrays, array in zip(found, (which, positions, counts), strict=True):
                arrays.append(array)
        return joined(found[0]), joined(found[1]), joined(found[2])

    def cosines(self, vector: Array) -> Floats:
        """Each passage's cosine with a quantized vector, which means nothing where it has none.

        In a vast view they are estimates.
        """
        cosines = joined([_scan(part, vector) for part in self._parts])
        cosines /= length_of(vector)
        return cosines

    def cosines_at(self, positions: Ints, vector: Array) -> Floats:
        """Exact ones, for only some passages, and 0 where one has no vector yet."""
        return (
            dots(self._quantized(positions), vector) * self._scales(positions) / length_of(vector)
        )

    def vectors(self, positions: Ints) -> Floats:
        """Rows of unit length, or of zeros where there is no vector yet."""
        vectors: Floats = self._quantized(positions) * self._scales(positions)[:, None]
        return vectors

    def statements(self, positions: Ints, query: Array | None) -> Said:
        """Those of the passages at some positions, which are in order."""
        spans, found = self.take("statements", positions), []
        if len(self._parts) == 1:
            return self._parts[0].statements.of(spans, query)
        bounds = positions.searchsorted([*self._offsets, self.size]).tolist()
        for part, (start, end) in zip(self._parts, pairwise(bounds), strict=True):
            said = part.statements.of(spans[start:end], query)
            found.append(said._replace(owner=said.owner + start))
        return Said(*(joined(list(arrays)) for arrays in zip(*found, strict=True)))

    def _sessions(self) -> Ints:
        firsts = accumulate((len(part.session_starts) for part in self._parts), initial=0)
        return _shifted([part.session for part in self._parts], list(firsts))

    def _quantized(self, positions: Ints) -> Array:
        width = max(part.vectors.shape[1] for part in self._parts)
        matrices = [
            part.vectors if part.vectors.shape[1] else np.zeros((len(part.vectors), width), np.int8)
            for part in self._parts
        ]
        return self._gather(matrices, positions)

    def _scales(self, positions: Ints) -> Floats:
        return self._gather([part.by_row["scale"] for part in self._parts], positions)

    def _gather(self, by_row: list[Array], positions: Ints) -> Array:
        if len(self._parts) == 1:
            return by_row[0].take(self._parts[0].rows.take(positions), axis=0)
        values = np.empty(positions.shape + by_row[0].shape[1:], by_row[0].dtype)
        for part, offset, array in zip(self._parts, self._offsets, by_row, strict=True):
            inside = (positions >= offset) & (positions < offset + len(part.rows))
            values[inside] = array[part.rows[positions[inside] - offset]]
        return values


def _scan(part: Selection, vector: Array) -> Floats:
    vectors, scale = part.vectors, part.by_row["scale"][: len(part.vectors)]
    if not vectors.shape[1]:
        return np.zeros(len(part.rows), np.float32)
    if _is_vast(part):
        return _estimate(part, vector)
    if 4 * len(part.rows) < len(vectors):
        return _scan_rows(part, part.rows, vector)
    return (dots(vectors, vector) * scale).take(part.rows)


def _scan_rows(part: Selection, rows: Ints, vector: Array) -> Floats:
    return dots(part.vectors.take(rows, axis=0), vector) * part.by_row["scale"].take(rows)


def _estimate(part: Selection, vector: Array) -> Floats:
    """From signs, by a line that is fitted to a sample of the permitted passages."""
    columns = [column[: len(part.vectors)] for column in sign_columns(part.by_row)]
    by_row = signs.disagreements(columns, vector)
    sample = part.rows[:: 1 + len(part.rows) // FITTED_ON]
    sample = sample[part.by_row["scale"].take(sample) > 0]
    apart, exact = by_row.take(sample).astype(np.float32), _scan_rows(part, sample, vector)
    usual, mean = (values.sum() / max(len(sample), 1) for values in (apart, exact))
    apart -= usual
    # A few passages, or copies of one, say little, so the slope leans on what signs usually mean.
    prior = -USUAL_COSINE_PER_SIGN * length_of(vector) / len(vector)
    slope = np.float32((apart @ exact + PRIOR_WEIGHT * prior) / (apart @ apart + PRIOR_WEIGHT))
    estimates: Floats = by_row.take(part.rows) * slope
    estimates += mean - usual * slope
    return estimates


def _is_vast(part: Selection) -> bool:
    """It goes by the permitted passages, so that hidden ones change nothing."""
    return len(part.rows) > signs.VAST


def _runs(values: Ints) -> tuple[Ints, Ints]:
    starts = np.flatnonzero(run_starts(values))
    return values[starts], np.diff(starts, append=len(values))


def _shifted(arrays: list[Array], offsets: list[int]) -> Array:
    pairs = zip(arrays, offsets, strict=False)
    return joined([array + offset if offset else array for array, offset in pairs])
