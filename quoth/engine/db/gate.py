"""A lock by which a server holds back Quoth's writers of a file, and not Litestream.

It exists only while the file is replicated. The system opens it if its holder dies.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from quoth.types.errors import Busy

from .. import waits

WAIT_SECONDS = 30


@lru_cache(maxsize=1024)
def path_of(file: Path) -> Path:
    """In Litestream's folder, which goes when the replication ends."""
    return file.with_name(f".{file.name}-litestream") / "gate"


def is_closed(file: Path) -> bool:
    """Ask it holding SQLite's write lock, and give that up if it is."""
    with _opened(file) as gate:
        return not _lock(gate, alone=False)


@contextmanager
def passed(file: Path) -> Iterator[None]:
    """Wait until it is open, and keep it so."""
    with _opened(file) as gate:
        if not waits.until(lambda: _lock(gate, alone=False), WAIT_SECONDS):
            raise Busy(f"Writers of {file.name} were held back for too long. Try again.")
        yield


@contextmanager
def closed(file: Path, seconds: float) -> Iterator[bool]:
    """Gives whether it could be. A transaction that had begun goes on."""
    with _opened(file) as gate:
        yield gate is not None and waits.until(lambda: _lock(gate, alone=True), seconds)


@contextmanager
def _opened(file: Path) -> Iterator[int | None]:
    gate = None
    with suppress(FileNotFoundError):
        gate = os.open(path_of(file), os.O_RDONLY)
    try:
        yield gate
    finally:
        if gate is not None:
            os.close(gate)


def _lock(gate: int | None, *, alone: bool) -> bool:
    if gate is not None and sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(gate, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True
