"""Write recalls down as runs, a batch at a time.

A trace waits in memory first, and an erasure in any process may overtake it. So it is checked again
in the transaction that writes it. From then on `mentions` and `lookups` take over.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import apsw
from pydantic_core import to_json as dump

from quoth.types.common import clock
from quoth.types.common.validation import to_json
from quoth.types.recall import Citation, Fact, Hit, Question, Recall
from quoth.types.records import DEFAULT_SCOPE
from quoth.types.settings import Settings

from ..db.filters import mentions_field
from ..db.sql import one_of
from ..erasure import lookups, mentions
from ..recall.next_turn.asks import Ask, ChatTurn, ask_in_chat, ask_in_query
from ..redaction import redactor
from . import askers, asks, run_space
from . import store as runs

PARAMETER_BYTES = 64 * 1024  # Each of `filters` and `exclude`.
CITATIONS = 1000
LONGEST_PROMPT = 200_000  # Characters. A longer one would take the runs' writer too long to redact.

_NOT_PARAMETERS: dict[str, Any] = {
    **dict.fromkeys(("query", "user_id", "filters", "explain", "keep_query"), True),
    "exclude": {"texts": True, "citations": {"__all__": {"external_id"}}},
}


@dataclass(slots=True)
class Trace:
    """A recall as it happened. It only points at what exists already, so it is cheap to make."""

    at: int
    actor: str
    interface: str
    user_id: str | None
    """None when it searched every user."""
    question: Question
    ask: Ask
    recall: Recall
    signals: list[dict[str, float]]
    timings: dict[str, float]
    scopes: tuple[str, ...]
    """Those that it searched, which a key's limits choose where the question names none."""
    asked: asks.Asked | None = None


@dataclass(frozen=True, slots=True)
class RunRow:
    trace: Trace
    records: set[str]
    query: str | None
    query_hash: str | None
    turn_hashes: set[str]
    """Of each whole turn that the query quotes from, so that erasing one takes the query too."""
    filters: str | None
    parameters: dict[str, Any]
    details: bytes
    words: str | None
    """A model's, in an ask."""


def is_recent(run_id: str, seconds: float) -> bool:
    try:
        began = (UUID(run_id).int >> 80) * 1000
    except ValueError:
        return False
    return abs(clock.now() - began) < seconds * clock.SECOND


def hash_of(query: str) -> str:
    return hashlib.sha256(query.encode()).hexdigest()


def row_of(trace: Trace, settings: Settings) -> RunRow:
    """The slow part, so it runs before the lock is taken."""
    question, recall = trace.question, trace.recall
    allowed = {"default": True, "if_captured": settings.capture == "sessions", "never": False}
    keeps_text = settings.keep_query_text and allowed[question.keep_query]
    is_too_long = sum(len(turn.text) for turn in trace.ask.turns) > LONGEST_PROMPT
    query, turns = _redacted(trace.ask, settings) if keeps_text and not is_too_long else (None, [])
    parameters = question.model_dump(exclude=_NOT_PARAMETERS, exclude_unset=True)
    if trace.scopes != (DEFAULT_SCOPE,):
        parameters.setdefault("scopes", list(trace.scopes))
    if question.filters and (query or not mentions_field(question.filters, "text")):
        parameters["filters"] = redactor.clean_json(settings, question.filters)[0]
    omitted = [name for name, value in parameters.items() if len(dump(value)) > PARAMETER_BYTES]
    parameters = {name: value for name, value in parameters.items() if name not in omitted}
    omitted += ["query"] if keeps_text and is_too_long else []
    omitted += ["citations"] if len(recall.citations) > CITATIONS else []
    filters = dump(parameters.pop("filters")).decode() if "filters" in parameters else None
    cited = recall.citations[:CITATIONS]
    returned: list[Hit | Fact | Citation] = [*recall.hits, *recall.facts, *cited]
    records = {found.record_id for found in returned}
    records.update(source.record_id for fact in recall.facts for source in fact.citations)
    details, words = _details(trace, parameters, cited, omitted), None
    if asked := trace.asked:
        records |= asked.records
        turns, words = ([*turns, *asked.turns], asked.words(settings)) if query else (turns, None)
    own, others = hash_of(query) if query else None, {hash_of(t) for t in turns if t != query}
    return RunRow(trace, records, query, own, others, filters, parameters, details, words)


def _redacted(ask: Ask, settings: Settings) -> tuple[str, list[str]]:
    """Turns are redacted whole: a sentence cut from a private block does not show what it is."""
    turns = [ChatTurn(role, redactor.clean(settings, text)[0]) for role, text in ask.turns]
    if turns != ask.turns:
        ask = ask_in_chat(turns) if ask.is_chat else ask_in_query(turns[0].text)
    return ask.text, [turn.text for turn in turns]


def write(db: apsw.Connection, rows: Sequence[RunRow]) -> None:
    """A few statements for any number of rows: each one waits for the GIL with the lock held."""
    rows = _of_living_users(db, rows)
    askers.add(db, {user for row in rows for user in _users_named(row)})
    with run_space.measured(db):
        _insert(db, rows)


