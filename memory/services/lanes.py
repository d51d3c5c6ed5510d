"""Threads that run one kind of job inside the server."""

import threading
from collections.abc import Callable
from uuid import UUID


class Lane:
    """Projects take turns of one job, and hold one thread at most.

    So a backlog delays another project by one job, and a model that hangs costs one thread.
    """

    def __init__(self, take_turn: Callable[[UUID], bool], width: int) -> None:
        self._take_turn = take_turn  # True if the project may have more to do.
        self._width = width
        self._waiting: dict[UUID, None] = {}  # In order of arrival.
        self._running: set[UUID] = set()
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
            has_more = self._take_turn(project)
            with self._lock:
                self._running.remove(project)
                if has_more or project in self._waiting:
                    self._waiting.pop(project, None)
                    self._waiting[project] = None
                project = self._next()

    def _next(self) -> UUID | None:
        if len(self._running) >= self._width:
            return None
        project = next((one for one in self._waiting if one not in self._running), None)
        if project:
            del self._waiting[project]
            self._running.add(project)
        return project
