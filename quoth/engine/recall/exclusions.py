"""Work out which passages the caller's chat already holds, wholly or in part."""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import apsw

from quoth.types.common.validation import to_json
from quoth.types.recall import Exclusions

from ..db.access import UNNAMED
from ..db.sql import one_of
from ..records.reads import LATEST
from ..text.passages import Span
from .slices import Slice

SHORTEST_REMAINDER = 12  # Characters. Less than this of a passage says nothing.


@dataclass(slots=True)
class AlreadySent:
    passages: set[int] = field(default_factory=set)
    remainders: dict[int, Span] = field(default_factory=dict)
    """For a passage that was quoted in part, the longest stretch that was not."""

    def unsent(self, slices: dict[int, Slice]) -> dict[int, Slice]:
        for passage in self.passages.intersection(slices):
            del slices[passage]
        for passage in self.remainders.keys() & slices.keys():
            source, (start, end) = slices.pop(passage).source, self.remainders[passage]
            text = source.text[start:end].lstrip()
            if text:
                start = end - len(text)
                slices[passage] = Slice(source, start, start + len(text.rstrip()))
        return slices

    def holder(self, db: apsw.Connection) -> Callable[[Slice], bool]:
        """A test of whether the chat holds all of a slice."""

        def holds(found: Slice) -> bool:
            if not self.passages:
                return False
            sql = "SELECT pk FROM passages WHERE record = ? AND end > ? AND start < ?"
            rows = db.execute(sql, (found.source.pk, found.start, found.end))
            return self.passages.issuperset(row[0] for row in rows)

        return holds


def already_sent(db: apsw.Connection, user_id: str | None, exclude: Exclusions) -> AlreadySent:
    """It only ever takes passages away from a permitted set, so it needs no permit itself."""
    sent = AlreadySent(_of_whole_records(db, user_id, exclude))
    cited = [[each.record_id, each.version, each.start, each.end] for each in exclude.citations]
    cited += _sources_of_quotes(
        db, {*exclude.record_ids, *(c.record_id for c in exclude.citations)}
    )
    for (passage, start, end), quoted in _overlaps(db, cited).items():
        first, last = _longest_gap(start, end, quoted)
        if last - first < SHORTEST_REMAINDER:
            sent.passages.add(passage)
        else:
            sent.remainders[passage] = (first, last)
    sent.passages |= _of_facts_within(db, sent.passages)
    return sent


def _of_whole_records(db: apsw.Connection, user_id: str | None, exclude: Exclusions) -> set[int]:
    # Three lookups and not one OR, so that each uses its index.
    ids, sessions = one_of("id", exclude.record_ids), one_of("session_id", exclude.session_ids)
    if user_id is not None:
        sessions &= one_of("user_id", [user_id, UNNAMED])
    digests = to_json([hashlib.sha256(text.encode()).hexdigest() for text in exclude.texts])
    sql = f"""
        SELECT pk FROM passages WHERE record IN (
            SELECT pk FROM records WHERE {ids.sql}
            UNION ALL SELECT pk FROM records WHERE {sessions.sql}
            UNION ALL SELECT r.pk FROM versions v CROSS JOIN records r ON r.pk = v.record
            WHERE v.version = r.version
                AND v.content_hash IN (SELECT unhex(value) FROM json_each(?)))"""
    return {row[0] for row in db.execute(sql, (*ids.values, *sessions.values, digests))}


def _of_facts_within(db: apsw.Connection, passages: set[int]) -> set[int]:
    """A fact tells a chat nothing new when the chat holds all that it was drawn from."""
    sql = """
        WITH held (pk) AS (SELECT value FROM json_each(?))
        SELECT own.pk FROM records r CROSS JOIN passages own ON own.record = r.pk
        WHERE r.kind = 'fact' AND r.pk IN (
            SELECT c.record FROM held CROSS JOIN passages p USING (pk)
            CROSS JOIN citations c ON c.source = p.record
        ) AND NOT EXISTS (
            SELECT 1 FROM citations c CROSS JOIN passages p ON p.record = c.source
            WHERE c.record = r.pk AND p.end > c.start AND p.start < c.end AND p.pk NOT IN held)"""
    return {row[0] for row in db.execute(sql, (to_json(list(passages)),))}


def _sources_of_quotes(db: apsw.Connection, record_ids: set[str]) -> list[Any]:
    """A chat that holds a fact which is someone's very words holds those words too."""
    wanted = one_of("r.id", record_ids)
    sql = f"""
        SELECT s.id, c.version, c.start, c.end FROM records r {LATEST}
        CROSS JOIN citations c ON c.record = r.pk CROSS JOIN records s ON s.pk = c.source
        CROSS JOIN versions said ON said.record = s.pk AND said.version = c.version
        WHERE {wanted.sql} AND +r.kind = 'fact'
            AND v.text = substr(said.text, c.start + 1, c.end - c.start)"""
    return db.execute(sql, wanted.values).fetchall() if record_ids else []


def _overlaps(db: apsw.Connection, cited: list[Any]) -> dict[tuple[int, int, int], list[Span]]:
    """A citation of an older version holds nothing back, since the text has changed."""
    sql = """
        SELECT p.pk, p.start, p.end, c.value ->> 2, c.value ->> 3 FROM json_each(?) c
        CROSS JOIN records r ON r.id = c.value ->> 0
        CROSS JOIN passages p ON p.record = r.pk
        WHERE r.version = ifnull(c.value ->> 1, r.version)
            AND p.end > c.value ->> 2 AND p.start < c.value ->> 3"""
    overlaps = defaultdict(list)
    for passage, start, end, first, last in db.execute(sql, (to_json(cited),)):
        overlaps[passage, start, end].append((first, last))
    return overlaps


def _longest_gap(start: int, end: int, quoted: list[Span]) -> Span:
    gaps = []
    for first, last in [*sorted(quoted), (end, end)]:
        gaps.append((start, first))
        start = max(start, last)
    return max(gaps, key=lambda gap: gap[1] - gap[0])