def _insert(db: apsw.Connection, rows: Sequence[RunRow]) -> None:
    returned = {record for row in rows for record in row.records}
    pks = _living_records(db, returned)
    hashes = [digest for row in rows for digest in _hashes(row)]
    lately = mentions.Lately(db, hashes, returned - pks.keys())
    searched_until = lookups.overlapped_until(db, clock.now())
    erased = {row.trace.recall.id for row in rows if _is_overtaken(row, lately, searched_until)}
    erased |= {row.trace.recall.id for row in rows if _outlasted_marks(db, row.trace)}
    columns = [_columns(row, erased=row.trace.recall.id in erased) for row in rows]
    db.execute(
        """
        INSERT INTO runs (id, at, user, caller, via, reason, hits, milliseconds, erased,
            query_hash, query, filters)
        SELECT value ->> 0, value ->> 1, (SELECT pk FROM users WHERE user_id = value ->> 2),
            value ->> 3, value ->> 4, value ->> 5, value ->> 6, value ->> 7, value ->> 8,
            unhex(value ->> 9), value ->> 10, value ->> 11
        FROM json_each(?)
        """,
        (to_json(columns),),
    )
    of_each = "FROM json_each(?) given CROSS JOIN runs n ON n.id = given.key"
    packed = {row.trace.recall.id: row.details for row in rows}
    packed |= {run: runs.pack(runs.nameless(runs.unpack(packed[run]))) for run in erased}
    details = {run: blob.hex() for run, blob in packed.items()}
    db.execute(f"INSERT INTO run_details SELECT n.pk, unhex(value) {of_each}", (to_json(details),))
    lists = {
        row.trace.recall.id: " ".join([pks[record] for record in row.records if record in pks])
        for row in rows
    }
    sql = f"INSERT INTO returned (rowid, records) SELECT n.pk, value {of_each}"
    db.execute(sql, (to_json(lists),))
    whole = [row for row in rows if row.words and row.records <= pks.keys()]
    asks.keep_words(db, {row.trace.recall.id: row.words for row in whole})
    quoting = [row for row in rows if row.trace.recall.id not in erased]
    if turns := [(row.trace.recall.id, digest) for row in quoting for digest in row.turn_hashes]:
        sql = """INSERT INTO turns_of_runs SELECT n.pk, unhex(value ->> 1)
            FROM json_each(?) CROSS JOIN runs n ON n.id = value ->> 0"""
        db.execute(sql, (to_json(turns),))


def _hashes(row: RunRow) -> list[str]:
    return [row.query_hash, *row.turn_hashes] if row.query_hash else []


def _details(
    trace: Trace, parameters: dict[str, Any], cited: list[Citation], omitted: list[str]
) -> bytes:
    recall = trace.recall
    details = {
        "parameters": parameters,
        "searched": recall.searched,
        "mode": recall.mode,
        "token_count": recall.token_count,
        "timings": trace.timings,
        "hits": [
            (hit.record_id, hit.version, hit.start, hit.end, hit.score, signals)
            for hit, signals in zip(recall.hits, trace.signals, strict=True)
        ],
        "facts": [(fact.record_id, fact.version, None, None, fact.score) for fact in recall.facts],
        "citations": [(c.record_id, c.version, c.start, c.end) for c in cited],
        "omitted": omitted,
        "tuning": recall.tuning,
    }
    return runs.pack(details | {"ask": trace.asked.details()} if trace.asked else details)


def _columns(row: RunRow, *, erased: bool) -> tuple[Any, ...]:
    trace, recall = row.trace, row.trace.recall
    words = () if erased else (row.query_hash, row.query, row.filters)
    who = (trace.user_id, trace.actor, trace.interface)
    outcome = (recall.reason, len(recall.hits), trace.timings["total"])
    return (recall.id, trace.at, *who, *outcome, erased, *words)


def _of_living_users(db: apsw.Connection, rows: Sequence[RunRow]) -> list[RunRow]:
    """Without the runs that began before their user's erasure was complete."""
    named = [_users_named(row) for row in rows]
    until = askers.erased_until(db, set().union(*named))
    return [
        row
        for row, users in zip(rows, named, strict=True)
        if all(row.trace.at > until.get(user, 0) for user in users)
    ]


def _users_named(row: RunRow) -> set[str]:
    """Its own or, in a recall across all users, those that its filters name."""
    if row.trace.user_id is not None:
        return {row.trace.user_id}
    return set(_user_ids(row.trace.question.filters))


def _user_ids(part: Any, *, is_user: bool = False) -> Iterator[str]:
    if isinstance(part, dict):
        for name, inner in part.items():
            yield from _user_ids(inner, is_user=is_user or name == "user_id")
    elif isinstance(part, list):
        for inner in part:
            yield from _user_ids(inner, is_user=is_user)
    elif is_user and isinstance(part, str):
        yield part


def _living_records(db: apsw.Connection, ids: set[str]) -> dict[str, str]:
    wanted = one_of("id", ids)
    sql = f"""SELECT json_group_object(id, CAST(pk AS TEXT)) FROM records
        WHERE {wanted.sql} AND status != 'erased'"""
    return dict(json.loads(db.execute(sql, wanted.values).get))


def _outlasted_marks(db: apsw.Connection, trace: Trace) -> bool:
    """A model may think for longer than erased words are marked. So any erasure takes these."""
    marked_since = clock.now() - runs.MARK_SECONDS * clock.SECOND
    if not trace.asked or trace.at >= marked_since:
        return False
    sql = "SELECT 1 FROM erasures WHERE requested_at <= ? AND ifnull(scrubbed_at >= ?, 1) LIMIT 1"
    return bool(db.execute(sql, (marked_since, trace.at)).get)


def _is_overtaken(row: RunRow, lately: mentions.Lately, searched_until: int) -> bool:
    user_id, at = row.trace.user_id, row.trace.at
    if user_id is None and at < searched_until:  # The erased words are not there to compare with.
        return True
    return lately.took_own(user_id, row.records) or any(
        lately.took_text(user_id, digest, at, row.parameters) for digest in _hashes(row)
    )
