"""Measure recall and answers on the team's own questions."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Unpack

import apsw
from pydantic import Field

from quoth.types import keywords
from quoth.types.common.paging import Paging
from quoth.types.errors import Busy, InvalidInput, QuothError, StorageError
from quoth.types.evaluations import (
    CASES_PER_WRITE,
    AddedCases,
    BadCases,
    Case,
    CasePage,
    Evaluation,
    EvaluationPage,
    Expectation,
    NewCases,
    NewEvaluation,
    OutcomePage,
    OutcomeQuery,
)
from quoth.types.recall import Question

from ..base import Methods
from ..db import access
from ..embeddings import vectors
from ..recall.pipeline import Recaller
from ..runs import store as runs
from ..runs.methods import place_of
from ..runs.questions import question_of
from ..settings import store as settings
from . import cases, grades, grading
from . import store as evaluations
from .store import CaseBatch

logger = logging.getLogger("quoth.jobs")


class _UncheckedCases(NewCases):
    """They are checked one by one, so that each fault is named."""

    cases: Annotated[list[Any], Field(min_length=1, max_length=CASES_PER_WRITE)]


class EvaluationMethods(Methods):
    """Cases reach across users and scopes, so a limited actor may do none of this."""

    _recaller: Recaller

    def add_cases(self, /, **options: Unpack[keywords.NewCases]) -> AddedCases:
        """All of them or none."""
        access.require_unlimited(self.actor)
        given, rules = _UncheckedCases.parse(options), self.settings()
        faults: dict[int, str] = {}
        drafts = _each(dict(enumerate(given.cases)), lambda case: cases.draft(case, rules), faults)
        faults |= cases.contradictions(drafts)
        with self._database.read() if given.dry_run else self._database.write() as db:
            records = _each(drafts, lambda case: cases.resolve(db, case), faults)
            if faults:
                raise BadCases(faults)
            if given.dry_run:
                return AddedCases([], 0, 0)
            return cases.add(db, [(drafts[place], records[place]) for place in drafts])

    def save_case(self, run_id: str, /, **options: Unpack[keywords.Expectation]) -> Case:
        """Make a case of a run, given what it should find or answer. It keeps the run's time."""
        expectation = Expectation.parse(options).model_dump()
        with self._changing() as db:
            run = runs.get(db, run_id, rules := settings.load(db))
            asked = question_of(db, run)
            case = {name: asked[name] for name in ("query", "user_id") if name in asked}
            parameters = {name: asked[name] for name in cases.PARAMETERS if name in asked}
            draft = cases.draft(case | expectation | {"parameters": parameters}, rules)
            added = cases.add(db, [(draft, cases.resolve(db, draft))])
            cases.inherit_turns(db, pk := cases.locate(db, added.ids[0]), run.id)
            return cases.fetch(db, [pk])[0]

    def cases(self, /, **options: Unpack[keywords.Paging]) -> CasePage:
        with self._reading() as db:
            return cases.page(db, Paging.parse(options))

    def case(self, case_id: str) -> Case:
        with self._reading() as db:
            return cases.fetch(db, [cases.locate(db, case_id)])[0]

    def delete_case(self, case_id: str) -> Case:
        """Its outcomes go with it. The figures of past evaluations stay as they were."""
        with self._changing() as db:
            (case,) = cases.fetch(db, [pk := cases.locate(db, case_id)])
            db.execute("DELETE FROM cases WHERE pk = ?", (pk,))
        return case

    def start_evaluation(self, /, **options: Unpack[keywords.NewEvaluation]) -> Evaluation:
        """With a worker, it returns before the work is done."""
        with self._changing() as db:
            started = evaluations.start(db, self.actor.name, NewEvaluation.parse(options))
        return self._carry_out(started)

    def resume_evaluation(self, evaluation_id: str) -> Evaluation:
        """Grade what a cap, a failure or Private mode left ungraded. Nothing is paid for twice."""
        with self._changing() as db:
            evaluations.resume(db, evaluation_id)
        return self._carry_out(evaluation_id)

    def evaluation(self, evaluation_id: str) -> Evaluation:
        with self._reading() as db:
            return evaluations.get(db, evaluation_id)

    def evaluations(self, /, **options: Unpack[keywords.Paging]) -> EvaluationPage:
        with self._reading() as db:
            return evaluations.page(db, Paging.parse(options))

    def outcomes(
        self, evaluation_id: str, /, **options: Unpack[keywords.OutcomeQuery]
    ) -> OutcomePage:
        """How each case fared."""
        with self._reading() as db:
            return evaluations.outcomes(db, evaluation_id, OutcomeQuery.parse(options))

    def advance_evaluations(self) -> bool | None:
        """Ask a few cases of the oldest unfinished evaluation, and say whether that was done.

        None means that there is none, and False that it waits for embeddings or `grade_next`.
        """
        with self._reading() as db:
            if (step := evaluations.next_step(db)) is None:
                return None
            if self._has_worker and self._must_wait(db, step.started_at):
                return False
            is_grading = not step.cases and grades.next_due(db, step.evaluation)
        if is_grading:
            return False
        with self._failing(step):
            self._take(step)
        return True

    def grade_next(self) -> bool:
        """Ask and grade one case, if one is due. This waits for the model."""
        with self._reading() as db:
            step = evaluations.next_step(db)
            if not step or step.cases or not (due := grades.next_due(db, step.evaluation)):
                return False
            if self._has_worker and self._must_wait(db, step.started_at):
                return False
        with self._failing(step):
            grading.grade(self._database, self._recaller, self.actor, due)
        return True

    def _carry_out(self, evaluation_id: str) -> Evaluation:
        while not self._has_worker and (self.advance_evaluations() or self.grade_next()):
            pass
        return self.evaluation(evaluation_id)

    @contextmanager
    def _failing(self, step: CaseBatch) -> Iterator[None]:
        try:
            yield
        except (Busy, StorageError):
            raise
        except Exception as error:  # It would fail again, and hold up every later evaluation.
            if not (expected := isinstance(error, QuothError)):
                logger.exception("An evaluation failed.")
            with self._changing() as db:
                evaluations.fail(db, step, str(error) if expected else "See the server's log.")

    def _must_wait(self, db: apsw.Connection, started_at: int) -> bool:
        """Figures from a half-embedded memory would look like a regression."""
        coming = [model for model in vectors.models(db) if self._embedding.is_coming(model)]
        if coming and not self._embedding.serving(coming):
            return True
        return any(evaluations.awaits_vectors(db, started_at, model) for model in coming)

    def _take(self, step: CaseBatch) -> None:
        outcomes, modes = list[tuple[int, float | None, int | None]](), set()
        for pk, case in step.cases.items():
            question = Question.parse(case.question() | {"limit": step.limit})
            recall = self._recaller.recall(self.actor, question)
            places = [place_of(record.record_id, recall) for record in case.expected]
            ranks = [place[0] for place in places if place]
            found = len(ranks) / len(places) if places else None
            outcomes.append((pk, found, min(ranks, default=None)))
            modes.add(recall.mode)
        with self._database.write(durable=False) as db:
            if outcomes:
                evaluations.advance(db, step, outcomes, keywords_only="keywords" in modes)
            else:
                evaluations.finish(db, step)

    @contextmanager
    def _reading(self) -> Iterator[apsw.Connection]:
        access.require_unlimited(self.actor)
        with self._database.read() as db:
            yield db

    @contextmanager
    def _changing(self) -> Iterator[apsw.Connection]:
        access.require_unlimited(self.actor)
        with self._database.write() as db:
            yield db


def _each(
    items: Mapping[int, Any], check: Callable[[Any], Any], faults: dict[int, str]
) -> dict[int, Any]:
    """The results for the items that pass. The rest are added to `faults`."""
    passed = {}
    for place, item in items.items():
        try:
            passed[place] = check(item)
        except InvalidInput as fault:
            faults[place] = str(fault)
    return passed
