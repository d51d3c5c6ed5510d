"""The SQL of grading: which outcome is due, what the model was shown and said, and the grade."""

from collections.abc import Collection
from dataclasses import dataclass, field

import apsw

from quoth.types.evaluations import Case, Cause, Grade

from ..db import access
from ..db.sql import one_of
from . import cases

MOST_STRIKES = 3

IS_SHOWN = f"""NOT EXISTS (SELECT 1 FROM outcome_records s CROSS JOIN records r ON r.pk = s.record
    WHERE s.outcome = o.pk AND {access.status_of("r")} != 'active')"""
"""Whether the words of the outcome `o` may be read: only while all of their sources may."""


@dataclass(frozen=True, slots=True)
class Due:
    outcome: int
    evaluation: int
    limit: int
    case: Case


@dataclass(frozen=True, slots=True)
class Graded:
    grade: Grade
    answer: str | None
    reason: str
    proof: list[str] = field(default_factory=list)
    """The ids of the records that a correct answer quoted."""


def next_due(db: apsw.Connection, evaluation: int) -> Due | None:
    """Those that failed before come last, or they could keep the rest from ever being asked."""
    sql = """SELECT o.pk, e.depth, test_case FROM outcomes o JOIN evaluations e ON e.pk = evaluation
        WHERE evaluation = ? AND grade = 'due' ORDER BY o.problem, o.pk LIMIT 1"""
    if (row := db.execute(sql, (evaluation,)).get) is None:
        return None
    return Due(row[0], evaluation, row[1], cases.fetch(db, [row[2]])[0])


def note_shown(db: apsw.Connection, due: Due, record_ids: Collection[str]) -> bool:
    """Tie the outcome to these records. False if it, or one of them, has gone meanwhile."""
    named = one_of("r.id", record_ids)
    sql = f"SELECT r.pk FROM records r WHERE {named.sql} AND {access.status_of('r')} = 'active'"
    active = [(due.outcome, row[0]) for row in db.execute(sql, named.values)]
    sql = "SELECT 1 FROM outcomes WHERE pk = ? AND grade = 'due'"
    if len(active) < len(record_ids) or not db.execute(sql, (due.outcome,)).get:
        return False
    db.executemany("INSERT OR IGNORE INTO outcome_records (outcome, record) VALUES (?, ?)", active)
    return True


def give(db: apsw.Connection, due: Due, graded: Graded) -> None:
    db.execute(
        """UPDATE outcomes AS o SET grade = ?, answer = ?, reason = ?, problem = NULL,
            grade_before = (SELECT b.grade FROM outcomes b JOIN evaluations e ON e.pk = b.evaluation
                WHERE b.test_case = o.test_case AND e.pk < o.evaluation AND e.depth = ?
                AND b.grade IN ('correct', 'missed', 'misread') ORDER BY e.pk DESC LIMIT 1)
        WHERE pk = ?""",
        (graded.grade, graded.answer, graded.reason, due.limit, due.outcome),
    )
    quoted = one_of("id", graded.proof)
    sql = f"""UPDATE outcome_records SET proves = 1
        WHERE outcome = ? AND record IN (SELECT pk FROM records WHERE {quoted.sql})"""
    db.execute(sql, (due.outcome, *quoted.values))
    db.execute("DELETE FROM outcome_replies WHERE outcome = ?", (due.outcome,))
    db.execute("UPDATE evaluations SET strikes = 0 WHERE pk = ?", (due.evaluation,))
    tally(db, due.evaluation)


def fail(db: apsw.Connection, due: Due, problem: str) -> None:
    """One case stays ungraded. After a few in a row the rest do, as the model is of no use now."""
    sql = "UPDATE outcomes SET grade = 'ungraded', problem = ? WHERE pk = ? AND grade = 'due'"
    db.execute(sql, (problem, due.outcome))
    sql = """UPDATE evaluations SET strikes = strikes + 1, cause = 'failure', problem = ?
        WHERE pk = ? RETURNING strikes"""
    if db.execute(sql, (problem, due.evaluation)).get >= MOST_STRIKES:
        stop(db, due.evaluation, "failure", problem)
    tally(db, due.evaluation)


def stop(db: apsw.Connection, evaluation: int, cause: Cause, problem: str) -> None:
    sql = "UPDATE outcomes SET grade = 'ungraded' WHERE evaluation = ? AND grade = 'due'"
    db.execute(sql, (evaluation,))
    sql = "UPDATE evaluations SET cause = ?, problem = ? WHERE pk = ?"
    db.execute(sql, (cause, problem, evaluation))
    tally(db, evaluation)


def reopen(db: apsw.Connection, evaluation: int) -> None:
    """Make its ungraded cases due again."""
    sql = "UPDATE outcomes SET grade = 'due' WHERE evaluation = ? AND grade = 'ungraded'"
    db.execute(sql, (evaluation,))
    sql = "UPDATE evaluations SET finished_at = NULL, error = NULL, strikes = 0 WHERE pk = ?"
    db.execute(sql, (evaluation,))
    tally(db, evaluation)


def tally(db: apsw.Connection, evaluation: int) -> None:
    db.execute(
        """UPDATE evaluations SET (to_grade, correct, missed, misread, ungraded) = (
            SELECT count(grade), count(*) FILTER (WHERE grade = 'correct'),
                count(*) FILTER (WHERE grade = 'missed'), count(*) FILTER (WHERE grade = 'misread'),
                count(*) FILTER (WHERE grade = 'ungraded')
            FROM outcomes WHERE evaluation = ?1
        ) WHERE pk = ?1""",
        (evaluation,),
    )


def kept_answers(db: apsw.Connection, case: int) -> list[str]:
    """All that models have said for this case, and that is still kept."""
    sql = """SELECT answer FROM outcomes WHERE test_case = ?1
        UNION SELECT reason FROM outcomes WHERE test_case = ?1
        UNION SELECT reply FROM outcomes JOIN outcome_replies ON outcome = pk
        WHERE test_case = ?1"""
    return [str(row[0]) for row in db.execute(sql, (case,)) if row[0]]
