"""The rows of a segment that one permit allows, in the order in which they were said."""

import copy
import json
import weakref
from collections.abc import Hashable, Sequence
from typing import Any

import apsw
import numpy as np

from quoth.types.common import clock

from ...db.sql import Where, one_of
from .arrays import Array, Ints, run_starts
from .segment import FROM_VECTORS, Segment

_ORDER = ("passage", "record", "time", "thread")  # For lexsort, so the last key comes first.
_BYTES_PER_ROW = 64  # With the columns that ranking usually asks for.
_OVERHEAD_BYTES = 4000  # The objects round its arrays, however few the rows.


# The other selections of a view, what is kept for that view, and how many rows those others have.
_Memo = tuple[list[weakref.ref["Selection"]], dict[Hashable, Any], int]


class Selection:
    """A snapshot: catching up makes a new one, so a recall under way is not disturbed.

    A *row* is a place in the segment, and a *position* is a place in this order.
    """

    def __init__(
        self, segment: Segment, rows: Ints, columns: dict[str, Array], expires_at: int
    ) -> None:
        self.rows = rows
        self.expires_at = expires_at
        self.seen = segment.state
        self.postings = segment.postings
        self.statements = segment.statements
        self.speakers = segment.speakers
        self.vectors = segment.vectors[: segment.size]
        self.by_row = segment.columns
        self.shared_bytes = segment.bytes_by_part()
        self._columns = columns
        self.position = np.full(segment.size, -1, dtype=np.intp)
        self.position[rows] = np.arange(len(rows))
        self.session_starts = np.flatnonzero(run_starts(self.column("thread")))
        self.session = np.arange(len(self.session_starts)).repeat(
            np.diff(self.session_starts, append=len(rows))
        )
        self._memo: _Memo = ([], {}, 0)
        self.records = int(np.count_nonzero(run_starts(self.column("record"))))

    @classmethod
    def of(cls, db: apsw.Connection, segment: Segment, permitted: Where) -> "Selection":
        rows, expires_at = _allowed(db, segment, 0, permitted, by_pk=False)
        return cls(segment, _in_order(segment, rows), {}, expires_at)

    @property
    def nbytes(self) -> int:
        rows = len(self.rows) + self._memo[2]
        return _OVERHEAD_BYTES + _BYTES_PER_ROW * rows + self.position.nbytes

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= clock.now()

    def memo(self, others: Sequence["Selection"]) -> dict[Hashable, Any]:
        """The same dictionary for as long as it is seen with the same others."""
        known, memo, _ = self._memo
        if known != (refs := [*map(weakref.ref, others)]):
            memo = {}
            self._memo = (refs, memo, sum(len(other.rows) for other in others))
        return memo

    def column(self, name: str) -> Array:
        """One value for each position."""
        if name not in self._columns:
            self._columns[name] = self.by_row[name][self.rows]
        return self._columns[name]

    def caught_up(self, db: apsw.Connection, segment: Segment, permitted: Where) -> "Selection":
        """Asks the file only about the rows that are new, and sorts only their sessions again."""
        size, dead, embedded = self.seen
        if self.seen == segment.state:
            return self
        rows, columns = self.rows, dict(self._columns)
        if embedded != segment.embedded:
            columns = {name: columns[name] for name in columns if name not in FROM_VECTORS}
        if (size, dead) == segment.state[:2]:
            same = copy.copy(self)
            same.seen, same.vectors, same._columns = segment.state, segment.vectors[:size], columns
            same._memo, same.shared_bytes = ([], {}, 0), segment.bytes_by_part()
            same.by_row = segment.columns
            return same
        if dead != segment.dead:
            alive = segment.columns["alive"][rows]
            rows, columns = rows[alive], {name: column[alive] for name, column in columns.items()}
        added, expires_at = _allowed(db, segment, size, permitted, by_pk=True)
        if len(added):
            threads = segment.columns["thread"][added]
            start, end = columns["thread"].searchsorted([threads.min(), threads.max() + 1])
            middle = _in_order(segment, np.concatenate([rows[start:end], added]))
            rows = np.concatenate([rows[:start], middle, rows[end:]])
            columns = {
                name: np.concatenate([column[:start], segment.columns[name][middle], column[end:]])
                for name, column in columns.items()
            }
        return Selection(segment, rows, columns, min(self.expires_at, expires_at))


def _allowed(
    db: apsw.Connection, segment: Segment, first_row: int, permitted: Where, *, by_pk: bool
) -> tuple[Ints, int]:
    """Which rows from this one on the permit allows, and when the first of them expires."""
    records = segment.columns["record"][first_row : segment.size]
    if by_pk:
        permitted = one_of("r.pk", np.unique(records).tolist()) & permitted
    pks, expires_at = db.execute(
        f"""
        SELECT json_group_array(r.pk), min(r.expires_at)
        FROM records r {"NOT INDEXED" if by_pk else ""} WHERE {permitted.sql}
        """,
        permitted.values,
    ).get
    allowed = np.isin(records, json.loads(pks)) & segment.columns["alive"][first_row : segment.size]
    return first_row + np.flatnonzero(allowed), clock.NEVER if expires_at is None else expires_at


def _in_order(segment: Segment, rows: Ints) -> Ints:
    ordered: Ints = rows[np.lexsort([segment.columns[name][rows] for name in _ORDER])]
    return ordered
