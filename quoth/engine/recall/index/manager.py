"""Hand a recall its permitted passages, from segments that are kept in step with the file.

Each recall first reads the file's change sequence, so every process sees every committed write.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import apsw

from ... import waits
from ...db.access import SHARED, Permit
from ...db.connection import Database
from ...db.sql import Where, either, one_of
from ...embeddings import vectors
from ...records.reads import holding_term
from ...settings import users
from . import saved
from .cache import IndexCache
from .held import Held, digest_of
from .saved import EVERYONE, Key, records_of
from .saver import Saver
from .segment import Segment
from .selection import Selection
from .view import View

T = TypeVar("T")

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
    records: Where
    """All of them, as a condition."""
    timezone: str
    tuning: int | None
    """The version whose `weights` are in use."""
    weights: str | None
    has_votes: bool


class Index:
    def __init__(self, database: Database, cache: IndexCache, *, with_vectors: bool = True) -> None:
        self._database = database
        self._cache = cache
        self._saver = Saver(database, self, with_vectors=with_vectors)
        database.on_write = self._saver.note_write

    @property
    def max_bytes(self) -> int:
        return self._cache.max_bytes

    def reach(self, permit: Permit) -> Reach:
        with self._database.read() as db:
            user, seq, source_seq, *learned = db.execute(
                """SELECT (SELECT pk FROM users WHERE user_id = ?1), (SELECT max(seq) FROM changes),
                (SELECT seq FROM source_changes), (SELECT pk FROM tunings WHERE status = 'in_use'),
                (SELECT weights FROM tunings WHERE status = 'in_use'),
                EXISTS (SELECT 1 FROM votes WHERE user IS iif(?1 IS NULL, NULL,
                    ifnull((SELECT pk FROM users WHERE user_id = ?1), 0)))""",
                (permit.user_id,),
            ).get
            models = vectors.models(db)
            zone = users.timezone_of(db, permit.user_id)
        own = [user] * (user is not None) + [SHARED] * permit.shared
        audiences = (EVERYONE,) if permit.user_id is None else tuple(own)
        records = either(map(records_of, audiences)) & permit.condition
        return Reach(permit, audiences, seq or 0, models, source_seq, records, zone, *learned)

    def view(
        self, reach: Reach, model: int | None, terms: Sequence[list[str]]
    ) -> tuple[View, bool]:
        """The permitted passages, and whether all are there or only keyword candidates."""
        parts, whole, condition = [], True, reach.permit.condition
        digest = digest_of(condition)
        keys = [Key(audience, model) for audience in reach.audiences]
        for key in keys:
            held = self._held(key)
            with waits.locked(held.lock):
                selection = held.current(digest, reach.seq)
                if selection is None:
                    with self._refreshed(key, held) as db:
                        if db is not None:
                            selection = held.select(db, digest, condition, self.max_bytes)
            if selection is None:
                whole = False
                with self._database.query() as db:
                    selection = _keyword_candidates(db, key.records & condition, model, terms)
            parts.append(selection)
        weight = parts[0].nbytes if parts else 0
        view = View(parts)
        if parts and parts[0].nbytes != weight:  # It now keeps what it shares with the second.
            with waits.locked((held := self._held(keys[0])).lock):
                self._cache.resize((self, keys[0]), held.nbytes)
        return view, whole

    def warm(self, key: Key) -> bool:
        held = self._held(key)
        with held.lock, self._refreshed(key, held) as db:
            return db is not None

    def save(self, key: Key) -> None:
        """Recalls wait only while the snapshot is taken."""
        held = self._held(key)
        with held.lock, self._refreshed(key, held) as db:
            if db is None:
                return
            snapshot = held.snapshot(db, self.max_bytes)
        saved.write(self._database, key, snapshot.seq, *snapshot.arrays())

    def kept(self, name: str, create: Callable[[], T]) -> T:
        """Whatever else recalls keep between them. `resize` counts it against the cache's cap."""
        return self._cache.get((self, name), create)

    def resize(self, name: str, size: int) -> None:
        self._cache.resize((self, name), size)

    def close(self) -> None:
        self._saver.close()
        self._cache.discard(lambda key: key[0] is self)

    def _held(self, key: Key) -> Held:
        return self._cache.get((self, key), partial(Held, key, self._saver.note_rebuilt))

    @contextmanager
    def _refreshed(self, key: Key, held: Held) -> Iterator[apsw.Connection | None]:
        """The snapshot that it has caught up with, or None if it is too large to hold."""
        try:
            with self._database.read() as db:
                yield db if held.refresh(db, self.max_bytes) else None
        finally:
            self._cache.resize((self, key), held.nbytes)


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
    return Selection.of(db, Segment.of_records(db, candidates, model), candidates)
