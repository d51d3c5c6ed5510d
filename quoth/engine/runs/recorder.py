"""Keep a server's recalls as runs, and learn from them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from quoth.types.ask import AskRequest
from quoth.types.common import clock
from quoth.types.recall import Question
from quoth.types.runs import FailingQuery, FailingQuestions

from ..ask.inquiry import Inquiry
from ..db import access
from ..db.connection import let_others_write
from ..embeddings import vectors
from ..recall.methods import RecallMethods
from ..recall.pipeline import Answer
from ..settings import store as settings
from . import askers, failures, questions, run_space, traces
from . import store as runs
from .traces import Trace


class RecorderMethods(RecallMethods):
    def trace(self, interface: str, /, **options: Any) -> Trace:
        """Recall, and note what `keep_runs` needs. The reply is the trace's `recall`."""
        at, given = clock.now(), Question.parse(options)
        return self._trace(at, interface, self._recaller.answer(self.actor, given))

    def begin_ask(
        self, interface: str, options: Mapping[str, Any], *, may_spend: bool
    ) -> tuple[Inquiry, Trace]:
        """Do an ask's first recall. The trace is of that alone."""
        asked = AskRequest.parse(options)
        inquiry = Inquiry(self._database, self._recaller, self.actor, asked, may_spend=may_spend)
        return inquiry, self._trace(inquiry.at, interface, inquiry.first)

    def _trace(self, at: int, interface: str, found: Answer) -> Trace:
        recall, question, ask, signals, timings, _ = found
        user_id = self.actor.user_id or question.user_id or access.UNNAMED
        asked_of = None if question.all_users else user_id
        scopes = tuple(question.scopes)
        if self.actor.scopes is not None:
            scopes = access.permit_recall(self.actor, question).scopes
        who = (self.actor.name, interface, asked_of)
        return Trace(at, *who, question, ask, recall, signals(), timings, scopes)

    def keep_runs(self, batch: Sequence[Trace]) -> None:
        """Write them all or none, less whatever was erased while they waited."""
        with self._database.read() as db:
            rules = settings.load(db)
            batch = [questions.with_texts_as_ids(db, trace) for trace in batch]
        rows = [traces.row_of(trace, rules) for trace in batch]
        with self._database.write(durable=False) as db:
            traces.write(db, rows)

    def question_of_run(self, run_id: str) -> dict[str, Any]:
        access.require_unlimited(self.actor)
        with self._database.read() as db:
            return questions.question_of(db, runs.get(db, run_id, settings.load(db)))

    def failing_questions(self, /, **options: Any) -> FailingQuestions:
        """It is all worked out here, so that it costs a recall nothing."""
        access.require_unlimited(self.actor)
        query = FailingQuery.parse(options)
        with self._database.query() as db:
            since = clock.now() - query.days * clock.DAY
            failed = failures.read(db, since) if settings.load(db).keep_query_text else None
            models = vectors.models(db)
        if not (failed and failed.runs):
            return FailingQuestions([], 0, 0, complete=True)
        _, embedder = self._embedding.serving(models) or (None, None)
        return failures.grouped(failed, embedder, query.limit)

    def add_askers(self, asked_at: Mapping[str, datetime]) -> None:
        """Give these users pseudonyms, but for those who have been erased since they asked."""
        with self._database.write(durable=False) as db:
            until = askers.erased_until(db, asked_at)
            living = [u for u, at in asked_at.items() if clock.to_micros(at) > until.get(u, 0)]
            askers.add(db, living)

    def cap_runs(self, storage_quota: int | None) -> None:
        """Delete the oldest runs while they take more than their room."""
        while True:
            with self._database.read() as db:
                if not run_space.is_over(db, storage_quota):
                    return
            with self._database.write(durable=False) as db:
                run_space.evict_some(db)
            let_others_write()

    def prune_runs(self) -> None:
        """Apply `keep_runs_days` and `keep_query_text` to the runs that are there."""
        access.require_unlimited(self.actor)
        while True:
            with self._database.write(durable=False) as db:
                if not runs.prune(db, settings.load(db)):
                    return
            let_others_write()
