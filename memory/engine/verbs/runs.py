"""Keep recalls as runs, look back over them, and say why a record was not returned."""

import time
from collections.abc import Sequence
from typing import Any

from .. import clock, limits
from ..inputs import Question
from ..recall.exclusions import already_sent
from ..recall.pipeline import Recaller
from ..results import Fact, Hit, Recall
from ..runs import Diagnosis, Feedback, Obstacle, Run, RunPage, RunQuery, WhyNot
from ..store import access, reading, runs, settings, traces
from ..store.obstacles import not_permitted
from ..store.traces import Trace
from ..text.redaction import redact
from .base import Verbs

PAUSE_SECONDS = 0.003  # Between transactions, to let other writers in.


class Runs(Verbs):
    _recaller: Recaller

    def trace(self, via: str, /, **options: Any) -> Trace:
        """Recall, and note what `keep_runs` needs. The reply is the trace's `recall`."""
        at, question = clock.now(), Question.parse(options)
        recall = self._recall(question, explain=True)
        signals, timings = [hit.signals for hit in recall.hits], recall.timings or {}
        # No one else holds these yet, and copying frozen results would slow every recall.
        object.__setattr__(recall, "id", traces.new_id(at))
        if not question.explain:
            object.__setattr__(recall, "timings", None)
            for hit in recall.hits:
                object.__setattr__(hit, "signals", None)
        user_id = self.actor.user_id or question.user_id or access.UNNAMED
        asked_of = None if question.all_users else user_id
        return Trace(at, self.actor.name, via, asked_of, question, recall, signals, timings)

    def keep_runs(self, batch: Sequence[Trace]) -> None:
        """Write them all or none, less whatever was erased while they waited."""
        rules = self.settings()
        rows = [traces.row_of(trace, rules) for trace in batch]
        with self._database.write(durable=False) as db:
            traces.write(db, rows)

    def runs(self, /, **options: Any) -> RunPage:
        """One page of runs. `RunQuery` lists the options."""
        access.require_unlimited(self.actor)
        query = RunQuery.parse(options)
        with self._database.read() as db:
            return runs.page(db, query, settings.load(db))

    def run(self, run_id: str) -> Run:
        access.require_unlimited(self.actor)
        with self._database.read() as db:
            return runs.get(db, run_id, settings.load(db))

    def rate_run(self, run_id: str, /, **given: Any) -> Feedback:
        """`Feedback` lists the options."""
        feedback = Feedback.parse(given)
        if feedback.note:
            note = redact(feedback.note, **traces.rules_of(self.settings()))[0]
            feedback = feedback.model_copy(update={"note": note})
        with self._database.write() as db:
            runs.rate(db, runs.locate(db, self.actor, run_id), feedback)
        return feedback

    def prune_runs(self) -> None:
        """Apply `keep_runs_days` and `keep_query_text` to the runs that are there."""
        access.require_unlimited(self.actor)
        while True:
            with self._database.write(durable=False) as db:
                if not runs.prune(db, settings.load(db)):
                    return
            time.sleep(PAUSE_SECONDS)

    def why_not(self, /, **options: Any) -> Diagnosis:
        """Where a record stands in a recall, or what keeps it out. `WhyNot` lists the options."""
        question = WhyNot.parse(options)
        with self._database.read() as db:
            record = reading.get(db, self.actor, question.record_id)
            obstacles = not_permitted(db, self.actor, question, record)
            if question.exclude:
                user_id = access.permit_recall(self.actor, question).user_id
                sql = """SELECT p.pk FROM records r JOIN passages p ON p.record = r.pk
                    WHERE r.id = ?"""
                passages = {row[0] for row in db.execute(sql, (record.id,))}
                if passages <= already_sent(db, user_id, question.exclude).passages:
                    obstacles.append(Obstacle("excluded", "The recall's `exclude` covers it."))
        return Diagnosis(record.id, False, obstacles) if obstacles else self._ranked(question)

    def _ranked(self, question: WhyNot) -> Diagnosis:
        """Lift the limit, and then the test of relevance, until the record appears."""
        record_id, as_asked = question.record_id, self._recall(question, explain=True)
        in_context = any(cited.record_id == record_id for cited in as_asked.citations)
        deep = {"limit": limits.RESULTS, "explain": True}
        obstacles = []
        if not (placed := place_of(record_id, as_asked)):
            message = f"It ranks below the limit of {question.limit}."
            obstacles = [Obstacle("limit", message)]
            placed = place_of(record_id, self._recall(question, **deep))
        if not placed:
            obstacles = [_too_weak(question)]
            placed = place_of(record_id, self._recall(question, **deep, min_score=0))
        if not placed:
            message = f"It may be recalled, but is not among the {limits.RESULTS} best matches."
            return Diagnosis(record_id, False, [Obstacle("no_match", message)], in_context)
        rank, found = placed
        signals = found.signals if isinstance(found, Hit) else None
        return Diagnosis(
            record_id, not obstacles, obstacles, in_context, rank, found.score, signals
        )

    def _recall(self, question: Question, **changes: Any) -> Recall:
        return self._recaller.recall(self.actor, question.model_copy(update=changes))


def place_of(record_id: str, recall: Recall) -> tuple[int, Hit | Fact] | None:
    """A record's rank among the hits, or among the facts."""
    lists: tuple[Sequence[Hit | Fact], ...] = (recall.hits, recall.facts)
    ranked = (entry for returned in lists for entry in enumerate(returned, start=1))
    return next((entry for entry in ranked if entry[1].record_id == record_id), None)


def _too_weak(question: Question) -> Obstacle:
    if question.min_score is not None:
        return Obstacle("min_score", f"Its score is below the min_score of {question.min_score}.")
    return Obstacle("relevance", "It matches the query too weakly to pass the test of relevance.")
