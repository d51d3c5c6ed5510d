"""Processes that redact and tokenize a large import's next batches, while one stores the last."""

import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import loky

from quoth.engine.imports.batches import ImportTask, PreparedItem
from quoth.engine.statements import classifier
from quoth.orphans import end_with_parent

MOST_PROCESSES = 3  # One writer cannot keep up with more.


class ImportPool:
    """Until it is started, and on one core, a task is prepared in this process."""

    def __init__(self) -> None:
        self.size = 0
        self._executor: ProcessPoolExecutor | None = None

    def start(self) -> None:
        """Only while no memory is open: a fork must not share SQLite's connections."""
        if self._executor is None and (cores := loky.cpu_count()) > 1:
            classifier.load("sentences")  # Once, for all the forks.
            self.size = min(cores, MOST_PROCESSES)
            # A fork need not import the engine again, but only Linux is safe for one.
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            self._executor = ProcessPoolExecutor(self.size, context, end_with_parent)
            for _ in range(self.size):  # Otherwise they would start with the first task.
                self._executor.submit(int)

    def stop(self) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
        self.size, self._executor = 0, None

    def submit(self, task: ImportTask) -> Callable[[], list[PreparedItem]]:
        """Call what it returns to wait for the items."""
        return self._executor.submit(task.prepare).result if self._executor else task.prepare
