"""The child processes of the server and of a worker."""

import logging
import mmap
import multiprocessing
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

logger = logging.getLogger("quoth")

# Forks share the code that was loaded before them. On macOS, system libraries do not survive one.
_FORKS = sys.platform == "linux"
_CONTEXT: Any = multiprocessing.get_context("fork" if _FORKS else "spawn")


def shared_numbers(count: int) -> Any:
    """An array that supervised processes share. Forks need no file for it, so no room on disk."""
    if _FORKS:
        return memoryview(mmap.mmap(-1, 8 * count)).cast("q")
    return multiprocessing.RawArray("q", count)


def supervise(
    work: Callable[[int], None],
    count: int,
    stop_seconds: float,
    *,
    on_end: Callable[[int], None],
    on_stop: Callable[[], None],
) -> bool:
    """Keep that many running until told to stop. False if one failed, as its successor would.

    Each has a place, from 0, which `work` and `on_end` are given. Call it with no other thread.
    """

    def start(place: int) -> BaseProcess:
        process: BaseProcess = _CONTEXT.Process(target=work, args=[place])
        process.start()
        return process

    running: list[BaseProcess] = []
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        running.extend(map(start, range(count)))
        while True:
            ended = wait([process.sentinel for process in running])
            for place, process in enumerate(running):
                if process.sentinel not in ended:
                    continue
                process.join()
                on_end(place)
                if (status := process.exitcode or 0) > 0:
                    return False
                logger.error("Process %s ended by signal %s. Replacing it.", process.pid, -status)
                running[place] = start(place)
    except KeyboardInterrupt:
        return True
    finally:
        on_stop()
        stop(running, stop_seconds)


def stop(children: Sequence[BaseProcess], seconds: float) -> None:
    """Give them so long to finish. Interrupted, it does not wait."""
    with suppress(KeyboardInterrupt):
        for process in children:
            process.terminate()
        deadline = time.monotonic() + seconds
        for process in children:
            process.join(max(0, deadline - time.monotonic()))
    for process in children:
        process.kill()
