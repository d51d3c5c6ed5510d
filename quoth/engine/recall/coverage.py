"""What a recall could look at. It costs no query until a source changes or goes stale."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

from quoth.types.common import clock
from quoth.types.recall import Coverage, Question, SourceHealth

from ..db.connection import Database
from ..db.sql import one_of, where
from ..sources import store as sources
from .index.manager import Index, Reach
from .index.saved import EVERYONE

MOST_LISTED = 50
BYTES_KEPT = 4_000_000
OBJECT_BYTES = 400  # An answer, or a source in one, apart from its text.

_Key = tuple[tuple[int, ...], bool, tuple[str, ...], str | None]
_Found = tuple[Sequence[SourceHealth], Sequence[str], int]
_NONE: _Found = ((), (), clock.NEVER)


@dataclass(slots=True)
class _Answers:
    known: tuple[int, dict[_Key, _Found]] = field(default_factory=lambda: (0, {}))
    nbytes: int = 0


class Surveyor:
    def __init__(self, database: Database, index: Index) -> None:
        self._database = database
        self._index = index

    def coverage(self, reach: Reach, question: Question, *, awaiting: int, whole: bool) -> Coverage:
        # Documents are in no session, so a recall within one searches no source.
        has_sources = reach.source_seq and question.session_id is None
        listed, degraded, _ = self._sources(reach, question.workspace) if has_sources else _NONE
        return Coverage(whole and not (degraded or awaiting), [*listed], [*degraded], awaiting)

    def _sources(self, reach: Reach, workspace: str | None) -> _Found:
        answers = self._index.kept("coverage", _Answers)
        seq, known = answers.known
        if seq != reach.source_seq or answers.nbytes >= min(BYTES_KEPT, self._index.max_bytes / 8):
            _, known = answers.known = (reach.source_seq, {})
            answers.nbytes = 0
        key = (reach.audiences, reach.permit.shared, reach.permit.scopes, workspace)
        found = known.get(key)
        if found is None or found[2] <= clock.now():
            found = known[key] = self._read(*key)
            texts = [*reach.permit.scopes, repr((workspace, found))]
            answers.nbytes += sum(map(sys.getsizeof, texts)) + OBJECT_BYTES * (1 + len(found[0]))
            self._index.resize("coverage", answers.nbytes)
        return found

    def _read(
        self, audiences: tuple[int, ...], shared: bool, scopes: Sequence[str], workspace: str | None
    ) -> _Found:
        """The sources, the names of those that are degraded, and when the next goes stale."""
        wanted = one_of("scope", scopes) & where("ifnull(workspace = ?, 1)", workspace)
        everyone = audiences == (EVERYONE,)
        wanted &= where("audience OR ?", shared) if everyone else one_of("audience", audiences)
        with self._database.read() as db:
            rows = sources.rows(db, wanted)
        now, listed = clock.now(), []
        for row in rows:
            synced_at = None if row.synced_at is None else clock.from_micros(row.synced_at)
            listed.append(SourceHealth(row.name, *row.health(now), synced_at))
        listed = sorted(listed, key=lambda source: source.health == "ok")[:MOST_LISTED]
        coming = (row.stale_at for row in rows if row.stale_at and row.stale_at > now)
        degraded = [source.name for source in listed if source.health != "ok"]
        return listed, degraded, min(coming, default=clock.NEVER)
