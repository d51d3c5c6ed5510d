"""Hand a recall its permitted passages, from segments that are kept in step with the file.

Each recall first reads the file's change sequence, so every process sees every committed write.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import apsw

from ..store import vectors
from ..store.access import SHARED, Permit
from ..store.database import Database
from ..store.reading import holding_term
from ..store.sql import Where, either, one_of, where
from .cache import IndexCache
from .segment import Segment, count_passages
from .selection import Selection
from .view import View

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

    def view(self, reach: Reach, model: int | None, terms: Sequence[str]) -> tuple[View, bool]:
        """The permitted passages, and whether all are there or only keyword candidates."""
        parts, whole = [], True
        for audience in reach.audiences:
            key = (self, audience, model)
            held = self._cache.get(key, partial(_Held, audience, model))
            with held.lock:
                selection = held.current(reach)
                if selection is None:
                    with self._database.read() as db:
                        selection = held.refresh(db, reach.permit.condition, self._cache.max_bytes)
                    self._cache.resize(key, held.nbytes)
            if selection is None:
                whole = False
                with self._database.read() as db:
                    permitted = _records_of(audience) & reach.permit.condition
                    selection = _keyword_candidates(db, permitted, model, terms)
            parts.append(selection)
        return View(parts), whole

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
        self._selections: dict[Where, tuple[int, Selection]] = {}

    @property
    def nbytes(self) -> int:
        selections = sum(selection.nbytes for _, selection in self._selections.values())
        return ENTRY_OVERHEAD_BYTES + selections + (self._segment.nbytes if self._segment else 0)

    def current(self, reach: Reach) -> Selection | None:
        seq, selection = self._selections.get(reach.permit.condition, (-1, None))
        return selection if selection and seq >= reach.seq and not selection.has_expired else None

    def refresh(self, db: apsw.Connection, condition: Where, max_bytes: int) -> Selection | None:
        """None when the audience has too many passages to hold."""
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
                return None
            segment, selections = Segment(db, records, self._model), {}

        _, selection = selections.pop(condition, (0, None))
        if selection is None or selection.has_expired:
            selection = Selection.of(db, segment, records & condition)
        else:
            selection = selection.caught_up(db, segment, records & condition)
        selections[condition] = (seq, selection)
        while len(selections) > SELECTIONS_KEPT or _outweigh(selections, segment):
            del selections[next(iter(selections))]
        self._segment, self._selections, self._seq = segment, selections, seq
        return selection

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


def _outweigh(selections: dict[Where, tuple[int, Selection]], segment: Segment) -> bool:
    total = sum(selection.nbytes for _, selection in selections.values())
    return len(selections) > 2 and total > 1_000_000 + segment.nbytes // 2


def _records_of(audience: int) -> Where:
    return Where() if audience == EVERYONE else where("r.audience = ?", audience)


def _keyword_candidates(
    db: apsw.Connection, permitted: Where, model: int | None, terms: Sequence[str]
) -> Selection:
    """A passing segment of each term's newest permitted matches, found with FTS5."""
    pks: set[int] = set()
    for term in terms[:CANDIDATE_TERMS]:
        matching = holding_term(term) & permitted
        sql = f"SELECT pk FROM records r NOT INDEXED WHERE {matching.sql} ORDER BY pk DESC LIMIT ?"
        pks.update(row[0] for row in db.execute(sql, (*matching.values, MATCHES_PER_TERM)))
    candidates = one_of("r.pk", pks)
    return Selection.of(db, Segment(db, candidates, model), candidates)
