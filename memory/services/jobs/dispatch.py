"""Wake Celery workers for the jobs that are due, and watch whether any is answering.

A wake-up only names a project. The job itself stays in the project's file, and is offered here
again and again until it is claimed, so nothing depends on a message arriving.
"""

import logging
import threading
import time
from contextlib import suppress
from uuid import UUID

from django.conf import settings

from quoth.types.jobs import Work

from . import worker_status
from .broker import FAULTS, Broker
from .scheduler import last_write

logger = logging.getLogger("quoth.jobs")

ROUND_SECONDS = 0.02
RESEND_SECONDS = 2.0
WATCH_SECONDS = 1.0
NEEDED_SECONDS = 5.0

Call = tuple[UUID, Work]


class Dispatcher:
    """`offer` never waits for Redis. `run` and `watch` do, each on a thread of its own."""

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._broker = Broker(settings.QUOTH_REDIS_URL)
        self._woken = threading.Event()
        self._wanted: dict[Call, None] = {}  # In order of arrival.
        self._queued: dict[str, set[Call]] = {}  # By lane: all sent since its queue was empty.
        self._recent: dict[Call, tuple[float, tuple[int, int]]] = {}
        self._offered_at: dict[str, float] = {}
        self._said: str | None = None

    def offer(self, project: UUID, work: Work) -> None:
        self._wanted[project, work] = None
        self._offered_at[work.lane] = time.monotonic()
        self._woken.set()

    def run(self) -> None:
        while not self._stopping.is_set():
            if self._wanted or self._woken.wait(WATCH_SECONDS):
                self._woken.clear()
                pause = WATCH_SECONDS
                with suppress(*FAULTS):  # `watch` reports it.
                    self.send()
                    pause = ROUND_SECONDS
                self._stopping.wait(pause)

    def send(self) -> None:
        """A queue holds each call once at most, however long its workers are away."""
        calls, now = list(self._wanted), time.monotonic()
        self._recent = {call: sent for call, sent in self._recent.items() if sent[0] > now}
        for lane in {work.lane for _, work in calls}:
            if self._broker.is_drained(lane):
                self._queued.pop(lane, None)
        for call in calls:
            project, work = call
            if call in (queued := self._queued.setdefault(work.lane, set())):
                continue
            del self._wanted[call]
            written = last_write(project)
            # A wake-up that changed nothing was lost, or its worker is not ready. Give it time.
            if call not in self._recent or self._recent[call][1] != written:
                self._broker.wake(project, work.lane, work.model)
                self._recent[call] = (now + RESEND_SECONDS, written)
                queued.add(call)

    def watch(self) -> None:
        since = time.monotonic() - NEEDED_SECONDS
        needed = {lane for lane, at in self._offered_at.copy().items() if at > since}
        found = worker_status.ask(self._broker, needed)
        if found.detail != self._said:
            level = logging.WARNING if found.detail else logging.INFO
            logger.log(level, found.detail or "Celery workers are answering.")
            self._said = found.detail
        worker_status.share(found)
