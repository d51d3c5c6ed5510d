"""Read ranked passages back from the file. The permit is applied again, so a record that was
hidden after the index was consulted is still not quoted.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import apsw

from .. import clock
from ..inputs import DERIVED_FROM, Kind, Role
from ..results import Citation
from ..store.reading import LATEST
from ..store.sql import Where, one_of


@dataclass(slots=True)
class Source:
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

    @property
    def occurred_at(self) -> datetime:
        return clock.from_micros(self.time, self.utc_offset)

    def cite(self, start: int, end: int) -> Citation:
        return Citation(self.id, self.version, self.external_id, start, end)


Slice = tuple[Source, int, int]


def spoken(passage: Slice) -> str:
    source, start, end = passage
    return (f"{source.speaker}: " if source.speaker else "") + source.text[start:end]


def read_passages(db: apsw.Connection, permitted: Where, passages: list[int]) -> dict[int, Slice]:
    """Each record's text is read once, however many of its passages are wanted."""
    wanted = one_of("p.pk", passages)
    spans = db.execute(
        f"SELECT p.pk, p.record, p.start, p.end FROM passages p WHERE {wanted.sql}", wanted.values
    )
    rows: list[Any] = spans.fetchall()
    records = one_of("r.pk", [row[1] for row in rows]) & permitted
    sql = f"""
        SELECT r.pk, r.id, r.version, r.external_id, r.kind, r.role, r.speaker, r.user_id,
            r.session_id, r.key, r.occurred_at, r.utc_offset, v.tags, v.metadata, v.text
        FROM records r NOT INDEXED CROSS {LATEST} WHERE {records.sql}"""
    sources = {row[0]: Source(*row) for row in db.execute(sql, records.values)}
    return {
        pk: (sources[record], start, end) for pk, record, start, end in rows if record in sources
    }


def cited_by(db: apsw.Connection, derived: Source) -> list[Citation]:
    """The records that a permitted record was derived from, which are therefore permitted too."""
    sql = f"""
        SELECT r.id, r.version, r.external_id, 0, length(v.text)
        FROM links l JOIN records r ON r.pk = l.target {LATEST}
        WHERE l.record = ? AND l.type = ? ORDER BY r.occurred_at, r.pk"""
    return [Citation(*row) for row in db.execute(sql, (derived.pk, DERIVED_FROM))]
