"""The embedded worker: one thread that runs every project's jobs in turn."""

import logging
import threading
import time
from contextlib import suppress
from uuid import UUID

from ..engine import QuothError
from . import files

logger = logging.getLogger("quoth.jobs")

NAME = "embedded"
SWEEP_SECONDS = 0.5
TROUBLE_SECONDS = 30


class Worker:
    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._woken = threading.Event()
        self._due: dict[UUID, float] = {}  # When to look at each project that may have jobs.
        self._seen: dict[UUID, tuple[int, int]] = {}

    def wake(self, project: UUID) -> None:
        self._due[project] = 0
        self._woken.set()

    def run(self) -> None:
        resumed: set[UUID] = set()
        swept_at = -SWEEP_SECONDS
        while not self._stopping.is_set():
            self._woken.clear()
            if (now := time.monotonic()) >= swept_at + SWEEP_SECONDS:
                self._sweep()
                swept_at = now
            ready = [project for project, due in self._due.copy().items() if due <= now]
            for project in ready:
                if not self._stopping.is_set():
                    self._take_turn(project, resuming=project not in resumed)
                    resumed.add(project)
            if not ready:
                self._woken.wait(SWEEP_SECONDS)

    def _sweep(self) -> None:
        """Notice what other processes wrote, and at the start what an earlier server left."""
        for project in files.stored_projects():
            mark = self._seen.get(project, (0, 0))
            with suppress(OSError):
                log = files.parts_of(project)[1].stat()
                mark = (log.st_mtime_ns, log.st_size)
            if self._seen.get(project) != mark:
                self._seen[project] = mark
                self._due.setdefault(project, 0)

    def _take_turn(self, project: UUID, *, resuming: bool) -> None:
        """One job and no more, so that one project's backlog does not hold up another."""
        del self._due[project]
        if not files.path_of(project).exists():
            files.OPEN.close_idle(only=project)
            return
        try:
            with files.OPEN.use(project) as memory:
                if resuming:
                    memory.release_jobs(NAME)
                if memory.run_jobs(worker=NAME, most=1):
                    self._due[project] = 0
                elif memory.job_counts().pending:  # They await a retry, or their model.
                    self._due.setdefault(project, time.monotonic() + SWEEP_SECONDS)
        except Exception as error:
            expected = isinstance(error, QuothError)
            logger.error("Jobs of project %s: %s", project, error, exc_info=not expected)
            self._due[project] = time.monotonic() + TROUBLE_SECONDS
