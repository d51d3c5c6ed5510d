"""Every recall is kept as a run: written off its request's path, then read and rated."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from uuid import UUID

from accounts.access import Caller
from quoth.engine import waits
from quoth.engine.runs import traces
from quoth.engine.runs.traces import Trace
from quoth.engine.served import ServedMemory
from quoth.types.erasure import Erasure
from quoth.types.errors import Busy, NotFound
from quoth.types.runs import FailingQuestions, Feedback, Run, RunPage

from .projects import files
from .usage import quotas
from .usage.buffers import FLUSH_SECONDS, Buffer

T = TypeVar("T")

TRACES_PER_WRITE = 500
WAIT_SECONDS = 4 * FLUSH_SECONDS
RECENT_SECONDS = 60


def keep(caller: Caller, trace: Trace) -> None:
    WAITING.add((caller.project.id, trace))


def search(caller: Caller, params: Mapping[str, Any]) -> RunPage:
    with files.memory_for(caller, _to_read(caller)) as memory:
        WAITING.flush_everywhere()
        return memory.runs(**params)


def get(caller: Caller, run_id: str) -> Run:
    with files.memory_for(caller, _to_read(caller)) as memory:
        return _once_written(run_id, lambda: memory.run(run_id))


def question(caller: Caller, run_id: str) -> dict[str, Any]:
    """The body of a recall that asks the same."""
    with files.memory_for(caller, _to_read(caller)) as memory:
        return _once_written(run_id, lambda: memory.question_of_run(run_id))


def failing(caller: Caller, params: Mapping[str, Any]) -> FailingQuestions:
    with files.memory_for(caller, _to_read(caller)) as memory:
        WAITING.flush_everywhere()
        return memory.failing_questions(**params)


def rate(caller: Caller, run_id: str, data: Mapping[str, Any]) -> Feedback:
    with files.memory_for(caller, "write") as memory:
        return _once_written(run_id, lambda: memory.rate_run(run_id, **data))


def delete(caller: Caller, run_id: str) -> Erasure:
    with files.memory_for(caller, "delete") as memory:
        return _once_written(run_id, lambda: memory.delete_run(run_id))


def prune_everywhere() -> None:
    files.in_every_memory("pruning of runs", ServedMemory.prune_runs)


def _to_read(caller: Caller) -> str:
    """Runs are a log. Every member may read them, and of the keys only an admin's."""
    return "admin" if caller.key else "read"


def _once_written(run_id: str, use: Callable[[], T]) -> T:
    """A new run stays in its buffer for as long as the project's write lock is in use."""
    deadline = time.monotonic() + WAIT_SECONDS
    WAITING.flush_everywhere()
    while True:
        try:
            return use()
        except NotFound:
            if time.monotonic() > deadline or not traces.is_recent(run_id, RECENT_SECONDS):
                raise
        waits.sleep(FLUSH_SECONDS / 10)


def _write(batch: list[tuple[UUID, Trace]]) -> None:
    """Never raises: the buffer would then repeat the projects that had been written."""
    by_project = defaultdict(list)
    for project, trace in batch:
        by_project[project].append(trace)
    for project, waiting in by_project.items():
        try:
            _write_project(project, waiting)
        except Busy:
            for trace in waiting:
                WAITING.add((project, trace))
        except Exception as error:
            files.log_fault(f"Keeping {len(waiting)} runs", project, error)


def _write_project(project: UUID, waiting: list[Trace]) -> None:
    """Takes from `waiting` what it has written. Opening a deleted project would recreate it."""
    while waiting and files.path_of(project).exists():
        with files.OPEN.use(project) as memory, waits.at_most(FLUSH_SECONDS / 2):
            memory.keep_runs(waiting[:TRACES_PER_WRITE])
            del waiting[:TRACES_PER_WRITE]
            memory.cap_runs(quotas.storage_limit(project))


WAITING: Buffer[tuple[UUID, Trace]] = Buffer("runs", _write)
CHORES: dict[Callable[[], object], float] = {prune_everywhere: 600}
