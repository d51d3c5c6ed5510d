"""Evaluation cases: questions, each with the records that should be found, its answer, or both."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import apsw

from quoth.types.ask import AskRequest
from quoth.types.common import clock
from quoth.types.common.paging import Paging, cut
from quoth.types.common.validation import printable, to_json
from quoth.types.errors import InvalidInput
from quoth.types.evaluations import AddedCases, Case, CasePage, ExpectedRecord, NewCase
from quoth.types.recall import Question
from quoth.types.settings import Settings

from ..db import access
from ..db.access import Actor
from ..db.sql import Where, if_given, one_of, pk_by_id
from ..records import reads
from ..redaction import redactor
from ..runs import traces
from ..settings import users

OPENING = 300  # Characters of an expected record's text.
NOT_PARAMETERS = ("query", "messages", "user_id", "explain")
PARAMETERS = tuple(name for name in Question.model_fields if name not in NOT_PARAMETERS)
NO_ANSWER = ("unknown", "unanswerable", "no answer", "there is no answer")
HAS_ANSWER = "(expected_answer NOT NULL OR unanswerable)"


@dataclass(frozen=True, slots=True)
class DraftCase:
    question: Question
    query: str
    parameters: str
    expected: list[str]
    answer: tuple[str | None, bool] | None
    """The expected answer, and whether there is none. None if only records are expected."""


def draft(given: Any, settings: Settings) -> DraftCase:
    """Checked and redacted, before any lock is taken."""
    case = NewCase.parse(given)
    if name := next((name for name in NOT_PARAMETERS if name in case.parameters), None):
        raise InvalidInput("is not one of a case's parameters", field=name)
    asked = case.model_dump(include={"query", "user_id"}, exclude_none=True)
    question = Question.parse(case.parameters | asked)
    access.permit_recall(Actor(), question)
    parameters = question.model_dump(mode="json", include=set(PARAMETERS), exclude_defaults=True)
    if question.exclude and question.exclude.texts:  # No erasure would find them here.
        raise InvalidInput("is not one of a case's parameters", field="exclude.texts")
    if question.filters:
        parameters["filters"] = redactor.clean_json(settings, question.filters)[0]
    if answer := _answer(case, settings):
        AskRequest.parse(case.parameters | asked)  # Its limits are narrower than a recall's.
    query = redactor.clean(settings, case.query)[0]
    return DraftCase(question, query, to_json(parameters), case.expected, answer)


def _answer(case: NewCase, settings: Settings) -> tuple[str | None, bool] | None:
    text = (case.expected_answer or "").strip()
    if case.unanswerable or text.casefold().rstrip(".") in NO_ANSWER:
        return None, True
    if text and not (text := redactor.clean(settings, text)[0].strip()):
        raise InvalidInput("has nothing left once it is redacted", field="expected_answer")
    return (text, False) if text else None


def contradictions(drafts: Mapping[int, DraftCase]) -> dict[int, str]:
    """The faults of those that repeat a question with another answer, by place."""
    answers, faults = dict[str, object](), {}
    for place, case in drafts.items():
        parameters = json.loads(case.parameters) | {"limit": None}
        asked = json.dumps([case.query, case.question.user_id, parameters], sort_keys=True)
        if case.answer and answers.setdefault(asked, case.answer) != case.answer:
            faults[place] = "expected_answer: differs from an earlier one for the same question"
    return faults


def resolve(db: apsw.Connection, case: DraftCase) -> set[int]:
    return {_record_named(db, case.question, name) for name in case.expected}


def add(db: apsw.Connection, cases: Sequence[tuple[DraftCase, set[int]]]) -> AddedCases:
    """A question that is there already is updated, so that a file can be uploaded again.

    Two that differ only in `limit` are one case, or an evaluation would count it twice.
    """
    ids, added, expected = [], 0, dict[int, set[int]]()
    for case, records in cases:
        question = case.question
        user_id = question.user_id or access.UNNAMED
        user = None if question.all_users else users.find_or_add(db, user_id)
        same = (traces.hash_of(case.query), user, case.parameters)
        sql = """SELECT pk, id FROM cases INDEXED BY cases_by_query
            WHERE query_hash = unhex(?) AND user IS ?
            AND json_remove(parameters, '$.limit') = json_remove(?, '$.limit')"""
        if found := db.execute(sql, same).get:
            db.execute("UPDATE cases SET parameters = ? WHERE pk = ?", (case.parameters, found[0]))
        else:
            sql = """INSERT INTO cases (query_hash, user, parameters, query, id, created_at)
                VALUES (unhex(?), ?, ?, ?, ?, ?) RETURNING pk, id"""
            found = db.execute(sql, (*same, case.query, str(uuid4()), clock.now())).get
            added += 1
        if case.answer or found[0] not in expected:
            sql = "UPDATE cases SET expected_answer = ?, unanswerable = ? WHERE pk = ?"
            db.execute(sql, (*(case.answer or (None, False)), found[0]))
        ids.append(found[1])
        expected.setdefault(found[0], set()).update(records)
    replaced = one_of("test_case", expected)
    db.execute(f"DELETE FROM expected WHERE {replaced.sql}", replaced.values)
    pairs = [(pk, record) for pk, records in expected.items() for record in records]
    sql = "INSERT INTO expected SELECT value ->> 0, value ->> 1 FROM json_each(?)"
    db.execute(sql, (to_json(pairs),))
    return AddedCases(ids, added, len(expected) - added)


def inherit_turns(db: apsw.Connection, case: int, run_id: str) -> None:
    """Erasing a turn that the run's query quotes must take the case too."""
    sql = """INSERT OR IGNORE INTO turns_of_cases SELECT ?, content_hash
        FROM runs n JOIN turns_of_runs t ON t.asker = n.pk WHERE n.id = ?"""
    db.execute(sql, (case, run_id))


