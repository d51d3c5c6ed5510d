"""One audience's active passages in memory: a row each, with postings and a quantized vector.

Rows are only ever appended. A record that changes has its rows marked dead and is read again.
A segment knows nothing of permissions: a `Selection` holds the rows that one permit allows.
"""

import copy
import json
import zlib
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, get_args

import apsw
import numpy as np

from quoth.types.records import DISTILLED_KINDS, Role

from ...db.sql import Where, one_of
from ...text.traits import TRAITS
from . import signs
from .arrays import Array, Ints, grown, inverse_lengths, places_of
from .postings import Postings
from .statements import Statements

ROLES: tuple[str, ...] = get_args(Role)
ROWS_PER_READ = 4000
# The columns that change in place, as vectors arrive.
FROM_VECTORS = ("scale", "statements", "lasting", "subject")

_UNIX_DAY = 719_163  # date(1970, 1, 1).toordinal()
_FROM_SQL = {
    "passage": ("p.pk", np.int64),
    "record": ("r.pk", np.int64),
    "thread": ("r.thread", np.int64),
    "time": ("r.occurred_at", np.int64),
    "day": (f"(r.occurred_at / 1000000 + r.utc_offset + {_UNIX_DAY} * 86400) / 86400", np.int32),
    "role": (
        f"CASE r.role {' '.join(f'WHEN {role!r} THEN {n}' for n, role in enumerate(ROLES))} END",
        np.uint8,
    ),
    "is_message": ("r.kind = 'message'", np.bool_),
    "is_distilled": (f"r.kind IN {DISTILLED_KINDS}", np.bool_),
}
_TYPES: dict[str, Any] = {
    **{name: dtype for name, (_, dtype) in _FROM_SQL.items()},
    **{name: TRAITS[name] for name in TRAITS.names or ()},
    "speaker": np.uint32,  # 0 for none.
    "alive": np.bool_,
    "scale": np.float32,  # One over the vector's length, or 0 while there is no vector.
    "wording": np.int32,  # A hash of its terms, in their order.
    "statements": np.int32,  # A span of `Statements`.
    "lasting": np.float32,  # Of its likeliest statement,
    "subject": np.uint8,  # as is this.
}
_ROW_BYTES = sum(np.dtype(dtype).itemsize for dtype in _TYPES.values())
_SIGNS = "signs."  # A vast segment also has these columns, by number.


