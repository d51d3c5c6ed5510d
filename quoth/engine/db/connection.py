"""Connections to one memory file, and the transactions on them."""

import errno
import json
import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import apsw

from quoth.types.errors import Busy, DiskFull, QuothError, StorageError

from .. import waits
from . import filters, gate, lineage, schema, wal
from .deadlines import deadline

LOCK_WAIT_SECONDS = 30
QUICK_TRIES = 10  # Most writes hold the lock for less than a millisecond.
IDLE_READERS = 4
LOG_WAIT_MS = 100
READER_WAIT_SECONDS = 2

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# SQLite keeps no checksums, so damage within a value shows only when that is decoded.
_DAMAGE = (apsw.CorruptError, apsw.NotADBError, UnicodeDecodeError, json.JSONDecodeError)
_STORAGE_FAULTS = (
    *_DAMAGE,
    apsw.BusyError,
    apsw.CantOpenError,
    apsw.FullError,
    apsw.IOError,
    apsw.PermissionsError,
    apsw.ProtocolError,
    apsw.ReadOnlyError,
)


class Fence(Protocol):
    """Whether this copy of the file is still the one to write to. Each raises if it is not."""

    def before_write(self) -> None:
        """Called with the write lock held."""

    def after_write(self) -> None:
        """Called once a durable change is committed, and before anyone is told so."""


class Database:
    """One writer and a pool of readers. Any number of threads and processes may share the file.

    SQLite keeps an index of the write-ahead log in a file of its own. On a disk with no room for
    that, there is no writer and each reader builds the index in memory, until a write finds room.
    """

    def __init__(self, path: Path, *, create: bool = True) -> None:
        self.path = path
        self.was_upgraded = False
        self.on_write: Callable[[apsw.Connection], None] = lambda db: None
        """Called at the end of each transaction that writes, before it is committed."""
        self.fence: Fence | None = None
        self._readers: list[apsw.Connection] = []
        self._writer: apsw.Connection | None = None
        self._turn = threading.Lock()
        self.scrubbing = threading.Lock()  # One thread at a time, or they would take every turn.
        self._reading = 0
        self._admission = threading.Lock()
        self._closed = False
        if create:
            _create_private(path)
        _require_whole(path)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[apsw.Connection]:
        """One snapshot of the file. Keep it short: an open snapshot holds up erasure."""
        self._require_open()
        with self._admission:
            self._reading += 1
        try:
            db = self._idle_reader() or self._connect(has_room=self._writer is not None)
            db.execute("BEGIN")
            try:
                yield db
            finally:
                _roll_back(db)
                if self._closed or len(self._readers) >= IDLE_READERS:
                    db.close()
                else:
                    self._readers.append(db)
        except _STORAGE_FAULTS as fault:
            raise self._explain(fault) from fault
        finally:
            with self._admission:
                self._reading -= 1

    @contextmanager
    def query(self) -> Iterator[apsw.Connection]:
        """A snapshot with a deadline, for a read whose cost a caller can shape."""
        with self.read() as db, deadline(db):
            yield db

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[apsw.Connection]:
        """All or nothing. When the block has ended the change is on disk, and survives a crash.

        Without `durable` a power cut may undo it, which suits only work that would be done again.
        """
        with self.alone() as db:
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}; BEGIN IMMEDIATE")
            try:
                while gate.is_closed(self.path):
                    db.execute("ROLLBACK")
                    with waits.aside(holding=True), gate.passed(self.path):
                        db.execute("BEGIN IMMEDIATE")
                if self.fence:
                    self.fence.before_write()
                yield db
                lineage.settle(db)
                self.on_write(db)
                db.execute("COMMIT")
            finally:
                _roll_back(db)
        if durable and self.fence:
            self.fence.after_write()

    @contextmanager
    def alone(self) -> Iterator[apsw.Connection]:
        """The writing connection, outside any transaction."""
        if not waits.acquire(self._turn, LOCK_WAIT_SECONDS):
            raise self._explain(apsw.BusyError())
        try:
            self._require_open()
            if self._writer is None:
                waits.until(self._try_for_room, READER_WAIT_SECONDS)
            if self._writer is None:
                raise apsw.FullError
            yield self._writer
        except _STORAGE_FAULTS as fault:
            no_room = self._writer and _is_for_lack_of_room(fault, self._writer)
            raise self._explain(apsw.FullError() if no_room else fault) from fault
        finally:
            self._turn.release()

    def empty_log(self) -> bool:
        """Move the write-ahead log into the file, and cut it to nothing. False if it is in use.

        Writers wait while this does, so it gives up on a slow reader quickly.
        """
        with self.alone() as db:
            db.set_busy_timeout(LOG_WAIT_MS)
            try:
                return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").get[0]
            finally:
                db.set_busy_handler(wait_for_lock)

    def drop_cached_pages(self) -> None:
        """Each connection keeps up to 2 MB of the file. One that is in use goes on doing so."""
        idle = [reader for _ in self._readers.copy() if (reader := self._idle_reader())]
        for reader in idle:
            reader.release_memory()
        self._readers.extend(idle)
        if self._turn.acquire(blocking=False):
            try:
                if self._writer and not self._closed:
                    self._writer.release_memory()
            finally:
                self._turn.release()

    def close(self) -> None:
        with self._turn:
            self._closed = True
            self._close_readers()
            if self._writer:
                self._writer.close()

    def _connect(self, *, has_room: bool = True) -> apsw.Connection:
        """It never creates the file, so one that is deleted while it is open stays gone."""
        if has_room:
            db = apsw.Connection(str(self.path), flags=apsw.SQLITE_OPEN_READWRITE)
        else:
            _create_private(Path(f"{self.path}-shm"))
            address = f"{self.path.absolute().as_uri()}?readonly_shm=1"
            db = apsw.Connection(address, flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)
        db.set_busy_handler(wait_for_lock)
        # Otherwise partial indexes make SQLite plan a statement anew whenever values are bound.
        db.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
        filters.add_functions(db)
        db.execute(
            """
            PRAGMA foreign_keys = ON;
            PRAGMA secure_delete = ON;  -- Deleted text is overwritten, not left in free pages.
            PRAGMA temp_store = MEMORY;  -- Nor does it reach a temporary file.
            PRAGMA fullfsync = ON;  -- macOS needs this to reach the disk.
            PRAGMA journal_size_limit = 67108864;
            """
        ).fetchall()
        return db

    def _prepare(self) -> None:
        try:
            self._open_writer()
        except _STORAGE_FAULTS as fault:
            raise self._explain(fault) from fault
        with self.read() as db:
            version = schema.check_format(db)
        if version < len(schema.MIGRATIONS):
            with self.write() as db:
                schema.migrate(db)
            self.was_upgraded = True

    def _open_writer(self) -> None:
        """On a full disk there is then none. A file that is refused is left as it was."""
        log = Path(f"{self.path}-wal")
        has_log = log.exists() and log.stat().st_size > 0
        db = self._connect()
        try:
            schema.check_format(db)
            _turn_on_wal(db)
        except BaseException as fault:
            no_room = _is_for_lack_of_room(fault, db)
            db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)
            db.close()
            if not no_room:
                raise
        else:
            self._writer = db

    def _try_for_room(self) -> bool:
        """False while a read is under way: a process's connections all share one kind of index."""
        with self._admission:
            if self._reading:
                return False
            self._close_readers()
            self._open_writer()
            return True

    def _close_readers(self) -> None:
        while reader := self._idle_reader():
            reader.close()

    def _idle_reader(self) -> apsw.Connection | None:
        with suppress(IndexError):
            return self._readers.pop()
        return None

    def _require_open(self) -> None:
        if self._closed:
            raise StorageError(f"{self.path.name} has been closed.")

    def _explain(self, fault: Exception) -> QuothError:
        name = self.path.name
        if isinstance(fault, apsw.BusyError):
            return Busy(f"Other writers held {name} for {LOCK_WAIT_SECONDS} seconds. Try again.")
        if isinstance(fault, apsw.FullError):
            return DiskFull(f"The disk that holds {name} is full. Nothing was stored.")
        if isinstance(fault, _DAMAGE):
            return StorageError(
                f"{name} is damaged, or is not a Quoth memory: {fault}. Restore it from a backup."
            )
        return StorageError(f"{name} cannot be read or written: {fault}.")


