"""Threads that run one kind of job inside the server."""

import threading
import time
from collections.abc import Callable
from uuid import UUID

from quoth.engine import waits

STUCK_SECONDS = 0.25


class _Job:
    """Counts how long a job has waited, as for its project's write lock."""

    def __init__(self) -> None:
        self._waited = 0.0
        self._left_at: float | None = None

    @property
    def is_stuck(self) -> bool:
        left_at = self._left_at
        return self._waited + (time.monotonic() - left_at if left_at else 0) > STUCK_SECONDS

    def leave(self) -> None:
        self._left_at = time.monotonic()

    def resume(self, *, at_once: bool) -> None:
        self._waited += time.monotonic() - (self._left_at or 0)
        self._left_at = None

    def give_way(self) -> None:
        """A job is short."""


class Lane:
    """Projects take turns of one job, and hold one thread at most.

    So a backlog delays another project by one job, and a model that hangs costs one thread.
    A job that is stuck waiting leaves its place to the next project that is offered.
    """

    def __init__(self, take_turn: Callable[[UUID], bool], width: int) -> None:
        self._take_turn = take_turn  # True if the project may have more to do.
        self._width = width
        self._waiting: dict[UUID, None] = {}  # In order of arrival.
        self._running: dict[UUID, _Job] = {}
        self._lock = threading.Lock()

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    def offer(self, project: UUID) -> None:
        with self._lock:
            self._waiting.setdefault(project)
            first = self._next()
        if first:
            # A daemon, so that a model that hangs cannot keep the server from stopping.
            threading.Thread(target=self._run, args=[first], name="quoth-job", daemon=True).start()

    def _run(self, project: UUID | None) -> None:
        while project:
            waits.TURN.set(self._running[project])
            has_more = self._take_turn(project)
            with self._lock:
                del self._running[project]
                if has_more or project in self._waiting:
                    self._waiting.pop(project, None)
                    self._waiting[project] = None
                project = self._next()

    def _next(self) -> UUID | None:
        if sum(not job.is_stuck for job in self._running.values()) >= self._width:
            return None
        project = next((one for one in self._waiting if one not in self._running), None)
        if project:
            del self._waiting[project]
            self._running[project] = _Job()
        return project
