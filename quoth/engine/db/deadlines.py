"""Stop a query that a caller shaped, once it has run for too long.

A thread does the watching. SQLite's progress handler would need the GIL at every look, and it
counts instructions, one of which may search a megabyte.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import apsw

from quoth.types import limits
from quoth.types.errors import InvalidInput

LOOK_SECONDS = 0.1
LINGER_SECONDS = 60


class _Watch:
    """Its thread outlasts the queries for a while, as starting one takes longer than most do."""

    def __init__(self) -> None:
        self._due: dict[apsw.Connection, float] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._last_due = 0.0

    def add(self, db: apsw.Connection, due: float) -> None:
        with self._lock:
            if not (self._thread and self._thread.is_alive()):  # A fork has no threads.
                self._thread = threading.Thread(target=self._run, name="deadlines", daemon=True)
                self._thread.start()
            self._due[db] = self._last_due = due

    def remove(self, db: apsw.Connection) -> None:
        with self._lock:
            del self._due[db]

    def _run(self) -> None:
        while True:
            time.sleep(LOOK_SECONDS)
            with self._lock:
                if not self._due and time.monotonic() > self._last_due + LINGER_SECONDS:
                    self._thread = None
                    return
                for db, due in self._due.items():
                    if due <= time.monotonic():
                        db.interrupt()


_WATCH = _Watch()


@contextmanager
def deadline(db: apsw.Connection) -> Iterator[None]:
    """For statements that only read. Background work, exports and backups have no deadline."""
    _WATCH.add(db, time.monotonic() + limits.QUERY_SECONDS)
    try:
        yield
    except apsw.InterruptError:
        raise InvalidInput(
            f"The query was stopped after {limits.QUERY_SECONDS} seconds, and nothing was changed. "
            "Narrow it to a user, a session or a period, or use fewer filters."
        ) from None
    finally:
        _WATCH.remove(db)
