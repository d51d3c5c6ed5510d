"""Ask one case, and grade its answer. A wrong one is put down to the recall or to the reading."""

from dataclasses import replace
from typing import Any

from quoth.types import limits
from quoth.types.ask import Answer, AskRequest
from quoth.types.common.validation import to_json
from quoth.types.errors import Busy, Conflict, InvalidInput, ModelFailed, QuotaExceeded
from quoth.types.evaluations import Cause

from .. import waits
from ..ask import prompts
from ..ask.inquiry import Inquiry
from ..compiler.answers import Malformed
from ..db.access import Actor
from ..db.connection import Database
from ..recall.pipeline import Recaller
from ..redaction import redactor
from ..settings import store as settings
from . import grades, judge
from .grades import Due, Graded
from .replies import Gone, ResumableConsultation

TRIES = 3
LONGEST_WAIT = 60  # Seconds, for a provider that asks for them.

_NO_ANSWER = {
    "no_evidence": "No answer: nothing was recalled.",
    "unsupported": "No answer: the model's did not quote its excerpts truly.",
}


def grade(database: Database, recaller: Recaller, actor: Actor, due: Due) -> None:
    """A failure leaves the case ungraded, with the cause. It never makes the answer wrong."""
    for tries_left in reversed(range(TRIES)):
        try:
            return _Grading(database, recaller, actor, due).run()
        except (Conflict, QuotaExceeded) as obstacle:
            cause: Cause = "cap" if isinstance(obstacle, QuotaExceeded) else "no_model"
            with database.write() as db:
                return grades.stop(db, due.evaluation, cause, str(obstacle))
        except Gone:
            problem = "Its records kept changing while it was asked."
        except Malformed as fault:
            problem = f"The model's reply {fault}, even when it was asked again."
            break
        except (Busy, InvalidInput, ModelFailed) as failure:
            problem = str(failure)
            if not (tries_left and 0 < (failure.retry_after or 0) <= LONGEST_WAIT):
                break
            waits.sleep(max(failure.retry_after or 0, 1))
    with database.write() as db:
        return grades.fail(db, due, problem)


class _Grading:
    def __init__(self, database: Database, recaller: Recaller, actor: Actor, due: Due) -> None:
        self._database, self._due, self._case = database, due, due.case
        asked = AskRequest.parse(due.case.question() | {"limit": due.limit})
        self._inquiry = Inquiry(database, recaller, actor, asked)
        self._model = self._inquiry.consultation = ResumableConsultation(database, due, self._shown)
        with database.read() as db:
            self._settings = settings.load(db)

    def run(self) -> None:
        graded = self._graded(self._inquiry.answer())
        answer, reason = self._clean(graded.answer), self._clean(graded.reason) or ""
        graded = replace(graded, answer=answer, reason=reason[: limits.REASON_LENGTH])
        with self._database.write() as db:
            self._model.require_sources(db)
            grades.give(db, self._due, graded)

    def _graded(self, answer: Answer) -> Graded:
        if answer.reason == "changed":
            raise Gone
        if answer.reason == "unreadable":
            raise Malformed("was not in the form of an answer")
        if answer.answer is None:
            is_correct = self._case.unanswerable
            reason = _NO_ANSWER.get(answer.reason or "", "No answer: the model found none.")
        else:
            material = self._material(answer=answer.answer)
            ruling = self._model.call(judge.CORRECTNESS, material, judge.Correctness)
            is_correct, reason = ruling.correct, ruling.reason
        if is_correct:
            quoted = [] if self._case.unanswerable else answer.citations
            return Graded("correct", answer.answer, reason, [one.record_id for one in quoted])
        return Graded("misread" if self._had_enough(answer) else "missed", answer.answer, reason)

    def _had_enough(self, answer: Answer) -> bool:
        """The case's records say so where they can. The judge does if it names none, or if the
        model was given only a part of one, or a fact that was drawn from one."""
        if self._case.unanswerable:  # Nothing was there to miss.
            return True
        expected, shown = {record.record_id for record in self._case.expected}, self._shown()
        facts = [
            f for recall in self._inquiry.recalls for f in recall.facts if f.record_id in shown
        ]
        retold = {cited.record_id for fact in facts for cited in fact.citations}
        if not shown or expected - shown - retold:
            return False
        if expected and all(self._was_whole(record_id, answer) for record_id in expected):
            return True
        contexts = [recall.context for recall in self._inquiry.recalls if recall.context]
        excerpts = [prompts.block(context, [], self._settings) for context in contexts]
        material = self._material(today=f"{self._inquiry.today:%A %Y-%m-%d}", excerpts=excerpts)
        return self._model.call(judge.SUFFICIENCY, material, judge.Sufficiency).sufficient

    def _was_whole(self, record_id: str, answer: Answer) -> bool:
        if not (parts := [cited for cited in answer.given if cited.record_id == record_id]):
            return False
        with self._database.read() as db:
            sql = """SELECT text FROM records r JOIN versions v ON v.record = r.pk
                WHERE r.id = ? AND v.version = ?"""
            if (rest := db.execute(sql, (record_id, parts[0].version)).get) is None:
                raise Gone
        for part in parts:
            rest = rest[: part.start] + " " * (part.end - part.start) + rest[part.end :]
        return not rest.strip()

    def _shown(self) -> set[str]:
        return {cited.record_id for recall in self._inquiry.recalls for cited in recall.citations}

    def _material(self, **more: Any) -> str:
        case = {"question": self._case.query, "expected_answer": self._case.expected_answer}
        return to_json({name: self._clean(text) for name, text in case.items()} | more)

    def _clean(self, text: str | None) -> str | None:
        """A case may be older than the project's rules."""
        return text and redactor.clean(self._settings, text)[0]
