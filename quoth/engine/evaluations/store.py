"""Evaluations. Each is its own job: its row says which case it has reached, so it resumes there."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any
from uuid import uuid4

import apsw

from quoth.types.common import clock
from quoth.types.common.paging import Paging, cut
from quoth.types.common.validation import to_json
from quoth.types.errors import Conflict
from quoth.types.evaluations import (
    Case,
    Change,
    Evaluation,
    EvaluationPage,
    Grades,
    NewEvaluation,
    Outcome,
    OutcomePage,
    OutcomeQuery,
)

from ..db.sql import Where, if_given, pk_by_id
from ..embeddings import vectors
from . import cases, grades

CASES_PER_STEP = 20
MOST_UNFINISHED = 10

_COLUMNS = """pk, id,
    CASE WHEN error IS NOT NULL THEN 'failed' WHEN finished_at THEN 'complete'
        WHEN done THEN 'running' ELSE 'pending' END,
    caller, label, depth, cases, done, iif(keywords_only, 'keywords', 'hybrid'),
    recall, mrr, better, worse, error, started_at, finished_at"""
_GRADES = """to_grade, correct, missed, misread, ungraded, iif(ungraded, cause, NULL),
    iif(ungraded, problem, NULL), model, tokens, round(cost_usd, 9)"""
_ONLY = {
    None: "1",
    "changed": "change != 0",
    "better": "change > 0",
    "worse": "change < 0",
    "missed": "(o.recall < 1 OR grade = 'missed')",
    "misread": "grade = 'misread'",
    "wrong": "grade IN ('missed', 'misread')",
    "ungraded": "grade = 'ungraded'",
}
_CHANGES: dict[int, Change] = {1: "better", -1: "worse"}


@dataclass(frozen=True, slots=True)
class CaseBatch:
    """The next cases of an evaluation, by pk. With none, it is time to grade, and to finish."""

    evaluation: int
    limit: int
    reached: int
    started_at: int
    cases: dict[int, Case]


def start(db: apsw.Connection, caller: str, new: NewEvaluation) -> str:
    count, last = db.execute("SELECT count(*), max(pk) FROM cases").get
    if not count:
        raise Conflict("There are no cases to evaluate. Save a run as one, or upload some.")
    waiting = db.execute("SELECT count(*) FROM evaluations WHERE finished_at IS NULL").get
    if waiting >= MOST_UNFINISHED:
        raise Conflict(f"{waiting} evaluations are waiting already. Let one finish first.")
    if not (new.answers or db.execute("SELECT 1 FROM expected LIMIT 1").get):
        raise Conflict("No case expects a record, so without answers there is nothing to measure.")
    to_grade = cases.count_with_answers(db) if new.answers else 0
    sql = """INSERT INTO evaluations
        (id, caller, label, depth, last_case, cases, started_at, asks, to_grade)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id"""
    row = (str(uuid4()), caller, new.label, new.limit, last, count, clock.now())
    return str(db.execute(sql, (*row, to_grade > 0, to_grade)).get)


def resume(db: apsw.Connection, evaluation_id: str) -> None:
    """One that has left nothing undone stays as it is."""
    sql = "SELECT pk FROM evaluations WHERE pk = ? AND (ungraded OR error NOT NULL)"
    if pk := db.execute(sql, (_locate(db, evaluation_id),)).get:
        grades.reopen(db, pk)


def next_step(db: apsw.Connection) -> CaseBatch | None:
    sql = """SELECT pk, depth, reached, started_at, last_case FROM evaluations
        WHERE finished_at IS NULL ORDER BY pk LIMIT 1"""
    if (row := db.execute(sql).get) is None:
        return None
    pk, limit, reached, started_at, last = row
    sql = f"SELECT pk FROM cases WHERE pk > ? AND pk <= ? ORDER BY pk LIMIT {CASES_PER_STEP}"
    due = [found[0] for found in db.execute(sql, (reached, last))]
    return CaseBatch(
        pk, limit, reached, started_at, dict(zip(due, cases.fetch(db, due), strict=True))
    )


def awaits_vectors(db: apsw.Connection, started_at: int, model: vectors.Model) -> bool:
    """Whether records from before it was started are still being embedded."""
    sql = """SELECT 1 FROM jobs WHERE kind = ? AND model = ? AND status != 'failed'
        AND created_at <= ? LIMIT 1"""
    return bool(db.execute(sql, (vectors.EMBED, model.name, started_at)).get)


def advance(
    db: apsw.Connection,
    step: CaseBatch,
    outcomes: Sequence[tuple[int, float | None, int | None]],
    *,
    keywords_only: bool,
) -> None:
    """It takes effect once, and leaves out a case that was erased while it was being asked."""
    db.execute(
        """UPDATE evaluations SET reached = ?, done = done + ?, keywords_only = keywords_only OR ?
        WHERE pk = ? AND reached = ? AND finished_at IS NULL""",
        (max(step.cases), len(outcomes), keywords_only, step.evaluation, step.reached),
    )
    if not db.changes():
        return
    sql = """SELECT pk FROM evaluations WHERE pk < ? AND depth = ? AND recall IS NOT NULL
        ORDER BY pk DESC LIMIT 1"""
    earlier = db.execute(sql, (step.evaluation, step.limit)).get
    db.execute(
        f"""
        INSERT INTO outcomes
            (evaluation, test_case, recall, rank, recall_before, rank_before, grade)
        SELECT e.pk, c.pk, value ->> 1, value ->> 2, b.recall, b.rank,
            iif(e.asks AND {cases.HAS_ANSWER}, 'due', NULL)
        FROM json_each(?2) CROSS JOIN cases c ON c.pk = value ->> 0 JOIN evaluations e ON e.pk = ?1
        LEFT JOIN outcomes b ON b.evaluation = ?3 AND b.test_case = c.pk
        """,
        (step.evaluation, to_json(outcomes), earlier),
    )


def finish(db: apsw.Connection, step: CaseBatch) -> None:
    sql = "SELECT 1 FROM outcomes WHERE evaluation = ? LIMIT 1"
    if not db.execute(sql, (step.evaluation,)).get:
        fail(db, step, "All of its cases were deleted or erased.")
    grades.tally(db, step.evaluation)
    db.execute(
        """
        UPDATE evaluations SET finished_at = ?2, (cases, done, recall, mrr, better, worse) = (
            SELECT count(*), count(*), round(avg(o.recall), 6),
                round(avg(ifnull(1.0 / o.rank, 0)) FILTER (WHERE o.recall NOT NULL), 6),
                count(*) FILTER (WHERE change > 0), count(*) FILTER (WHERE change < 0)
            FROM outcomes o WHERE evaluation = ?1
        ) WHERE pk = ?1 AND finished_at IS NULL
        """,
        (step.evaluation, clock.now()),
    )


def fail(db: apsw.Connection, step: CaseBatch, error: str) -> None:
    sql = "UPDATE evaluations SET error = ?, finished_at = ? WHERE pk = ? AND finished_at IS NULL"
    db.execute(sql, (error, clock.now(), step.evaluation))


def get(db: apsw.Connection, evaluation_id: str) -> Evaluation:
    sql = f"SELECT {_COLUMNS}, {_GRADES} FROM evaluations WHERE pk = ?"
    return _evaluation(db.execute(sql, (_locate(db, evaluation_id),)).get)


def page(db: apsw.Connection, paging: Paging) -> EvaluationPage:
    older = if_given({"pk < ?": paging.cursor})
    sql = f"""SELECT {_COLUMNS}, {_GRADES} FROM evaluations WHERE {older.sql}
        ORDER BY pk DESC LIMIT ?"""
    rows: list[Any] = db.execute(sql, (*older.values, paging.limit + 1)).fetchall()
    rows, following = cut(rows, paging.limit, lambda row: row[0])
    return EvaluationPage(following, [_evaluation(row) for row in rows])


def outcomes(db: apsw.Connection, evaluation_id: str, query: OutcomeQuery) -> OutcomePage:
    older = if_given({"test_case < ?": query.cursor})
    rows: list[Any] = db.execute(
        f"""SELECT test_case, o.recall, rank, recall_before, rank_before, change,
            nullif(grade, 'due'), grade_before, iif({grades.IS_SHOWN}, answer, NULL),
            iif(grade = 'ungraded', ifnull(o.problem, e.problem),
                iif({grades.IS_SHOWN}, reason, NULL))
        FROM outcomes o JOIN evaluations e ON e.pk = evaluation
        WHERE evaluation = ? AND {older.sql} AND {_ONLY[query.only]}
        ORDER BY test_case DESC LIMIT ?""",
        (_locate(db, evaluation_id), *older.values, query.limit + 1),
    ).fetchall()
    rows, following = cut(rows, query.limit, lambda row: row[0])
    asked = cases.fetch(db, [row[0] for row in rows])
    results = [
        Outcome(case, recall, rank, recall_before, rank_before, _CHANGES.get(change), *graded)
        for case, (_, recall, rank, recall_before, rank_before, change, *graded) in zip(
            asked, rows, strict=True
        )
    ]
    return OutcomePage(following, results)


def _locate(db: apsw.Connection, evaluation_id: str) -> int:
    return pk_by_id(db, "evaluation", evaluation_id, "evaluations", Where())


def _evaluation(row: Any) -> Evaluation:
    cut_at = -len(fields(Grades))
    (_, *plain, started_at, finished_at), graded = row[:cut_at], Grades(*row[cut_at:])
    plain += [clock.from_micros(started_at), finished_at and clock.from_micros(finished_at)]
    accuracy = round(graded.correct / graded.graded, 6) if finished_at and graded.graded else None
    plain += [accuracy, graded if graded.cases else None]
    return Evaluation(*plain)
