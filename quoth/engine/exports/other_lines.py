"""The lines of a user's export besides their records: all else that erasing them would remove.

The export is for that person, so what a run or case across all users holds of others is left out.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import apsw
from pydantic_core import to_jsonable_python

from quoth.types.common import clock

from ..assessments import store as assessments
from ..db import access
from ..db.access import Actor
from ..db.connection import Database
from ..db.sql import Where, one_of, where
from ..decisions import guard_runs
from ..erasure import lookups, mentions
from ..erasure.tombstones import Seal
from ..evaluations import cases, grades
from ..imports import store as imports
from ..records import selections
from ..runs import store as runs
from ..settings import store as settings
from ..sources import store as sources
from .export_format import PAGE_RECORDS, line

_OF_USER = "user = (SELECT pk FROM users WHERE user_id = ?)"

Fields = dict[str, Any]


@dataclass(frozen=True, slots=True)
class _Person:
    user_id: str
    record_ids: set[str]
    asked_about: set[int]
    """The runs whose words are the person's, or about them."""


Reader = Callable[[apsw.Connection, int, _Person], Fields]


def pages(database: Database, user_id: str) -> Iterator[list[bytes]]:
    """What is deleted while the export runs is not in its later pages."""
    with database.read() as db:
        records = selections.pks(db, selections.owned_by(Actor(), user_id))
        sql = "SELECT id FROM records WHERE user_id = ?"
        ids, seal = {row[0] for row in db.execute(sql, (user_id,))}, Seal(db)(user_id)
        asked_about = _pks(db, "runs", mentions.naming("filters", user_id))
        theirs = _rows_of(db, user_id, records)
    person = _Person(user_id, ids, asked_about | lookups.find(database, records, {seal}))
    theirs["runs"] |= person.asked_about
    for table, (kind, read) in _LINES.items():
        pks = sorted(theirs[table])
        for at in range(0, len(pks), PAGE_RECORDS):
            with database.read() as db:
                left = _pks(db, table, one_of("rowid", pks[at : at + PAGE_RECORDS]))
                found = [{"type": kind, **read(db, pk, person)} for pk in sorted(left)]
            yield [line(to_jsonable_python(fields)) for fields in found]


def _rows_of(db: apsw.Connection, user_id: str, records: list[int]) -> dict[str, set[int]]:
    """By table."""
    about, anyone = one_of("record", records), mentions.ActorLimits()
    explained = where(
        f"""reason NOT NULL AND (seq IN (SELECT seq FROM audited WHERE {about.sql})
        OR pseudonym = (SELECT pseudonym FROM users WHERE user_id = ?))""",
        *about.values,
        user_id,
    )
    answered = where(
        f"""pk IN (SELECT answer FROM answer_records WHERE {about.sql}) AND NOT EXISTS (
        SELECT 1 FROM answer_records a JOIN records r ON r.pk = a.record
        WHERE a.answer = answers.pk AND r.user_id != ? AND r.audience != {access.SHARED})""",
        *about.values,
        user_id,
    )
    across_users = where("user IS NULL") & one_of("pk", mentions.runs_of(db, records, anyone))
    conditions = {
        "users": where("user_id = ? AND timezone NOT NULL", user_id),
        "runs": across_users,
        "votes": where(_OF_USER, user_id),
        "cases": mentions.naming("parameters", user_id),
        "guard_runs": where(
            f"{_OF_USER} OR pk IN (SELECT run FROM overrides WHERE {_OF_USER})", user_id, user_id
        ),
        "imports": where(_OF_USER, user_id),
        "sources": where("user_id = ?", user_id),
        "assessments": assessments.apart_from_records(user_id),
        "audit": explained,
        "answers": answered,
    }
    found = {table: _pks(db, table, condition) for table, condition in conditions.items()}
    expecting = one_of("pk", mentions.cases_of(db, records, anyone))
    found["cases"] |= _pks(db, "cases", where("user IS NULL") & expecting)
    return found


def _pks(db: apsw.Connection, table: str, condition: Where) -> set[int]:
    sql = f"SELECT rowid FROM {table} WHERE {condition.sql}"
    return {row[0] for row in db.execute(sql, condition.values)}


def _user(db: apsw.Connection, pk: int, person: _Person) -> Fields:
    zone = db.execute("SELECT timezone FROM users WHERE pk = ?", (pk,)).get
    return {"user_id": person.user_id, "timezone": zone}


