"""One audience's index in a process's memory, from its saved copy or from the records."""

import hashlib
import threading
import weakref
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

import apsw
import numpy as np

from quoth.types.recall import Question

from ...db.access import Actor, permit_recall
from ...db.deadlines import deadline
from ...db.sql import Where, where
from . import saved
from .arrays import Array, spare_rows
from .saved import Key
from .segment import Segment, count_passages
from .selection import Selection

SELECTIONS_KEPT = 16
TYPICAL_PASSAGE_BYTES = 700
ENTRY_OVERHEAD_BYTES = 8000
MAPPED_SECONDS = 0.5


class Snapshot(NamedTuple):
    """What is saved: a segment, and the selection of a recall that sets no limit of its own."""

    seq: int
    segment: Segment
    usual: Selection

    def arrays(self) -> tuple[dict[str, Array], dict[str, int]]:
        """And how many rows to leave free after those that grow."""
        arrays, new_rows = self.segment.arrays()
        growing = [name for name in arrays if name.startswith(("column", "vectors", "statements"))]
        return arrays | {
            "usual.rows": new_rows[self.usual.rows],
            "usual.expires_at": np.array([self.usual.expires_at], np.int64),
            "usual.digest": np.frombuffer(digest_of(_usual_condition()), np.uint8),
        }, {name: spare_rows(len(arrays[name])) for name in growing}


class Held:
    """An audience's segment, how far it has caught up, and the selections last made from it."""

    def __init__(self, key: Key, on_rebuilt: Callable[[Key, int], None]) -> None:
        self.lock = threading.Lock()
        self._key = key
        self._on_rebuilt = on_rebuilt
        self._segment: Segment | None = None
        self._mapped: saved.File | None = None
        self._seq = -1
        self._selections: dict[bytes, tuple[int, Selection]] = {}

    @property
    def nbytes(self) -> int:
        if self._segment is None:
            return ENTRY_OVERHEAD_BYTES
        return ENTRY_OVERHEAD_BYTES + self._segment.nbytes + self._selected_bytes(self._segment)

    def current(self, digest: bytes, needed: int) -> Selection | None:
        seq, selection = self._selections.get(digest, (-1, None))
        return selection if selection and seq >= needed and not selection.has_expired else None

    def refresh(self, db: apsw.Connection, max_bytes: int) -> bool:
        """False when the audience has too many passages to hold. No caller shapes this work, and
        every later recall needs it, so it has no deadline."""
        try:
            first, seq = saved.log_span(db)
            is_caught_up = self._seq + 1 >= first and self._catch_up(db)
            if not (is_caught_up or (self._load(db, max_bytes) and self._catch_up(db))):
                self._forget()
                if count_passages(db, self._key.records) * TYPICAL_PASSAGE_BYTES > max_bytes:
                    return False
                self._segment = Segment.of_records(db, self._key.records, self._key.model)
                self._on_rebuilt(self._key, self._segment.size)
        except BaseException:
            self._forget()  # It may be half updated.
            raise
        self._seq = seq
        return True

    def snapshot(self, db: apsw.Connection, max_bytes: int) -> Snapshot:
        """In the snapshot that `refresh` read."""
        assert self._segment is not None
        usual = self.select(db, digest_of(_usual_condition()), _usual_condition(), max_bytes)
        return Snapshot(self._seq, self._segment.snapshot(), usual)

    def select(
        self, db: apsw.Connection, digest: bytes, condition: Where, max_bytes: int
    ) -> Selection:
        """In the snapshot that `refresh` read."""
        segment, selections = self._segment, self._selections
        assert segment is not None
        permitted = self._key.records & condition
        _, selection = selections.pop(digest, (0, None))
        with deadline(db):
            if selection is None or selection.has_expired:
                selection = Selection.of(db, segment, permitted)
            else:
                selection = selection.caught_up(db, segment, permitted)
        selections[digest] = (self._seq, selection)
        while len(selections) > 1 and self._holds_too_much(segment, max_bytes):
            del selections[next(iter(selections))]
        return selection

    def _holds_too_much(self, segment: Segment, max_bytes: int) -> bool:
        count, share = len(self._selections), 1_000_000 + segment.nbytes // 2
        outweighed = count > 2 and self._selected_bytes(segment) > share
        return count > SELECTIONS_KEPT or outweighed or self.nbytes > max_bytes

    def _selected_bytes(self, segment: Segment) -> int:
        """With what older selections keep alive of the segment as it was."""
        selections = [selection for _, selection in self._selections.values()]
        shared = {part: size for one in selections for part, size in one.shared_bytes.items()}
        outgrown = shared.keys() - segment.bytes_by_part().keys()
        return sum(one.nbytes for one in selections) + sum(shared[part] for part in outgrown)

    def _forget(self) -> None:
        self._segment, self._selections, self._mapped = None, {}, None

    def _load(self, db: apsw.Connection, max_bytes: int) -> bool:
        self._forget()
        entry = saved.usable(db, self._key)
        if not entry or entry.passages * TYPICAL_PASSAGE_BYTES > max_bytes:
            return False
        if not (file := saved.File.of(db, entry)):
            return False
        self._take(entry, file.arrays())
        self._mapped = file
        weakref.finalize(self, file.close)
        timer = threading.Timer(MAPPED_SECONDS, _let_go, (weakref.ref(self), file))
        timer.daemon = True
        timer.start()
        return True

    def copy_in(self, file: saved.File) -> None:
        """A mapping answers the first recall at once. To keep it would hold up erasure, and crash
        the process if the file were cut short, so a copy soon takes its place."""
        arrays = file.copied() if self._mapped is file else None
        with self.lock:
            if self._mapped is file:
                self._forget()
                if arrays:
                    self._take(file.entry, arrays)

    def _take(self, entry: saved.Entry, arrays: dict[str, Array]) -> None:
        self._forget()
        self._seq = entry.seq
        self._segment = Segment.of_arrays(arrays, self._key.records, self._key.model)
        rows, expires_at = arrays["usual.rows"].astype(np.intp), int(arrays["usual.expires_at"][0])
        usual = Selection(self._segment, rows, {}, expires_at)
        self._selections[arrays["usual.digest"].tobytes()] = (entry.seq, usual)

    def _catch_up(self, db: apsw.Connection) -> bool:
        """False when there is no segment, or so much of it is dead that it should be made anew."""
        if (segment := self._segment) is None:
            return False
        recent = where("r.seq > ?", self._seq) & self._key.records
        sql = f"SELECT record, min(vector_only) FROM changes r WHERE {recent.sql} GROUP BY +record"
        changes = db.execute(sql, recent.values).fetchall()
        if changed := [int(row[0]) for row in changes if not row[1]]:  # type: ignore[arg-type]
            segment.reread(db, changed)
        if embedded := [int(row[0]) for row in changes if row[1]]:  # type: ignore[arg-type]
            segment.read_vectors(db, embedded)
        return segment.dead <= 100 + segment.size // 3


def digest_of(condition: Where) -> bytes:
    """What the cache knows a condition by, so that it keeps nothing of a caller's filters."""
    return hashlib.sha256(f"{condition.sql}\0{condition.values!r}".encode()).digest()


def _let_go(reference: weakref.ref[Held], file: saved.File) -> None:
    if held := reference():  # Otherwise it has left the cache, which closed the file.
        with closing(file):
            held.copy_in(file)


def _usual_condition() -> Where:
    return permit_recall(Actor(), Question.parse({"query": "anything"})).condition
