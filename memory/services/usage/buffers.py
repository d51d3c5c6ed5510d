"""Keep bookkeeping off a request's path: it waits in memory, and is written in batches."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from quoth.engine import waits

from .. import siblings

logger = logging.getLogger("quoth")

T = TypeVar("T")

FLUSH_SECONDS = 0.5
MOST_WAITING = 100_000


class Buffer(Generic[T]):
    """Every server process flushes its buffers twice a second, and when it stops. A crash loses
    only what was waiting. Call `flush_everywhere` before reading what a buffer writes, so that
    callers see their own work, whichever process served it.
    """

    def __init__(self, name: str, write: Callable[[list[T]], None]) -> None:
        self.flush_everywhere = siblings.everywhere(f"flush {name}", self.flush)
        self._write = write
        self._waiting: deque[T] = deque(maxlen=MOST_WAITING)
        self._flushing = threading.Lock()
        _BUFFERS.append(self)

    def add(self, item: T) -> None:
        self._waiting.append(item)

    def flush(self) -> None:
        """A batch that fails waits for the next flush, so `write` must be all or nothing."""
        with waits.locked(self._flushing):
            if batch := [self._waiting.popleft() for _ in range(len(self._waiting))]:
                try:
                    self._write(batch)
                except Exception:
                    logger.exception("%s entries wait to be written again.", len(batch))
                    self._waiting.extendleft(reversed(batch))

    def clear(self) -> None:
        self._waiting.clear()


_BUFFERS: list[Buffer[Any]] = []


def flush_all() -> None:
    for buffer in _BUFFERS:
        buffer.flush()


def clear_all() -> None:
    for buffer in _BUFFERS:
        buffer.clear()
