"""Every wait on a request's path goes through here, so that a server can serve others meanwhile.

A server runs a request only while that has a turn. Outside a request these are plain waits.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

SHORTEST_PAUSE, LONGEST_PAUSE = 0.002, 0.5


class ThreadTurn(Protocol):
    def leave(self) -> None: ...

    def resume(self, *, at_once: bool) -> None: ...

    def give_way(self) -> None: ...


TURN: ContextVar[ThreadTurn | None] = ContextVar("turn", default=None)
_DEADLINE: ContextVar[float] = ContextVar("deadline", default=math.inf)


@contextmanager
def aside(*, holding: bool = False) -> Iterator[None]:
    """Give up the turn for a block that mostly waits, and queue for another after it.

    With `holding` it goes on at once, as others may be waiting for a lock that it has.
    """
    if (turn := TURN.get()) is None:
        yield
        return
    token = TURN.set(None)
    turn.leave()
    try:
        yield
    finally:
        TURN.reset(token)
        turn.resume(at_once=holding)


def give_way() -> None:
    """Between the steps of long work, which would slow others through the interpreter's lock."""
    if turn := TURN.get():
        turn.give_way()


def sleep(seconds: float, *, holding: bool = False) -> None:
    with aside(holding=holding):
        time.sleep(seconds)


def until(is_over: Callable[[], object], seconds: float) -> bool:
    """Ask less often as time goes by. False if the time ran out."""
    began = time.monotonic()
    while not is_over():
        if (waited := time.monotonic() - began) >= seconds:
            return False
        sleep(min(max(waited / 5, SHORTEST_PAUSE), LONGEST_PAUSE, seconds - waited))
    return True


@contextmanager
def at_most(seconds: float) -> Iterator[None]:
    """For work that has other projects to see to: a write lock not had by then is `Busy`."""
    token = _DEADLINE.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def seconds_left() -> float:
    return max(0, _DEADLINE.get() - time.monotonic())


def acquire(lock: threading.Lock, seconds: float) -> bool:
    if lock.acquire(blocking=False):
        return True
    with aside(holding=True):
        return lock.acquire(timeout=min(seconds, seconds_left()))


@contextmanager
def locked(lock: threading.Lock) -> Iterator[None]:
    if not lock.acquire(blocking=False):
        with aside(holding=True):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()
