"""A record's versions, and what changed between them, word by word."""

import json
import re
from difflib import SequenceMatcher
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.records import Difference, History, Version


def versions(db: apsw.Connection, record: int, *, before: int | None, limit: int) -> History:
    rows: list[Any] = db.execute(
        """
        SELECT version, origin, recorded_at, text, tags, metadata FROM versions
        WHERE record = ? AND ifnull(version < ?, 1) ORDER BY version DESC LIMIT ?
        """,
        (record, before, limit + 1),
    ).fetchall()
    earlier = [*(row[3] for row in rows[1:]), ""]
    shown = [
        Version(
            number,
            origin,
            clock.from_micros(at),
            text,
            json.loads(tags),
            json.loads(metadata),
            diff(old, text),
        )
        for (number, origin, at, text, tags, metadata), old in zip(
            rows[:limit], earlier, strict=False
        )
    ]
    return History(str(shown[-1].version) if len(rows) > limit else None, shown)


MOST_PIECES = 1500  # Matching takes quadratic time, so longer changes are compared more coarsely.
_GRAINS = (r"\w+|\s+|[^\w\s]", r"[^\n]*\n|[^\n]+", r"(?s).+")
_SLIGHT = re.compile(r"[^\w\n]{0,3}(?:\w{1,3}[^\w\n]{0,3})?")


def diff(before: str, after: str) -> list[Difference]:
    """Leaving out the added parts gives `before`, and leaving out the removed ones `after`."""
    for grain in _GRAINS:
        old, new = re.findall(grain, before), re.findall(grain, after)
        head = _shared_run(old, new)
        tail = _shared_run(old[head:][::-1], new[head:][::-1])
        if max(len(old), len(new)) - head - tail <= MOST_PIECES:
            break
    opening, ending = "".join(old[:head]), "".join(old[len(old) - tail :])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    parts = [Difference("same", opening)]
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        parts.append(
            Difference("same" if change == "equal" else "removed", "".join(old[start:end]))
        )
        if change != "equal":
            parts.append(Difference("added", "".join(new[new_start:new_end])))
    return [part for part in (*parts, Difference("same", ending)) if part.text]


def by_phrase(parts: list[Difference]) -> list[Difference]:
    """A diff for people: a space or a small word between two changes makes them one."""
    phrases: list[Difference] = []
    was = now = ""
    for at, part in enumerate([*parts, Difference("same", "")]):
        joins = (was or now) and at < len(parts) - 1 and _SLIGHT.fullmatch(part.text)
        if part.change == "same" and not joins:
            phrases += [Difference("removed", was), Difference("added", now), part]
            was = now = ""
        else:
            was += part.text * (part.change != "added")
            now += part.text * (part.change != "removed")
    return [phrase for phrase in phrases if phrase.text]


def _shared_run(one: list[str], other: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
