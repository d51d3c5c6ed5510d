"""A record's versions."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import apsw

from .. import clock
from ..text.diff import Difference, diff


@dataclass(frozen=True, slots=True)
class Version:
    version: int
    origin: Literal["write", "edit"]
    """`write` when its source sent it, and `edit` when someone corrected it."""
    recorded_at: datetime
    text: str
    tags: list[str]
    metadata: dict[str, Any]
    diff: list[Difference]
    """From the version before."""


@dataclass(frozen=True, slots=True)
class History:
    next: str | None
    results: list[Version]
    """Newest first."""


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
