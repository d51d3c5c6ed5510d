"""The statements of a segment's passages: a row each, with its subject and its own vector."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import apsw
import numpy as np

from ...db.sql import one_of
from .arrays import (
    Array,
    Floats,
    Ints,
    dots,
    grown,
    inverse_lengths,
    length_of,
    ranges,
    run_starts,
)

MOST_PER_PASSAGE = 15
NOT_THEIR_OWN = 0.25  # What is left of the chance for a sentence in a quotation or a paste.

_FIELDS = np.dtype([("lasting", "f4"), ("scale", "f4"), ("subject", "u1")])
_SPAN = MOST_PER_PASSAGE + 1


class Said(NamedTuple):
    """Some passages' statements. Arrays have a value for each."""

    owner: Ints
    """Which of those passages holds it."""
    lasting: Floats
    subject: Ints
    cosine: Floats
    """With the query, or exactly 0 where there is none."""


class Statements:
    """Arrays only grow, so a span that a recall has read is always inside them.

    A *span* is a passage's first row and its count in one number, so that both change at once.
    """

    def __init__(self) -> None:
        self._size = 0
        self._rows: Array = np.empty(0, _FIELDS)
        self._vectors: Array = np.empty((0, 0), np.int8)

    @property
    def nbytes(self) -> int:
        return self._rows.nbytes + self._vectors.nbytes

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Array]) -> "Statements":
        statements = cls()
        statements._size = int(arrays["size.statements"][0])
        statements._rows = arrays["statements.rows"].view(_FIELDS)
        statements._vectors = arrays["statements.vectors"]
        return statements

    def arrays(self, spans: Ints) -> tuple[dict[str, Array], Ints]:
        """Only the statements in these spans, and the spans that they then have."""
        firsts, counts = np.divmod(spans, _SPAN)
        places = ranges(firsts, counts)
        arrays = {
            "statements.rows": self._rows[places].view(f"V{_FIELDS.itemsize}"),
            "statements.vectors": self._vectors[places],
            "size.statements": np.array([len(places)]),
        }
        return arrays, ((counts.cumsum() - counts) * _SPAN + counts).astype(spans.dtype)

    def snapshot(self) -> "Statements":
        """It shares the vectors. See `Segment.snapshot`."""
        other = copy.copy(self)
        other._rows = self._rows.copy()
        return other

    def read(
        self, db: apsw.Connection, model: int | None, columns: dict[str, Array], rows: Ints
    ) -> None:
        """Bring the statements of these rows of the segment up to date, and its columns too."""
        row_of = dict(zip(columns["passage"][rows].tolist(), rows.tolist(), strict=True))
        wanted = one_of("s.passage", row_of)
        sql = f"""
            SELECT s.passage, ifnull(e.lasting, s.lasting) * iif(s.own, 1, {NOT_THEIR_OWN}) chance,
                ifnull(e.subject, s.subject), e.vector
            FROM statements s LEFT JOIN statement_vectors e ON e.statement = s.pk AND e.model = ?
            WHERE {wanted.sql} ORDER BY s.passage, chance DESC, s.pk"""
        found: list[Any] = db.execute(sql, (model, *wanted.values)).fetchall()
        if not found:
            return
        passages, lasting, subjects, vectors = zip(*found, strict=True)
        owners = np.array([row_of[pk] for pk in passages])
        starts = np.flatnonzero(run_starts(owners))
        counts, owners = np.diff(starts, append=len(found)), owners[starts]
        firsts = self._room(columns["statements"][owners], counts)
        places = ranges(firsts, counts)
        self._rows["lasting"][places], self._rows["subject"][places] = lasting, subjects
        self._set_vectors(places, vectors)
        columns["statements"][owners] = firsts * _SPAN + np.minimum(counts, MOST_PER_PASSAGE)
        for name in ("lasting", "subject"):
            columns[name][owners] = self._rows[name][firsts]

    def forget(self, spans: Ints) -> None:
        places = ranges(*np.divmod(spans, _SPAN))
        self._rows[places], self._vectors[places] = 0, 0

    def of(self, spans: Ints, query: Array | None) -> Said:
        """`query` is a quantized vector."""
        firsts, counts = np.divmod(spans, _SPAN)
        places = ranges(firsts, counts)
        rows = self._rows.take(places)
        cosines = np.zeros(len(places), np.float32)
        if query is not None and self._vectors.shape[1]:
            cosines = (
                dots(self._vectors.take(places, axis=0), query) * rows["scale"] / length_of(query)
            )
        return Said(np.arange(len(spans)).repeat(counts), rows["lasting"], rows["subject"], cosines)

    def _room(self, spans: Ints, counts: Ints) -> Ints:
        """Each passage's first row: where it was, if it has as many as before."""
        firsts, held = np.divmod(spans.astype(np.intp), _SPAN)
        moved = held != counts
        self.forget(spans[moved])
        ends = self._size + counts[moved].cumsum()
        firsts[moved] = ends - counts[moved]
        self._size += int(counts[moved].sum())
        if self._size > len(self._rows):
            self._vectors = grown(self._vectors, self._size)
            self._rows = grown(self._rows, self._size)
        return firsts

    def _set_vectors(self, places: Ints, blobs: Sequence[bytes | None]) -> None:
        known = np.array([bool(blob) for blob in blobs])
        self._rows["scale"][places[~known]] = 0
        if not known.any():
            return
        matrix = np.frombuffer(b"".join(filter(None, blobs)), np.int8).reshape(known.sum(), -1)
        if not self._vectors.shape[1]:
            self._vectors = np.zeros((len(self._rows), matrix.shape[1]), np.int8)
        self._vectors[places[known]] = matrix
        self._rows["scale"][places[known]] = inverse_lengths(matrix)
