"""The child processes of the server and of a worker."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

logger = logging.getLogger("quoth")


def supervise(work: Callable[[], None], count: int, stop_seconds: float) -> bool:
    """Keep that many running until told to stop. False if one failed, as its successor would."""

    def start() -> BaseProcess:
        process = multiprocessing.get_context("spawn").Process(target=work)
        process.start()
        return process

    running: list[BaseProcess] = []
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        running.extend(start() for _ in range(count))
        while True:
            ended = wait([process.sentinel for process in running])
            for process in [process for process in running if process.sentinel in ended]:
                process.join()
                if (status := process.exitcode or 0) > 0:
                    return False
                logger.error("Process %s ended by signal %s. Replacing it.", process.pid, -status)
                running[running.index(process)] = start()
    except KeyboardInterrupt:
        return True
    finally:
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


def end_with_parent(ending: int) -> None:
    """Send this process that signal when its parent dies. An orphan would keep port and jobs."""
    if (parent := multiprocessing.parent_process()) is None:
        return

    def watch() -> None:
        parent.join()
        os.kill(os.getpid(), ending)

    threading.Thread(target=watch, name="quoth-parent", daemon=True).start()
