"""Read a whole file in one snapshot, and give way to erasure.

An erasure is complete only once no reader holds the pages as they were. So a long read stops when
it sees one, helps to finish it, and starts again.
"""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import apsw

from quoth.types.errors import DiskFull, StorageError

from ..erasure import scrub
from .connection import Database

T = TypeVar("T")
Interrupted = Callable[[], bool]

TIMES_TO_GIVE_WAY = 3  # Then it reads on, or steady erasures would keep a backup from ever ending.
LOOK_SECONDS = 0.05
HELP_SECONDS = 20
PAGES_PER_STEP = 1024
INSTRUCTIONS_PER_LOOK = 100_000


def query(database: Database, read: Callable[[apsw.Connection], T]) -> T:
    def interruptible(db: apsw.Connection, interrupted: Interrupted) -> T:
        db.set_progress_handler(interrupted, INSTRUCTIONS_PER_LOOK)
        try:
            return read(db)
        finally:
            db.set_progress_handler(None)

    return _giving_way(database, interruptible)


def copy(database: Database, path: Path) -> None:
    """Writers carry on meanwhile. The open snapshot keeps them from restarting the copy."""

    def pages(db: apsw.Connection, interrupted: Interrupted) -> None:
        db.execute("SELECT count(*) FROM sqlite_schema").fetchall()  # The snapshot starts here.
        try:
            with closing(apsw.Connection(str(path))) as new, new.backup("main", db, "main") as job:
                while not job.step(PAGES_PER_STEP):
                    if interrupted():
                        raise apsw.InterruptError
        except (apsw.FullError, apsw.IOError) as fault:
            if getattr(fault, "extendedresult", None) == apsw.SQLITE_IOERR_READ:
                raise
            # This is no damage to the memory, and must not be taken for any.
            raise DiskFull(f"The copy cannot be written to {path.parent}. Is it full?") from fault

    _giving_way(database, pages)


def _giving_way(database: Database, read: Callable[[apsw.Connection, Interrupted], T]) -> T:
    for _ in range(TIMES_TO_GIVE_WAY):
        with suppress(apsw.InterruptError), database.read() as db:
            return read(db, _watch(database))
        with suppress(StorageError):  # A full disk must not stop a read.
            scrub.help_until(database, lambda: not _is_erasing(database), HELP_SECONDS)
    with database.read() as db:
        return read(db, lambda: False)


def _watch(database: Database) -> Interrupted:
    looked_at = time.monotonic()

    def interrupted() -> bool:
        nonlocal looked_at
        if time.monotonic() < looked_at + LOOK_SECONDS:
            return False
        looked_at = time.monotonic()
        return _is_erasing(database)

    return interrupted


def _is_erasing(database: Database) -> bool:
    with database.read() as db:
        return bool(scrub.pending(db))
