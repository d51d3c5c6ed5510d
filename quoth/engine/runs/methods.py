"""Look back over the runs that a server kept, and say why a record was not returned."""

from collections.abc import Sequence
from typing import Any, Unpack

from quoth.types import keywords, limits
from quoth.types.recall import Fact, Hit, Question, Recall
from quoth.types.runs import (
    Diagnosis,
    Feedback,
    NewFeedback,
    Obstacle,
    Run,
    RunPage,
    RunQuery,
    WhyNot,
)

from ..db import access
from ..recall.exclusions import already_sent
from ..recall.methods import RecallMethods
from ..recall.next_turn.plain import plain_question
from ..records import reads
from ..redaction import redactor
from ..settings import store as settings
from . import store as runs
from .obstacles import not_permitted


class RunMethods(RecallMethods):
    def runs(self, /, **options: Unpack[keywords.RunQuery]) -> RunPage:
        """One page of runs."""
        access.require_unlimited(self.actor)
        query = RunQuery.parse(options)
        with self._database.query() as db:
            return runs.page(db, query, settings.load(db))

    def run(self, run_id: str) -> Run:
        access.require_unlimited(self.actor)
        with self._database.read() as db:
            return runs.get(db, run_id, settings.load(db))

    def rate_run(self, run_id: str, /, **given: Unpack[keywords.NewFeedback]) -> Feedback:
        feedback = NewFeedback.parse(given)
        if feedback.note:
            note = redactor.clean(self.settings(), feedback.note)[0]
            feedback = feedback.model_copy(update={"note": note})
        with self._database.write() as db:
            runs.rate(db, runs.locate(db, self.actor, run_id), feedback)
        return Feedback(feedback.rating, feedback.note)

    def why_not(self, /, **options: Unpack[keywords.WhyNot]) -> Diagnosis:
        """Where a record stands in a recall, or what keeps it out."""
        given = WhyNot.parse(options)
        permit = access.permit_recall(self.actor, given)
        question, _ = plain_question(self._database, permit, given)
        with self._database.query() as db:
            record = reads.get(db, self.actor, given.record_id)
            obstacles = not_permitted(db, self.actor, question, record)
            if question.exclude:
                sql = """SELECT p.pk FROM records r JOIN passages p ON p.record = r.pk
                    WHERE r.id = ?"""
                passages = {row[0] for row in db.execute(sql, (record.id,))}
                if passages <= already_sent(db, permit.user_id, question.exclude).passages:
                    obstacles.append(_held(given))
        if obstacles:
            return Diagnosis(record.id, False, obstacles)
        return self._ranked(question, record.id)

    def _ranked(self, question: Question, record_id: str) -> Diagnosis:
        """Lift the limit, and then the test of relevance, until the record appears."""
        as_asked = self._recall(question, explain=True)
        in_context = any(cited.record_id == record_id for cited in as_asked.citations)
        if not question.query:
            idle = Obstacle("no_match", "The chat's last turn asks for nothing.")
            return Diagnosis(record_id, False, [idle], in_context)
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


def _held(given: Question) -> Obstacle:
    if not given.messages:
        return Obstacle("excluded", "The recall was told to exclude it.")
    also = ", or the recall was told to exclude it" if given.exclude else ""
    return Obstacle("excluded", f"The chat holds it already{also}.")


def _too_weak(question: Question) -> Obstacle:
    if question.min_score is not None:
        return Obstacle("min_score", f"It is below the least score, {question.min_score}.")
    return Obstacle("relevance", "It matches the query too weakly to pass the test of relevance.")
