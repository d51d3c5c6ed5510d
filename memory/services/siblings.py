"""The processes of one server: the figures that they show each other, and work that all must do."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Callable, MutableSequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import wait

from quoth.engine import waits

logger = logging.getLogger("quoth")

ABSENT = 2**62  # The load of a process that is not serving.
ANSWER_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Table:
    """It is made before the processes, which share it. Each has one place in every column."""

    loads: MutableSequence[int]
    cached_bytes: MutableSequence[int]
    lines: list[tuple[socket.socket, socket.socket]]
    """The end that a process listens at, and the one that the others call it through.

    There are none on Windows, which cannot send a pipe down one, and where a server is one process.
    """

    @classmethod
    def of(cls, count: int, column: Callable[[int], MutableSequence[int]]) -> "Table":
        table = cls(column(count), column(count), [])
        for place in range(count):
            table.vacate(place)
            if sys.platform != "win32":
                table.lines.append(socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM))
                table.lines[place][1].setblocking(False)
        return table

    def vacate(self, place: int) -> None:
        self.loads[place], self.cached_bytes[place] = ABSENT, 0


_tasks: dict[bytes, Callable[[], object]] = {}
_seat: tuple[Table, int] | None = None  # A command has none, and so no siblings.


def join(table: Table, place: int) -> None:
    global _seat
    _seat = table, place
    if not table.lines:
        return
    listening, _ = table.lines[place]
    threading.Thread(target=_answer, args=[listening], name="quoth-siblings", daemon=True).start()


def everywhere(name: str, task: Callable[[], object]) -> Callable[[], None]:
    """A function that runs the task in every process, and returns when all have finished it.

    One that does not answer in time is not waited for, so the task must also happen by itself.
    """
    _tasks[name.encode()] = task
    return partial(_run_everywhere, name.encode())


def _run_everywhere(name: bytes) -> None:
    others = _others()
    if sys.platform == "win32" or not others:
        _tasks[name]()
        return
    # Each is handed the pipe's writing end, and closes it. So the pipe ends when the last is done.
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb", buffering=0) as finished:
        for line in others:
            with suppress(OSError):
                socket.send_fds(line, [name], [writing])
        os.close(writing)
        _tasks[name]()
        with waits.aside(holding=True):
            wait([finished.fileno()], ANSWER_SECONDS)


def _others() -> list[socket.socket]:
    if _seat is None:
        return []
    table, own = _seat
    serving = (place for place, load in enumerate(table.loads) if load != ABSENT)
    return [table.lines[place][1] for place in serving if place != own]


def _answer(listening: socket.socket) -> None:
    if sys.platform == "win32":
        return
    while True:
        name, pipes, _, _ = socket.recv_fds(listening, 100, 1)
        try:
            _tasks[name]()
        except Exception:
            logger.exception("Work for another process failed.")
        finally:
            for pipe in pipes:
                os.close(pipe)
