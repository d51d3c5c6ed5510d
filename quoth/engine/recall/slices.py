"""Read ranked passages back from the file. The permit is applied again, so a record that was
hidden after the index was consulted is still not quoted.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import apsw

from quoth.types.common import clock
from quoth.types.recall import Citation, Location
from quoth.types.records import Kind, Role

from ..assessments.store import DISPUTES
from ..db.sql import Where, one_of
from ..facts.stances import ABOUT
from ..facts.successors import DRAWN, WRITTEN
from ..records.reads import LATEST
from ..sources.store import PLACE, locate


@dataclass(slots=True)
class QuotedRecord:
    """The latest version of a record that a recall may quote."""

    pk: int
    id: str
    version: int
    external_id: str | None
    kind: Kind
    role: Role
    speaker: str | None
    user_id: str
    session_id: str
    key: str | None
    time: int
    utc_offset: int
    tags: str
    metadata: str
    text: str
    place: str | None
    """Where it stands in a synced file."""
    drawn_from: int | None
    """For a fact that Quoth took from a message word for word, that message's pk."""
    about: str | None
    """The subject of such a fact."""
    is_written: bool
    """False for such a fact until it is edited: it is ranked and quoted as its message."""
    disputes: str | None
    """Every user's. `disputes_for` gives those that one reader may know of."""
    label: str | None = None
    """What a context block calls it, in place of its kind."""
    lead: int = 0
    """Its place, from 1, among the hand-overs that a brief begins with."""

    @property
    def occurred_at(self) -> datetime:
        return clock.from_micros(self.time, self.utc_offset)

    @property
    def is_drawn(self) -> bool:
        return self.drawn_from is not None

    def cite(self, start: int, end: int) -> Citation:
        return Citation(
            self.id, self.version, self.external_id, start, end, self.locate(start, end)
        )

    def locate(self, start: int, end: int) -> Location | None:
        return locate(self.place, self.text, start, end) if self.place else None

    def whole(self) -> "Slice":
        return Slice(self, 0, len(self.text))


class Slice(NamedTuple):
    """Some of a record's characters."""

    source: QuotedRecord
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def spoken(self) -> str:
        """With its speaker's name, for a model that reads it alone."""
        return f"{self.source.speaker}: {self.text}" if self.source.speaker else self.text


def read_passages(db: apsw.Connection, permitted: Where, passages: list[int]) -> dict[int, Slice]:
    """Each record's text is read once, however many of its passages are wanted."""
    wanted = one_of("p.pk", passages)
    spans = db.execute(
        f"SELECT p.pk, p.record, p.start, p.end FROM passages p WHERE {wanted.sql}", wanted.values
    )
    rows: list[Any] = spans.fetchall()
    sources = read_records(db, permitted, [row[1] for row in rows])
    return {
        pk: Slice(sources[record], start, end)
        for pk, record, start, end in rows
        if record in sources
    }


def read_records(
    db: apsw.Connection, permitted: Where, pks: Iterable[int]
) -> dict[int, QuotedRecord]:
    records = one_of("r.pk", pks) & permitted
    sql = f"""
        SELECT r.pk, r.id, r.version, r.external_id, r.kind, r.role, r.speaker, r.user_id,
            r.session_id, r.key, r.occurred_at, r.utc_offset, v.tags, v.metadata, v.text, {PLACE},
            iif(r.kind = 'fact' AND {DRAWN.format("r")},
                (SELECT source FROM citations WHERE record = r.pk), NULL),
            iif(r.kind = 'fact', CAST(v.metadata ->> '{ABOUT}' AS TEXT), NULL),
            {WRITTEN.format("r")}, {DISPUTES}
        FROM records r NOT INDEXED CROSS {LATEST} WHERE {records.sql}"""
    return {row[0]: QuotedRecord(*row) for row in db.execute(sql, records.values)}


def first_passages(db: apsw.Connection, records: Iterable[int]) -> dict[int, int]:
    wanted = one_of("record", records)
    sql = f"SELECT record, min(pk) FROM passages WHERE {wanted.sql} GROUP BY record"
    return {row[0]: row[1] for row in db.execute(sql, wanted.values)}