def _run(db: apsw.Connection, pk: int, person: _Person) -> Fields:
    run = asdict(runs.load(db, pk, settings.load(db)))
    for name in ("hits", "facts", "citations"):
        shown = _own(run[name], person) if run["all_users"] else run[name]
        kept = ("record_id", "version", "start", "end", "score")
        run[name] = [{field: excerpt[field] for field in kept} for excerpt in shown]
    if ask := run["ask"]:  # Across users, the model's words may be about anyone.
        queries = [one["query"] for one in ask["further"]]
        is_theirs = not run["all_users"] and pk in person.asked_about
        run["ask"] = {"answer": ask["answer"], "queries": queries} if is_theirs else None
    if run["all_users"]:
        run["votes"] = {id: vote for id, vote in run["votes"].items() if id in person.record_ids}
        run["parameters"] = _harmless(run["parameters"])
    if pk not in person.asked_about:  # It returned a record of theirs, but may quote anyone.
        run |= {"query": None, "note": None, "parameters": {}}
    return run


def _vote(db: apsw.Connection, pk: int, person: _Person) -> Fields:
    sql = "SELECT r.id, rating, at FROM votes v JOIN records r ON r.pk = record WHERE v.pk = ?"
    record_id, rating, at = db.execute(sql, (pk,)).get
    return {"record_id": record_id, "rating": rating, "at": clock.from_micros(at)}


def _case(db: apsw.Connection, pk: int, person: _Person) -> Fields:
    case = asdict(cases.fetch(db, [pk])[0])
    if case["user_id"] is None:
        case["parameters"] = _harmless(case["parameters"])
        if (own := _own(case["expected"], person)) != case["expected"]:
            case |= {"expected": own, "expected_answer": None}
    else:  # Across all users, the model may have been shown anyone's.
        case["answers"] = grades.kept_answers(db, pk)
    return case | {"expected": [record["record_id"] for record in case["expected"]]}


def _guard_run(db: apsw.Connection, pk: int, person: _Person) -> Fields:
    return asdict(guard_runs.load(db, pk))


def _import(db: apsw.Connection, pk: int, person: _Person) -> Fields:
    import_id = db.execute("SELECT id FROM imports WHERE pk = ?", (pk,)).get
    return dict(to_jsonable_python(imports.get(db, Actor(), import_id)))


def _source(db: apsw.Connection, pk: int, person: _Person) -> Fields:
    (source,) = sources.rows(db, where("pk = ?", pk))
    sql = "SELECT path FROM source_files WHERE source = ? AND path NOT NULL ORDER BY path"
    named = {name: getattr(source, name) for name in ("id", "name", "scope", "workspace", "shared")}
    return named | {"paths": [row[0] for row in db.execute(sql, (pk,))]}


def _assessment(db: apsw.Connection, pk: int, person: _Person) -> Fields:
    fields = asdict(assessments.fetch(db, where("a.rowid = ?", pk))[0])
    return {"assessment": fields.pop("type"), **fields}


def _audit(db: apsw.Connection, seq: int, person: _Person) -> Fields:
    sql = "SELECT at, actor, action, reason FROM audit WHERE seq = ?"
    at, actor, action, reason = db.execute(sql, (seq,)).get
    when = clock.from_micros(at)
    return {"seq": seq, "at": when, "actor": actor, "action": action, "reason": reason}


def _answer(db: apsw.Connection, pk: int, person: _Person) -> Fields:
    return {"answer": json.loads(db.execute("SELECT answer FROM answers WHERE pk = ?", (pk,)).get)}


def _own(entries: Iterable[Fields], person: _Person) -> list[Fields]:
    return [entry for entry in entries if entry["record_id"] in person.record_ids]


def _harmless(parameters: Fields) -> Fields:
    """Filters and exclusions across all users may name other people."""
    return {name: value for name, value in parameters.items() if name not in ("filters", "exclude")}


_LINES: dict[str, tuple[str, Reader]] = {
    "users": ("user", _user),
    "runs": ("run", _run),
    "votes": ("vote", _vote),
    "cases": ("case", _case),
    "guard_runs": ("guard_run", _guard_run),
    "imports": ("import", _import),
    "sources": ("source", _source),
    "assessments": ("assessment", _assessment),
    "audit": ("audit", _audit),
    "answers": ("answer", _answer),
}
