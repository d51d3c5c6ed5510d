"""Hand a recall its permitted passages, from segments that are kept in step with the file.

Each recall first reads the file's change sequence, so every process sees every committed write.
"""

import hashlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import apsw

from ... import waits
from ...db.access import SHARED, Permit
from ...db.connection import Database
from ...db.deadlines import deadline
from ...db.sql import Where, either, one_of, where
from ...embeddings import vectors
from ...records.reads import holding_term
from .cache import IndexCache
from .segment import Segment, count_passages
from .selection import Selection
from .view import View

T = TypeVar("T")

EVERYONE = -1
SELECTIONS_KEPT = 16
TYPICAL_PASSAGE_BYTES = 700
ENTRY_OVERHEAD_BYTES = 8000

# For a set too large for the cache: how many of each term's newest matches become candidates.
MATCHES_PER_TERM = 500
CANDIDATE_TERMS = 32


@dataclass(frozen=True, slots=True)
class Reach:
    """Where a permit's records are, as of one change to the file."""

    permit: Permit
    audiences: tuple[int, ...]
    seq: int
    models: list[vectors.Model]
    source_seq: int
    """As `seq`, for sources. 0 if there never was one."""

    @property
    def records(self) -> Where:
        return either(map(_records_of, self.audiences)) & self.permit.condition


class Index:
    def __init__(self, database: Database, cache: IndexCache) -> None:
        self._database = database
        self._cache = cache

    @property
    def max_bytes(self) -> int:
        return self._cache.max_bytes

    def reach(self, permit: Permit) -> Reach:
        with self._database.read() as db:
            user, seq, source_seq = db.execute(
                """SELECT (SELECT pk FROM users WHERE user_id = ?), (SELECT max(seq) FROM changes),
                (SELECT seq FROM source_changes)""",
                (permit.user_id,),
            ).get
            models = vectors.models(db)
        if permit.user_id is None:
            return Reach(permit, (EVERYONE,), seq or 0, models, source_seq)
        audiences = [user] * (user is not None) + [SHARED] * permit.shared
        return Reach(permit, tuple(audiences), seq or 0, models, source_seq)

    def view(
        self, reach: Reach, model: int | None, terms: Sequence[list[str]]
    ) -> tuple[View, bool]:
        """The permitted passages, and whether all are there or only keyword candidates."""
        parts, whole, condition = [], True, reach.permit.condition
        digest = _digest_of(condition)
        for audience in reach.audiences:
            key = (self, audience, model)
            held = self._cache.get(key, partial(_Held, audience, model))
            with waits.locked(held.lock):
                selection = held.current(digest, reach.seq)
                if selection is None:
                    try:
                        with self._database.read() as db:
                            if held.refresh(db, self.max_bytes):
                                selection = held.select(db, digest, condition, self.max_bytes)
                    finally:
                        self._cache.resize(key, held.nbytes)
            if selection is None:
                whole = False
                with self._database.query() as db:
                    permitted = _records_of(audience) & condition
                    selection = _keyword_candidates(db, permitted, model, terms)
            parts.append(selection)
        return View(parts), whole

    def kept(self, name: str, create: Callable[[], T]) -> T:
        """Whatever else recalls keep between them. `resize` counts it against the cache's cap."""
        return self._cache.get((self, name), create)

    def resize(self, name: str, size: int) -> None:
        self._cache.resize((self, name), size)

    def forget(self) -> None:
        self._cache.discard(lambda key: key[0] is self)


class _Held:
    """An audience's segment, how far it has caught up, and the selections last made from it."""

    def __init__(self, audience: int, model: int | None) -> None:
        self.lock = threading.Lock()
        self._audience = audience
        self._model = model
        self._segment: Segment | None = None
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
        # Taken out while it changes, so that a failure half way leaves nothing half updated.
        segment, self._segment = self._segment, None
        selections, self._selections = self._selections, {}
        records = _records_of(self._audience)
        oldest, seq = db.execute(
            "SELECT ifnull((SELECT min(seq) FROM changes), 0), "
            "ifnull((SELECT max(seq) FROM changes), 0)"
        ).get
        if segment is None or self._seq + 1 < oldest or not self._catch_up(db, segment):
            if count_passages(db, records) * TYPICAL_PASSAGE_BYTES > max_bytes:
                return False
            segment, selections = Segment(db, records, self._model), {}
        self._segment, self._selections, self._seq = segment, selections, seq
        return True

    def select(
        self, db: apsw.Connection, digest: bytes, condition: Where, max_bytes: int
    ) -> Selection:
        """In the snapshot that `refresh` read."""
        segment, selections = self._segment, self._selections
        assert segment is not None
        permitted = _records_of(self._audience) & condition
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

    def _catch_up(self, db: apsw.Connection, segment: Segment) -> bool:
        """False when so much of the segment is dead that it should be built anew."""
        recent = where("r.seq > ?", self._seq) & _records_of(self._audience)
        sql = f"SELECT record, min(vector_only) FROM changes r WHERE {recent.sql} GROUP BY +record"
        changes = db.execute(sql, recent.values).fetchall()
        if changed := [int(row[0]) for row in changes if not row[1]]:  # type: ignore[arg-type]
            segment.reread(db, changed)
        if embedded := [int(row[0]) for row in changes if row[1]]:  # type: ignore[arg-type]
            segment.read_vectors(db, embedded)
        return segment.dead <= 100 + segment.size // 3


def _digest_of(condition: Where) -> bytes:
    """What the cache knows a condition by, so that it keeps nothing of a caller's filters."""
    return hashlib.sha256(repr((condition.sql, condition.values)).encode()).digest()


def _records_of(audience: int) -> Where:
    return Where() if audience == EVERYONE else where("r.audience = ?", audience)


def _keyword_candidates(
    db: apsw.Connection, permitted: Where, model: int | None, terms: Sequence[list[str]]
) -> Selection:
    """A passing segment of each term's newest permitted matches, found with FTS5."""
    pks: set[int] = set()
    for spellings in terms[:CANDIDATE_TERMS]:
        matching = holding_term(*spellings) & permitted
        sql = f"SELECT pk FROM records r NOT INDEXED WHERE {matching.sql} ORDER BY pk DESC LIMIT ?"
        pks.update(row[0] for row in db.execute(sql, (*matching.values, MATCHES_PER_TERM)))
    candidates = one_of("r.pk", pks)
    return Selection.of(db, Segment(db, candidates, model), candidates)
