"""Keep the saved indexes close behind the file, from a thread that runs only when there is need.

It is no job of the queue: a library has no worker, and its writes must not wait for this.
"""

import atexit
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import apsw
from filelock import Timeout

from quoth.types.errors import QuothError, StorageError

from ...db.connection import Database
from ...db.sql import last_number, one_of, where
from ...embeddings import vectors
from . import saved
from .saved import Key
from .segment import count_passages

logger = logging.getLogger("quoth.index")

LARGE = 10_000  # Passages. Fewer are read from the file in a tenth of a second or so.
STEP = 1000  # Changes and new passages between two looks.
PASSAGES_PER_CHANGE = 50  # A larger index may fall further behind, as it costs more to write.
FURTHEST_BEHIND = 40_000  # Changes. The log keeps 100,000.
SHORTEST_REST_SECONDS = 1.0
REST_PER_WORK = 6
AFTER_FAULT_SECONDS = 60


class Source(Protocol):
    def warm(self, key: Key) -> bool:
        """Bring the index in memory up to date. False if it is too large to hold."""

    def save(self, key: Key) -> None: ...


class Saver:
    def __init__(self, database: Database, source: Source, *, with_vectors: bool) -> None:
        self._database = database
        self._source = source
        self._with_vectors = with_vectors
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._closing = threading.Event()
        self._asked = self._owed = False
        self._rebuilt: set[Key] = set()
        self._surveyed = -1
        self._rest = SHORTEST_REST_SECONDS
        self._mark = (0, 0)
        with suppress(StorageError), database.read() as db:  # A damaged file can still be checked.
            self._mark = _mark(db)
            if last_number(db, "passages") >= LARGE:
                self.ask(owed=database.was_upgraded)
            elif saved.folder_of(database.path).exists():  # Of a file that this one has replaced.
                self.ask()

    def note_write(self, db: apsw.Connection) -> None:
        if (mark := _mark(db)) != self._mark:
            self._mark = mark
            if last_number(db, "passages") >= LARGE:
                self.ask()

    def note_rebuilt(self, key: Key, passages: int) -> None:
        """An index had to be read from the records, so what is saved of it is of no use."""
        if passages >= LARGE:
            self._rebuilt.add(key)
            self.ask()

    def ask(self, *, owed: bool = True) -> None:
        """Look soon. A look that is `owed` is taken even if the memory is closed first."""
        with self._lock, suppress(RuntimeError):  # No thread can start while Python exits.
            self._asked, self._owed = True, self._owed or owed
            if not (self._closing.is_set() or (self._thread and self._thread.is_alive())):
                thread = threading.Thread(target=self._run, name="quoth-index", daemon=True)
                thread.start()
                self._thread = thread
                atexit.register(self.close)

    def close(self) -> None:
        self._closing.set()
        if (thread := self._thread) and thread.is_alive():
            thread.join()

    def _run(self) -> None:
        while self._takes_turn():
            began = time.thread_time()
            try:
                self._look()
                self._rest = REST_PER_WORK * (time.thread_time() - began)
            except Timeout:  # An erasure or another process has the folder.
                self._asked = True
            except (OSError, QuothError) as error:
                logger.warning("An index of %s was not saved: %s", self._database.path.name, error)
                self._rest = AFTER_FAULT_SECONDS

    def _takes_turn(self) -> bool:
        is_closing = self._closing.wait(max(self._rest, SHORTEST_REST_SECONDS))
        with self._lock:
            goes_on = self._owed if is_closing else self._asked
            self._asked = self._owed = False
            if not goes_on:
                self._thread, self._rest = None, 0
                atexit.unregister(self.close)
            return goes_on

    def _look(self) -> None:
        with self._database.read() as db:
            first, seq = saved.log_span(db)
            known = {entry.key for entry in saved.entries(db)}
            models = [model.pk for model in vectors.models(db)]
            since = None if self._surveyed + 1 < first else self._surveyed
            large = _large_audiences(db, since, but={key.audience for key in known})
        serving = models[0] if models and self._with_vectors else None
        # An audience that has an index of one model needs one of the model that serves now.
        keys = {Key(audience, serving) for audience in [*large, *(key.audience for key in known)]}
        for key in keys | known | set(self._rebuilt):
            self._tend(key, is_known=key in known, is_wanted=key.model in (serving, *models))
        self._surveyed = seq
        if saved.folder_of(self._database.path).is_dir():
            self._change(lambda: saved.clear_strays(self._database))

    def _tend(self, key: Key, *, is_known: bool, is_wanted: bool) -> None:
        with self._database.read() as db:
            seq, entry = saved.log_span(db)[1], saved.usable(db, key)
            behind = _count_changes(db, key, entry.seq) if entry else 0
            is_rebuilt = key in self._rebuilt
            if entry and not is_rebuilt and (is_wanted or key.model is None):
                is_old = seq - entry.seq > FURTHEST_BEHIND
                if not is_old and behind < max(STEP, entry.passages // PASSAGES_PER_CHANGE):
                    return
            is_wanted = (is_wanted or is_rebuilt) and count_passages(db, key.records) >= LARGE
        if not is_wanted:
            if is_known:
                self._change(lambda: saved.drop(self._database, key))
        elif entry and not (behind or is_rebuilt):
            self._change(lambda: saved.note_unchanged(self._database, key, seq))
        elif self._source.warm(key):  # Before the lock, so that no erasure waits for a rebuild.
            self._change(lambda: self._source.save(key))
        self._rebuilt.discard(key)

    def _change(self, change: Callable[[], object]) -> None:
        saved.make_folder(self._database)
        with saved.locked(self._database):
            change()


def _mark(db: apsw.Connection) -> tuple[int, int]:
    """It differs after a `STEP` of writing, by any process, and when an erasure takes an index."""
    written, kept = db.execute(
        """SELECT ifnull((SELECT max(seq) FROM changes) + (SELECT max(pk) FROM passages), 0),
        (SELECT count(checksum) FROM saved_indexes)"""
    ).get
    return written // STEP, kept


def _count_changes(db: apsw.Connection, key: Key, seq: int) -> int:
    since = where("r.seq > ?", seq) & key.records
    return int(db.execute(f"SELECT count(*) FROM changes r WHERE {since.sql}", since.values).get)


def _large_audiences(db: apsw.Connection, since: int | None, but: set[int]) -> list[int]:
    """Of all, or of those that have changed since a point in the log."""
    sql = "SELECT pk FROM users UNION SELECT 0"
    if since is not None:
        sql = f"SELECT DISTINCT +audience FROM changes WHERE seq > {since}"
    audiences = one_of("r.audience", {row[0] for row in db.execute(sql)} - but)
    sql = f"""SELECT r.audience FROM records r JOIN passages p ON p.record = r.pk
        WHERE {audiences.sql} GROUP BY r.audience HAVING count(*) >= {LARGE}"""
    return [row[0] for row in db.execute(sql, audiences.values)]
