"""The threads that requests run on. Each keeps its connection to the control plane open."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from django.db import connection

T = TypeVar("T")

_Job = tuple[Callable[[], Any], asyncio.Future[Any]]


class Threads:
    """Starts one whenever none is idle, so it is for the caller to bound their number.

    Unlike `ThreadPoolExecutor`'s, those that a burst started end with it.
    """

    def __init__(self, kept: int) -> None:
        self._kept = kept
        self._idle: list[SimpleQueue[_Job]] = []
        self._lock = threading.Lock()

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        with self._lock:
            inbox = self._idle.pop() if self._idle else None
        if inbox is None:
            inbox = SimpleQueue()
            name = "quoth-request"
            threading.Thread(target=self._serve, args=[inbox], name=name, daemon=True).start()
        inbox.put((work, done))
        return done

    def _serve(self, inbox: SimpleQueue[_Job]) -> None:
        while self._do(*inbox.get(), inbox):
            pass
        connection.close()

    def _do(self, work: Callable[[], T], done: asyncio.Future[T], inbox: SimpleQueue[_Job]) -> bool:
        """Whether the thread is kept."""
        result, fault = None, None
        try:
            result = work()
        except BaseException as error:
            fault = error
        with self._lock:
            if is_kept := len(self._idle) < self._kept:
                self._idle.append(inbox)
        with suppress(RuntimeError):  # The server has stopped.
            done.get_loop().call_soon_threadsafe(_settle, done, result, fault)
        return is_kept


def _settle(done: asyncio.Future[Any], result: object, fault: BaseException | None) -> None:
    if done.cancelled():
        return
    if fault:
        done.set_exception(fault)
    else:
        done.set_result(result)
