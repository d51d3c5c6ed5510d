"""Find the runs across all users in which someone looked for given records, found or not.

Such a run belongs to no user, so only its words and names tie it to a person. It is a look-up of
the records if it names their user, or if it came after one of them and

- its query, its note or a value in its filters has only words that the record holds, or
- it has a word, a session, an agent or a workspace that no other record has.

This reads every such run, so it works a page at a time, and holds no lock.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from string import punctuation
from typing import Any

import apsw

from quoth.types.common.validation import to_json

from .. import waits
from ..db import keyword_index
from ..db.connection import Database
from ..db.sql import Where
from ..runs import store as runs
from ..text.terms import query_terms, terms
from .tombstones import Seal

PER_READ = 500
_PLACES = ("session_id", "agent_id", "workspace")

Clue = tuple[str, str]
"""A column of `records` and its value, or `term` and a term."""


@dataclass(frozen=True, slots=True)
class _Phrase:
    run: int
    at: int
    terms: frozenset[str]


@dataclass(slots=True)
class _Asked:
    """What the runs asked for."""

    naming: set[int] = field(default_factory=set)
    phrases: dict[str, list[_Phrase]] = field(default_factory=lambda: defaultdict(list))
    """Each under one of its terms."""
    clues: dict[Clue, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    """The time of each run that has the clue."""

    def add(self, run: int, at: int, texts: list[str], names: list[str]) -> None:
        for text in texts:
            if words := frozenset(query_terms(text)):
                self.phrases[max(words, key=len)].append(_Phrase(run, at, words))
            for word in words:
                self.clues["term", word][run] = at
        for name in names:
            for column in _PLACES:
                self.clues[column, name][run] = at


def find(database: Database, records: Sequence[int], user_seals: set[bytes]) -> set[int]:
    asked = _read_runs(database, user_seals)
    found, since = asked.naming, dict[Clue, int]()
    for at, held, places in _read_records(database, records) if asked.clues else ():
        for word in held & asked.phrases.keys():
            found.update(p.run for p in asked.phrases[word] if p.at >= at and p.terms <= held)
        for clue in asked.clues.keys() & {*places, *(("term", word) for word in held)}:
            since[clue] = min(at, since.get(clue, at))
    theirs = set(records)
    for clue, first in since.items():
        if later := {run for run, at in asked.clues[clue].items() if at >= first} - found:
            with database.read() as db:
                found |= set() if _is_anothers(db, clue, theirs) else later
    return found


def overlapped_until(db: apsw.Connection, now: int) -> int:
    """A run that began before this, and is not written yet, may have been missed by a search."""
    sql = """SELECT iif(
        EXISTS (SELECT 1 FROM erasures WHERE lookups NOT NULL AND scrubbed_at IS NULL), ?,
        (SELECT ifnull(max(scrubbed_at), 0) FROM erasures WHERE lookups NOT NULL))"""
    return int(db.execute(sql, (now,)).get)


def _read_runs(database: Database, user_seals: set[bytes]) -> _Asked:
    sql = f"""SELECT pk, at, query, note, filters, details FROM runs JOIN run_details ON run = pk
        WHERE user IS NULL AND pk > ? AND (NOT erased OR note NOT NULL)
        ORDER BY pk LIMIT {PER_READ}"""
    asked, pk = _Asked(), 0
    while True:
        with database.read() as db:
            rows: list[Any] = db.execute(sql, (pk,)).fetchall()
            seal = cache(Seal(db))
        for pk, at, query, note, filters, packed in rows:
            given = runs.unpack(packed)["parameters"]
            values = list(_strings(json.loads(filters or "{}")))
            names = [*values, *_strings([given.get(name) for name in _PLACES])]
            names += (given.get("exclude") or {}).get("session_ids", [])
            texts = [*filter(None, (query, note)), *values]
            asked.add(pk, at, texts, names)
            if user_seals and not user_seals.isdisjoint(map(seal, {*names, *_as_ids(texts)})):
                asked.naming.add(pk)
        if len(rows) < PER_READ:
            return asked
        waits.give_way()


def _read_records(
    database: Database, records: Sequence[int]
) -> Iterator[tuple[int, set[str], list[Clue]]]:
    """When each version was stored, its terms and its places."""
    sql = f"""SELECT v.recorded_at, v.text, r.speaker, v.tags, v.metadata, {", ".join(_PLACES)}
        FROM json_each(?) given CROSS JOIN records r ON r.pk = given.value
        CROSS JOIN versions v ON v.record = r.pk"""
    for start in range(0, len(records), PER_READ):
        with database.read() as db:
            rows: Any = db.execute(sql, (to_json(records[start : start + PER_READ]),))
            for at, text, speaker, tags, metadata, *places in rows:
                said = _strings([text, speaker, json.loads(tags), json.loads(metadata)])
                yield at, set(terms(" ".join(said))), list(zip(_PLACES, places, strict=True))
        waits.give_way()


def _is_anothers(db: apsw.Connection, clue: Clue, theirs: set[int]) -> bool:
    column, value = clue
    source = Where(f"records r WHERE r.{column} = ?", (value,))
    if column == "term":
        holding = keyword_index.records_holding(value)
        joined = f"({holding.sql}) held CROSS JOIN records r WHERE r.pk = held.record"
        source = Where(joined, holding.values)
    cursor = db.execute(f"SELECT r.pk FROM {source.sql} AND r.status != 'erased'", source.values)
    found = any(row[0] not in theirs for row in cursor)
    cursor.close()
    return found


def _as_ids(texts: list[str]) -> Iterator[str]:
    """Whatever in the texts could be a user's id."""
    for text in texts:
        for word in (text, *text.split()):
            bare = word.strip(punctuation).removesuffix("'s")
            yield from (word, bare, bare.lower())


def _strings(part: Any) -> Iterator[str]:
    if isinstance(part, str):
        yield part
    elif isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            yield from _strings(inner)
