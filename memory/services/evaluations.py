"""Keep a team's own questions as cases, and evaluate recall and answers in the background."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import IO, Any
from uuid import UUID
from zoneinfo import ZoneInfo

from accounts.access import Caller
from quoth.engine.served import ServedMemory
from quoth.types.common.validation import printable, to_json
from quoth.types.evaluations import (
    AddedCases,
    BadCases,
    Case,
)

from ..importers.cases import read_cases
from . import runs
from .pagination import every_row
from .projects import files
from .projects.files import delegate, memory_for
from .usage.spreadsheets import csv_rows

add_cases = delegate("write", ServedMemory.add_cases)
cases = delegate("read", ServedMemory.cases)
case = delegate("read", ServedMemory.case)
delete_case = delegate("write", ServedMemory.delete_case)
start = delegate("write", ServedMemory.start_evaluation)
resume = delegate("write", ServedMemory.resume_evaluation)
search = delegate("read", ServedMemory.evaluations)
get = delegate("read", ServedMemory.evaluation)
outcomes = delegate("read", ServedMemory.outcomes)

TURN_SECONDS = 2
TROUBLE_SECONDS = 30
GRADERS = 4  # How many projects' evaluations can wait for their models at once.
SETTLING_SECONDS = 10  # A write shows in a file's time a little before it can be read.


def upload_cases(caller: Caller, file: IO[bytes]) -> AddedCases:
    """CSV or JSON Lines. All of its cases are added, or each bad line is named."""
    with memory_for(caller, "write") as memory:
        read = read_cases(file, ZoneInfo(memory.settings().timezone))
        lines, faults = list(read.cases), read.faults
        try:
            if lines:
                added = memory.add_cases(cases=[*read.cases.values()], dry_run=bool(faults))
        except BadCases as refused:
            faults |= {lines[place]: fault for place, fault in refused.faults.items()}
    if faults:
        raise BadCases(faults, "Line {}")
    return replace(added, ignored=sorted(map(printable, read.ignored)))


def save_case(caller: Caller, run_id: str, data: Mapping[str, Any]) -> Case:
    with memory_for(caller, "write") as memory:
        return memory.save_case(runs.get(caller, run_id).id, **data)


def is_private(caller: Caller) -> bool:
    """Whoever may start an evaluation may know that it will grade no answer."""
    with memory_for(caller, "write") as memory:
        return memory.settings().mode == "private"


def cases_as_csv(caller: Caller, params: Mapping[str, Any]) -> Iterator[str]:
    """In the form that `upload_cases` reads."""
    rows = (
        (
            case.query,
            case.user_id,
            "|".join(record.record_id for record in case.expected),
            to_json(case.parameters) if case.parameters else None,
            case.expected_answer,
            "true" if case.unanswerable else None,
        )
        for case in every_row(partial(cases, caller), params)
    )
    columns = ("query", "user_id", "expected", "parameters", "expected_answer", "unanswerable")
    return csv_rows(columns, rows)


def _evaluate_and_tune(memory: ServedMemory) -> bool | None:
    """A step of each. None means that neither has work."""
    steps = {memory.advance_evaluations(), memory.advance_tuning()} - {None}
    return any(steps) if steps else None


class Evaluator:
    """Runs projects' evaluations and tunings in turn. It opens only files that may have one."""

    def __init__(self) -> None:
        self._swept_at = 0.0
        self._due: dict[UUID, float] = {}
        self._to_grade: deque[UUID] = deque()
        self._grading: set[UUID] = set()  # Those in the queue, and those that a grader has.

    def __call__(self) -> None:
        self._sweep()
        deadline = time.monotonic() + TURN_SECONDS
        ready = [project for project, due in self._due.copy().items() if due <= time.monotonic()]
        while ready and time.monotonic() < deadline:
            ready = [project for project in ready if self._advance(project)]

    def grade(self) -> bool:
        """One case of the next project. It has threads of its own, as it waits for a model."""
        try:
            project = self._to_grade.popleft()
        except IndexError:
            return False
        graded = None
        try:
            graded = self._step(project, ServedMemory.grade_next)
        finally:
            (self._to_grade.append if graded else self._grading.discard)(project)
        return bool(graded)

    def _sweep(self) -> None:
        """Any process may have started one. The first sweep finds what an earlier server left."""
        since, self._swept_at = self._swept_at - SETTLING_SECONDS, time.time()
        for project in files.stored_projects():
            for part in files.parts_of(project)[:2]:
                with suppress(OSError):
                    if part.stat().st_mtime >= since:
                        self._due.setdefault(project, 0)

    def _advance(self, project: UUID) -> bool:
        advanced = self._step(project, _evaluate_and_tune)
        if advanced is None:
            del self._due[project]
        elif not advanced and project not in self._grading:
            self._grading.add(project)
            self._to_grade.append(project)
        return bool(advanced)

    def _step(self, project: UUID, step: Callable[[ServedMemory], bool | None]) -> bool | None:
        try:
            if not files.path_of(project).exists():
                return None
            with files.OPEN.use(project) as memory:
                return step(memory)
        except Exception as error:
            files.log_fault("Evaluations", project, error)
            self._due[project] = time.monotonic() + TROUBLE_SECONDS
            return False


_EVALUATOR = Evaluator()
CHORES: dict[Callable[[], object], float] = {
    _EVALUATOR: 0.5,
    **{partial(_EVALUATOR.grade): 0.5 for _ in range(GRADERS)},
}
