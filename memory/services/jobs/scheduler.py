"""The schedule: notice which projects have work due, and give it to a lane or to Celery."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from uuid import UUID

import loky
from django.conf import settings

from quoth.types.jobs import Work

from ..nodes.fence import Elsewhere
from ..projects import files
from . import idleness
from .lanes import Lane
from .protocol import LANES

NAME = "embedded"
SWEEP_SECONDS = 0.5
LINGER_SECONDS = 0.02  # After a look, so that a stream of writes does not get one for each.
TROUBLE_SECONDS = 30
FINISH_SECONDS = 8
BACKLOG_JOBS = 4
MOST_EMBEDDING_THREADS = 8  # Tokenizing and storing hold the interpreter's lock.


def last_write(project: UUID) -> tuple[int, int]:
    """A mark that changes when any process writes to the project."""
    return last_write_to(files.path_of(project))


def last_write_to(file: Path) -> tuple[int, int]:
    for path in (Path(f"{file}-wal"), file):  # The last to close the file moves the log into it.
        with suppress(OSError):
            if (found := path.stat()).st_size:
                return found.st_mtime_ns, found.st_size
    return 0, 0


class Worker:
    """With `dispatch`, that gets all the work that needs a model, and only scrubbing runs here."""

    def __init__(
        self, stopping: threading.Event, dispatch: Callable[[UUID, Work], None] | None = None
    ) -> None:
        self._stopping = stopping
        self._dispatch = dispatch
        self._woken = threading.Event()
        self._due: dict[UUID, float] = {}  # When to look at each project that may have jobs.
        self._seen: dict[UUID, tuple[int, int]] = {}
        self._resumed: set[UUID] = set()
        self._resting: dict[tuple[UUID, Work | None], float] = {}  # After a fault, until when.
        self._lanes: dict[tuple[Work, int], Lane] = {}  # All but number 0 use a spare core.
        self._cores = min(loky.cpu_count(), MOST_EMBEDDING_THREADS)

    def wake(self, project: UUID) -> None:
        self._due[project] = 0
        self._woken.set()

    def run(self) -> None:
        swept_at = -SWEEP_SECONDS
        while not self._stopping.is_set():
            self._woken.clear()
            if (now := time.monotonic()) >= swept_at + SWEEP_SECONDS:
                self._sweep()
                swept_at = now
            ready = [project for project, due in self._due.copy().items() if due <= now]
            for project in ready:
                if not self._stopping.is_set():
                    self._look_at(project)
            if ready:
                self._stopping.wait(LINGER_SECONDS)
            else:
                self._woken.wait(SWEEP_SECONDS)
        self._let_jobs_end()

    def _let_jobs_end(self) -> None:
        """Any that takes longer is run again by the next server."""
        deadline = time.monotonic() + FINISH_SECONDS
        while any(lane.is_busy for lane in self._lanes.values()) and time.monotonic() < deadline:
            time.sleep(0.02)

    def _sweep(self) -> None:
        """Notice what other processes wrote, and at the start what an earlier server left."""
        for project in files.stored_projects():
            if self._seen.get(project) != (mark := last_write(project)):
                self._seen[project] = mark
                self._due[project] = 0

    def _look_at(self, project: UUID) -> None:
        del self._due[project]
        if not files.path_of(project).exists():
            files.OPEN.close_idle(only=project)
            self._resumed.discard(project)
            return
        has_jobs = True
        if not self._is_resting(project, None):
            with self._resting_on_faults(project, None), files.OPEN.use(project) as memory:
                if project not in self._resumed:
                    memory.release_jobs(NAME)
                    self._resumed.add(project)
                due, pending = memory.due_work(), memory.job_counts().pending
                for work in due:
                    self._hand_out(project, work, is_backlog=pending >= BACKLOG_JOBS)
                # Those that are not due await a retry, or the end of a lease.
                has_jobs = bool(due or pending)
        if has_jobs:
            self._due.setdefault(project, time.monotonic() + SWEEP_SECONDS)

    def _hand_out(self, project: UUID, work: Work, *, is_backlog: bool) -> None:
        if self._dispatch and work.lane in LANES:
            self._dispatch(project, work)
        elif not self._is_resting(project, work):
            spreads = work.lane == "embed" and is_backlog and idleness.is_idle()
            for number in range(self._cores if spreads else 1):
                self._lane(work, number).offer(project)

    def _lane(self, work: Work, number: int) -> Lane:
        if (work, number) not in self._lanes:
            # Compiling waits for a provider. The others need a core, and recall comes first.
            width = settings.QUOTH_COMPILE_THREADS if work.lane == "compile" else 1
            take_turn = self._take_spare_turn if number else self._take_turn
            self._lanes[work, number] = Lane(partial(take_turn, work), width)
        return self._lanes[work, number]

    def _take_spare_turn(self, work: Work, project: UUID) -> bool:
        return idleness.is_idle() and self._take_turn(work, project)

    def _take_turn(self, work: Work, project: UUID) -> bool:
        ran = False
        with self._resting_on_faults(project, work):
            if files.path_of(project).exists() and not self._stopping.is_set():
                with files.OPEN.use(project) as memory:
                    ran = memory.run_job(work, worker=NAME)
        return ran

    def _is_resting(self, project: UUID, work: Work | None) -> bool:
        return self._resting.get((project, work), 0) > time.monotonic()

    @contextmanager
    def _resting_on_faults(self, project: UUID, work: Work | None) -> Iterator[None]:
        try:
            yield
        except Elsewhere:  # It is arriving, or has just left.
            self._resumed.discard(project)
        except Exception as error:
            files.log_fault("Jobs", project, error)
            self._resting[project, work] = time.monotonic() + TROUBLE_SECONDS