def page(db: apsw.Connection, paging: Paging) -> CasePage:
    older = if_given({"pk < ?": paging.cursor})
    sql = f"SELECT pk FROM cases WHERE {older.sql} ORDER BY pk DESC LIMIT ?"
    pks = [row[0] for row in db.execute(sql, (*older.values, paging.limit + 1))]
    pks, following = cut(pks, paging.limit, int)
    count = db.execute("SELECT count(*) FROM cases").get
    return CasePage(count, following, fetch(db, pks), count_with_answers(db))


def count_with_answers(db: apsw.Connection) -> int:
    return int(db.execute(f"SELECT count(*) FROM cases WHERE {HAS_ANSWER}").get)


def locate(db: apsw.Connection, case_id: str) -> int:
    return pk_by_id(db, "case", case_id, "cases", Where())


def fetch(db: apsw.Connection, pks: list[int]) -> list[Case]:
    opening = f"iif({access.status_of('r')} = 'active', substr(v.text, 1, {OPENING}), NULL)"
    rows = db.execute(
        f"""
        SELECT c.id, c.query, nullif(u.user_id, ''), c.parameters, c.created_at,
            c.expected_answer, c.unanswerable,
            (SELECT json_group_array(json_array(r.id, r.external_id, {opening}))
             FROM expected e JOIN records r ON r.pk = e.record {reads.LATEST}
             WHERE e.test_case = c.pk)
        FROM json_each(?) wanted CROSS JOIN cases c ON c.pk = wanted.value
        LEFT JOIN users u ON u.pk = c.user ORDER BY wanted.key
        """,
        (to_json(pks),),
    )
    return [_case(*row) for row in rows]


def _case(case_id: str, query: str, user_id: str | None, *stored: Any) -> Case:
    parameters, created_at, answer, unanswerable, records = stored
    expected = [ExpectedRecord(*record) for record in json.loads(records)]
    created = clock.from_micros(created_at)
    asked = (query, user_id, json.loads(parameters))
    return Case(case_id, *asked, expected, created, answer, bool(unanswerable))


def _record_named(db: apsw.Connection, question: Question, name: str) -> int:
    """An external id is unique only within a user and session, so the question narrows it."""
    sql = """
        SELECT pk, audience, user_id, session_id FROM records WHERE id = ?1 AND status != 'erased'
        UNION SELECT pk, audience, user_id, session_id FROM records WHERE external_id = ?2"""
    named: list[Any] = db.execute(sql, (name.lower(), name)).fetchall()
    asker = question.user_id or access.UNNAMED
    seen = [
        row for row in named if question.all_users or row[2] == asker or row[1] == access.SHARED
    ]
    seen = [row for row in seen if row[3] == question.session_id] or seen
    if len(seen) == 1:
        return int(seen[0][0])
    if seen:
        fault = f"is the external id of {len(seen)} records; give the record's id"
    elif named:
        fault = f"does not belong to {asker or 'the unnamed user'}; check the case's user_id"
    else:
        fault = "is not the id or external id of any record"
    raise InvalidInput(f"{printable(name)} {fault}", field="expected")