def wait_for_lock(tries: int) -> bool:
    """Poll often and unevenly. SQLite's own back-off lets a busy process starve the others."""
    pause = random.uniform(0.001, 0.003)
    if tries < QUICK_TRIES:
        time.sleep(pause / 10)
    else:
        waits.sleep(pause, holding=True)
    return tries < LOCK_WAIT_SECONDS / 0.002 and waits.seconds_left() > 0


def let_others_write() -> None:
    """Between the transactions of long work: time for every waiting writer to try once."""
    waits.sleep(0.004)


def _create_private(path: Path) -> None:
    # Only a new file is opened here: closing any handle on a live one would drop SQLite's locks.
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    except OSError as error:
        kind = DiskFull if error.errno in _NO_ROOM else StorageError
        raise kind(f"{path} cannot be created: {error.strerror}.") from error


def _is_for_lack_of_room(fault: BaseException, db: apsw.Connection) -> bool:
    """SQLite reports a quota or a limit on file size as an error of input and output."""
    if isinstance(fault, apsw.IOError):
        cannot_grow = getattr(fault, "extendedresult", None) == apsw.SQLITE_IOERR_SHMSIZE
        return cannot_grow or db.system_errno in _NO_ROOM
    return isinstance(fault, apsw.FullError)


def _require_whole(path: Path) -> None:
    """Before SQLite opens the file, as it would throw away what it cannot use."""
    try:
        size = path.stat().st_size
    except OSError as error:
        raise StorageError(f"{path} cannot be opened: {error.strerror}.") from error
    if size == 1:  # SQLite would take it for empty, and write over it.
        raise StorageError(f"{path.name} is not a Quoth memory.")
    log = Path(f"{path}-wal")
    with suppress(FileNotFoundError):
        if log.stat().st_size and not path.stat().st_size:
            raise StorageError(f"{path.name} is damaged: it is empty, and its log is not.")
    if (offset := wal.damaged_at(log)) is not None:
        raise StorageError(
            f"{log.name} is damaged, and it holds the latest writes. Restore a backup. Or give up "
            f"those past the damage: stop Quoth, and cut that file to {offset} bytes."
        )


def _turn_on_wal(db: apsw.Connection) -> None:
    # When processes race to do this, SQLite refuses at once without asking the busy handler.
    tries = 0
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except apsw.BusyError:
            if not wait_for_lock(tries := tries + 1):
                raise


def _roll_back(db: apsw.Connection) -> None:
    if db.in_transaction:
        db.execute("ROLLBACK")
