"""Let a file's write-ahead log begin again only once Litestream has read all of it.

Litestream 0.5.10 does not ensure that when it is driven over its socket. It then misses the log's
last transactions, reports nothing, and can no longer restore the file. So an open snapshot, the
pin, holds the log, and is let go only for a checkpoint while writers wait at the gate.
"""

import os
import sqlite3
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import apsw

from quoth.engine.db import gate, wal

from .litestream import CHECKPOINT_FRAMES, CHECKPOINT_SECONDS, Litestream, ReplicaFault

STEP_SECONDS = 2
REST_SECONDS = 2
TRIES = 3  # A reader that is under way spoils one.

FAULTS = (ReplicaFault, apsw.Error, sqlite3.Error, OSError)

Connection = apsw.Connection | sqlite3.Connection


class Log:
    """One thread pins and releases it, and another trims it."""

    def __init__(self, file: Path, *, is_control_plane: bool) -> None:
        self._file = file
        # One process must not open a file with both libraries.
        self._connect = _as_django if is_control_plane else _as_engine
        self._pin: Connection | None = None
        self._lock = threading.Lock()
        self._trim_at = self._touch_at = 0.0

    @property
    def is_pinned(self) -> bool:
        return self._pin is not None

    def pin(self) -> None:
        """Before Litestream is given the file."""
        with self._lock:
            (path := gate.path_of(self._file)).parent.mkdir(exist_ok=True)
            path.touch()
            self._pin = _snapshot(self._connect(self._file))
            # A log that was all checkpointed begins again at the next write, even under a pin.
            # That must not happen while Litestream reads it.
            with closing(self._connect(self._file)) as db:
                db.execute("BEGIN IMMEDIATE")
                ((version,),) = db.execute("PRAGMA user_version").fetchall()
                db.execute(f"PRAGMA user_version = {version}")
                db.execute("COMMIT")

    def release(self) -> None:
        """Litestream must then begin with a full copy."""
        with self._lock:
            self._unpin()

    def trim(self, runner: Litestream) -> None:
        """It does not wait for the store. With no Litestream, the log is SQLite's again."""
        if not runner.is_running:
            self.release()
        elif (now := time.monotonic()) >= self._trim_at:
            with self._lock, suppress(*FAULTS):  # It is tried again.
                if now >= self._touch_at:
                    # On a file that looks older, it tries a checkpoint and uploads every second.
                    os.utime(self._file)
                    self._touch_at = now + CHECKPOINT_SECONDS / 2
                if self._pin and self._is_long():
                    try:
                        self._checkpoint(runner)
                    finally:
                        self._trim_at = time.monotonic() + REST_SECONDS

    def _checkpoint(self, runner: Litestream) -> None:
        runner.read_log(self._file, STEP_SECONDS)  # Most of the work, before any writer waits.
        with gate.closed(self._file, STEP_SECONDS) as is_closed:
            if not is_closed:
                return
            with closing(self._connect(self._file, STEP_SECONDS)) as db:
                db.execute("BEGIN IMMEDIATE")  # The last writer has then finished.
                db.execute("ROLLBACK")
            runner.read_log(self._file, STEP_SECONDS)
            assert self._pin
            self._pin.execute("ROLLBACK")
            try:
                for _ in range(TRIES):
                    if self._is_long():
                        runner.read_log(self._file, STEP_SECONDS)
            finally:
                self._pin_again()

    def _pin_again(self) -> None:
        try:
            self._pin = self._pin and _snapshot(self._pin)
        except BaseException:
            self._unpin()
            raise

    def _unpin(self) -> None:
        if pin := self._pin:
            self._pin = None
            pin.close()

    def _is_long(self) -> bool:
        return wal.has_frames(Path(f"{self._file}-wal"), CHECKPOINT_FRAMES)


def _snapshot(db: Connection) -> Connection:
    db.execute("BEGIN")
    db.execute("SELECT count(*) FROM sqlite_master").fetchall()
    return db


def _as_engine(file: Path, seconds: float = gate.WAIT_SECONDS) -> Connection:
    db = apsw.Connection(str(file), flags=apsw.SQLITE_OPEN_READWRITE)
    db.set_busy_timeout(round(1000 * seconds))
    return db


def _as_django(file: Path, seconds: float = gate.WAIT_SECONDS) -> Connection:
    address = f"{file.absolute().as_uri()}?mode=rw"
    return sqlite3.connect(
        address, seconds, isolation_level=None, check_same_thread=False, uri=True
    )
