"""What a project has judged: its cases, and the runs in which a record was voted up.

A vote down says what was wrong and not what was right, so it is no example to fit.
"""

from typing import Any, Literal, NamedTuple

import apsw

from quoth.types.errors import Conflict
from quoth.types.recall import Question

from ..db import access
from ..db.sql import one_of
from ..evaluations import cases
from ..runs import store as runs
from ..runs.questions import question_of
from ..settings import store as settings


class Source(NamedTuple):
    kind: Literal["case", "run"]
    pk: int


class Judgement(NamedTuple):
    question: Question
    expected: dict[str, int]
    """Each record's pk, by its id."""


def sources(db: apsw.Connection) -> list[Source]:
    """The latest that the budget allows, with cases before runs. Of each, the oldest is first."""
    sql = """SELECT kind, pk FROM (
        SELECT 'case' AS kind, test_case AS pk FROM expected
        UNION SELECT 'run', n.pk FROM votes v JOIN runs n ON n.pk = v.run
        WHERE v.rating = 'up' AND n.query != '' AND ?
        ORDER BY kind, pk DESC LIMIT ?) ORDER BY kind, pk"""
    rules = settings.load(db)
    rows: list[Any] = db.execute(sql, (rules.keep_query_text, rules.tuning_limit)).fetchall()
    return [Source(*row) for row in rows]


def read(db: apsw.Connection, source: Source, limit: int) -> Judgement | None:
    """None if it has gone, cannot be asked again, or expects nothing that can still be recalled."""
    sql = "SELECT record FROM expected WHERE test_case = ?"
    if source.kind == "run":
        sql = "SELECT record FROM votes WHERE run = ? AND rating = 'up'"
    wanted = one_of("r.pk", [row[0] for row in db.execute(sql, (source.pk,))])
    wanted &= access.has_status("active")
    sql = f"SELECT id, pk FROM records r NOT INDEXED WHERE {wanted.sql}"
    if not (expected := {str(id): int(pk) for id, pk in db.execute(sql, wanted.values)}):
        return None
    if source.kind == "case":
        asked = cases.fetch(db, [source.pk])[0].question()
    else:
        try:
            asked = question_of(db, runs.load(db, source.pk, settings.load(db)))
        except Conflict:
            return None
    asked.pop("token_budget", None)  # A large one brings more candidates than a fit can hold.
    return Judgement(Question.parse(asked | {"limit": limit, "context": False}), expected)
