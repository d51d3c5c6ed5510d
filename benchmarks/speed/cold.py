"""A store's first recall, in a new process: how long it takes, and the memory that it leaves."""

import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from quoth.engine.memory import Memory

from ..processes import memory_of
from .stores import USER
from .timing import timed


@dataclass(frozen=True, slots=True)
class Cold:
    seconds: float
    """With the model loaded already, and the file in the system's cache."""
    bytes_a_passage: float | None
    """How much the process's resident memory grew. Only Linux is asked."""


def cold_start(path: Path, queries: list[str]) -> Cold:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, path, queries).result()


def _measure(path: Path, queries: list[str]) -> Cold:
    with Memory(path) as memory:
        passages = memory.status().embeddings.passages  # This loads the model.
        before = memory_of(os.getpid())
        recall = timed(lambda query: memory.recall(query, user_id=USER))
        first = recall(queries[0])
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):  # It copies the mapped index into memory.
                thread.join()
        for query in queries[1:10]:
            recall(query)
        return Cold(first, (memory_of(os.getpid()) - before) / passages if before else None)
