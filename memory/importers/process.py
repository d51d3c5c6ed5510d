"""A process that does nothing but imports.

Parsing and tokenizing hold the interpreter's lock. In a thread of the server they would make every
recall wait for it, many times over. `ProcessPoolExecutor` cannot kill a worker that hangs.
"""

import gc
import multiprocessing
import os
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from quoth.engine.db.connection import Fence
from quoth.engine.served import ServedMemory
from quoth.types.errors import QuothError

from .job import ImportJob, QuotaShare, log_without_message
from .pool import ImportPool

PATIENCE_SECONDS = 900  # A turn is a second, unless it unpacks or checks a file of gigabytes.
NICENESS = 5
YOUNG_OBJECTS = 50_000  # More than a batch makes, so that few live to be looked at.
LARGE_BYTES = 1024**2  # A smaller upload is not worth a pool.


class Lost(Exception):
    """The process died or hung."""


class ImportProcess:
    """It ends when it is closed, or when the server does."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=[theirs], daemon=True)
        self._process.start()
        theirs.close()

    def take_turn(
        self, file: Path, upload: Path, allowance: QuotaShare, fence: Fence | None
    ) -> QuotaShare:
        """The allowance comes back with what was written."""
        with suppress(EOFError, OSError):
            self._pipe.send((file, upload, allowance, fence))
            if self._pipe.poll(PATIENCE_SECONDS):
                reply: QuotaShare = self._pipe.recv()
                return reply
        raise Lost

    def close(self) -> None:
        self._pipe.close()
        self._process.kill()
        self._process.join()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server.
    multiprocessing.current_process().daemon = False  # Or it could not start its pool.
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    gc.freeze()  # The modules need no collecting, and a fork can then share their pages.
    gc.set_threshold(YOUNG_OBJECTS)
    pool = ImportPool()
    try:
        _take_turns(pipe, pool)
    except (EOFError, ConnectionError):
        pass
    except Exception as fault:
        log_without_message(fault)
    finally:
        pool.stop()


def _take_turns(pipe: Connection, pool: ImportPool) -> None:
    jobs: dict[Path, ImportJob] = {}
    while True:
        file, upload, allowance, fence = pipe.recv()
        jobs = {path: job for path, job in jobs.items() if path.exists()}
        job, has_more = jobs.pop(upload, None) or ImportJob(upload.name, pool), False
        with suppress(OSError):  # The upload has gone, or the system has no room for a pool.
            if upload.stat().st_size > LARGE_BYTES:
                pool.start()
        if upload.exists():
            with (
                suppress(QuothError),
                ServedMemory(file, on_jobs=lambda: None, create=False) as memory,
            ):
                memory.fence_with(fence)
                has_more = job.take_turn(memory, allowance)
        if has_more:
            jobs[upload] = job
        pipe.send(allowance)
        if not jobs:
            pool.stop()
