"""Turns on their way to Quoth. They go in order within a session, and outlast an outage."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar
from uuid import uuid4

from ..client import Client
from ..types.errors import QuothError, RateLimited, Unreachable

MOST_WRITES = 1000
_OUTAGES = (502, 503, 504, 507)  # A 500 may be this write's own fault, and would block the rest.

log = logging.getLogger("quoth.frameworks")
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Session:
    user_id: str
    id: str
    origin: Literal["app", "framework", "day"] = field(default="app", compare=False)
    """What named it. Only the application's own ids stay the same when a run is tried again."""


@dataclass(slots=True)
class _Write:
    messages: list[dict[str, Any]]
    key: str = field(default_factory=lambda: str(uuid4()))
    tried: Future[None] = field(default_factory=Future)

    def release(self) -> None:
        if not self.tried.done():
            self.tried.set_result(None)


def in_thread(work: Callable[[], T]) -> Future[T]:
    """The thread is no daemon, so a script's last write ends before the script does."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="quoth", daemon=False).start()
    return future


class Outbox:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._lock = threading.Lock()
        self._waiting: dict[Session, deque[_Write]] = {}
        self._busy: set[Session] = set()

    def add(self, session: Session, messages: list[dict[str, Any]]) -> Future[None]:
        """The future is done once the turns are stored, or a try has failed. It never raises."""
        write = _Write(messages)
        with self._lock:
            if sum(map(len, self._waiting.values())) < MOST_WRITES:
                self._waiting.setdefault(session, deque()).append(write)
            else:
                log.warning("Quoth dropped a turn, as %d are waiting already.", MOST_WRITES)
                write.release()
            # A full outbox must still be tried, or it would never empty.
            if claimed := self._claim(session if session in self._waiting else None):
                in_thread(lambda: self._send_from(claimed))
        return write.tried

    def _claim(self, wanted: Session | None) -> Session | None:
        """That session, or else any, unless a thread is sending it. Call it with the lock held."""
        idle = (one for one in ([wanted] if wanted else self._waiting) if one not in self._busy)
        if session := next(idle, None):
            self._busy.add(session)
        return session

    def _send_from(self, session: Session | None) -> None:
        """Once a session is through, Quoth is up, so those that an outage held back follow it."""
        while session:
            writes = self._waiting[session]
            is_settled = self._send(session, writes[0])
            with self._lock:
                if not is_settled:
                    self._busy.remove(session)
                    for write in writes:
                        write.release()
                    return
                writes.popleft().release()
                if not writes:
                    del self._waiting[session]
                    self._busy.remove(session)
                    session = self._claim(None)

    def _send(self, session: Session, write: _Write) -> bool:
        """False if it should be tried again. Its key keeps it from being stored twice."""
        try:
            self._client.sync_session(
                session.id, write.messages, user_id=session.user_id, idempotency_key=write.key
            )
        except Exception as error:
            if _will_pass(error):
                log.warning("Quoth could not store a turn, and will try with the next: %s", error)
                return False
            log.warning("Quoth could not store a turn, and dropped it: %s", error)
        return True


def _will_pass(error: Exception) -> bool:
    is_outage = isinstance(error, QuothError) and error.status in _OUTAGES
    return is_outage or isinstance(error, Unreachable | RateLimited)