class Segment:
    def __init__(self, records: Where, model: int | None) -> None:
        self.size = 0
        self.dead = 0
        self.embedded = 0
        self.columns: dict[str, Array] = {
            name: np.empty(0, dtype) for name, dtype in _TYPES.items()
        }
        self.vectors: Array = np.empty((0, 0), np.int8)
        self.postings = Postings()
        self.statements = Statements()
        self.speakers: dict[int, str] = {}
        self._model = model
        self._records = records

    @classmethod
    def of_records(cls, db: apsw.Connection, records: Where, model: int | None) -> "Segment":
        segment = cls(records, model)
        segment._reserve(count_passages(db, records))
        segment._read(db, records)
        return segment

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Array], records: Where, model: int | None) -> "Segment":
        segment = cls(records, model)
        segment.size = int(arrays["size"][0])
        segment.columns = {
            name.removeprefix("column."): array
            for name, array in arrays.items()
            if name.startswith("column.")
        }
        segment.vectors = arrays["vectors"]
        segment.postings = Postings.of_arrays(arrays)
        segment.statements = Statements.of_arrays(arrays)
        segment.speakers = dict(json.loads(arrays["speakers"].tobytes()))
        segment._add_signs()
        return segment

    def snapshot(self) -> "Segment":
        """To save while this one goes on changing. Vectors are too many to copy, and one that
        changes later belongs to a record that the log will have read again."""
        other = copy.copy(self)
        other.columns = {name: column[: self.size].copy() for name, column in self.columns.items()}
        other.statements = self.statements.snapshot()
        return other

    def arrays(self) -> tuple[dict[str, Array], Ints]:
        """With nothing left of dead rows, and each row's number among those that are left."""
        alive = self.columns["alive"][: self.size]
        new_rows = np.where(alive, alive.cumsum(dtype=np.int32) - 1, -1)
        rows = np.flatnonzero(alive) if self.dead else slice(self.size)
        columns = {name: column[rows] for name, column in self.columns.items()}
        statements, columns["statements"] = self.statements.arrays(columns["statements"])
        postings = self.postings.renumbered(new_rows) if self.dead else self.postings
        codes = np.unique(columns["speaker"]).tolist()
        speakers = json.dumps([(code, self.speakers[code]) for code in codes if code])
        return {
            **{f"column.{name}": column for name, column in columns.items()},
            "vectors": self.vectors[rows],
            "size": np.array([np.count_nonzero(alive)]),
            **statements,
            **postings.arrays(),
            "speakers": np.frombuffer(speakers.encode(), np.uint8),
        }, new_rows

    @property
    def nbytes(self) -> int:
        return sum(self.bytes_by_part().values())

    def bytes_by_part(self) -> dict[int, int]:
        """By the `id` of each part that growing replaces, and that a selection may hold on to."""
        return {
            id(self.columns): len(self.vectors)
            * (_ROW_BYTES + 8 * (len(self.columns) - len(_TYPES))),
            id(self.vectors): self.vectors.nbytes,
            id(self.statements): self.statements.nbytes,
            **{id(block): block.nbytes for block in self.postings.blocks},
        }

    @property
    def state(self) -> tuple[int, int, int]:
        """Counts that only grow, so they differ after any change."""
        return self.size, self.dead, self.embedded

    def reread(self, db: apsw.Connection, records: list[int]) -> None:
        """Catch up with records that were added, changed or removed."""
        stale = places_of(records, self.columns["record"][: self.size])
        self.dead += int(self.columns["alive"][stale].sum())
        self.columns["alive"][stale] = False
        self.columns["scale"][stale] = 0
        for array in (self.vectors, *sign_columns(self.columns)):
            array[stale] = 0
        self.statements.forget(self.columns["statements"][stale])
        self._read(db, one_of("r.pk", records) & self._records, by_pk=True)

    def read_vectors(self, db: apsw.Connection, records: list[int]) -> None:
        wanted = one_of("p.record", records)
        sql = f"""
            SELECT p.pk, e.vector FROM passages p
            CROSS JOIN vectors e ON e.passage = p.pk AND e.model = ? WHERE {wanted.sql}"""
        found = {row[0]: row[1] for row in db.execute(sql, (self._model, *wanted.values))}
        rows = places_of(list(found), self.columns["passage"][: self.size])
        rows = rows[self.columns["alive"][rows]]
        self._set_vectors(rows, [found[pk] for pk in self.columns["passage"][rows].tolist()])
        self.statements.read(db, self._model, self.columns, rows)

    def _read(self, db: apsw.Connection, records: Where, *, by_pk: bool = False) -> None:
        cursor = db.execute(
            f"""
            SELECT {", ".join(sql for sql, _ in _FROM_SQL.values())},
                r.speaker, p.traits, p.terms, e.vector
            FROM records r {"NOT INDEXED" if by_pk else ""}
            CROSS JOIN passages p ON p.record = r.pk
            LEFT JOIN vectors e ON e.passage = p.pk AND e.model = ?
            WHERE r.status = 'active' AND {records.sql}
            """,
            (self._model, *records.values),
        )
        while rows := list(islice(cursor, ROWS_PER_READ)):
            self._append(rows)
            added = np.arange(self.size - len(rows), self.size)
            self.statements.read(db, self._model, self.columns, added)

    def _append(self, rows: list[Any]) -> None:
        *numbers, speakers, traits, terms, vectors = zip(*rows, strict=True)
        first, end = self.size, self.size + len(rows)
        self._reserve(end)
        codes = {name: zlib.crc32(name.encode()) or 1 for name in set(speakers) if name}
        if not self.speakers.keys() >= set(codes.values()):
            self.speakers = self.speakers | {code: name for name, code in codes.items()}
        unpacked = np.frombuffer(b"".join(traits), TRAITS)
        for name, values in {
            **dict(zip(_FROM_SQL, numbers, strict=True)),
            **{name: unpacked[name] for name in TRAITS.names or ()},
            "speaker": [codes.get(name, 0) for name in speakers],
            "alive": True,
            "wording": [zlib.crc32(each.encode()) >> 1 for each in terms],
        }.items():
            self.columns[name][first:end] = values
        embedded = [at for at, vector in enumerate(vectors) if vector]
        self._set_vectors(first + np.array(embedded, np.intp), [vectors[at] for at in embedded])
        self.postings = self.postings.extended(first, terms)
        self.size = end
        self._add_signs()

    def _set_vectors(self, rows: Ints, blobs: Sequence[bytes]) -> None:
        if not blobs:
            return
        matrix = np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1)
        if not self.vectors.shape[1]:
            self.vectors = np.zeros((len(self.vectors), matrix.shape[1]), np.int8)
        # The vector goes in before its scale, so a recall under way sees all of it or none.
        self.vectors[rows] = matrix
        if columns := sign_columns(self.columns):
            for column, bits in zip(columns, signs.of_vectors(matrix).T, strict=True):
                column[rows] = bits
        self.columns["scale"][rows] = inverse_lengths(matrix)
        self.embedded += len(rows)
        self._add_signs()

    def _add_signs(self) -> None:
        if self.size > signs.VAST and self.vectors.shape[1] and not sign_columns(self.columns):
            steps = np.array_split(self.vectors, 1 + len(self.vectors) // signs.ROWS_PER_STEP)
            bits = np.concatenate([*map(signs.of_vectors, steps)]).T
            self.columns = self.columns | {f"{_SIGNS}{n}": row.copy() for n, row in enumerate(bits)}

    def _reserve(self, rows: int) -> None:
        if rows > len(self.vectors):
            self.columns = {name: grown(column, rows) for name, column in self.columns.items()}
            self.vectors = grown(self.vectors, rows)


def sign_columns(columns: Mapping[str, Array]) -> list[Array]:
    return [columns[f"{_SIGNS}{number}"] for number in range(len(columns) - len(_TYPES))]


def count_passages(db: apsw.Connection, records: Where) -> int:
    sql = f"SELECT count(*) FROM records r JOIN passages p ON p.record = r.pk WHERE {records.sql}"
    return int(db.execute(sql, records.values).get)
