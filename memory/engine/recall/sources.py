"""Read ranked passages back from the file. The permit is applied again, so a record that was
hidden after the index was consulted is still not quoted.
"""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import apsw

from .. import clock
from ..inputs import DERIVED_FROM, Exclusions, Kind, Role
from ..results import Citation
from ..store.reading import LATEST
from ..store.sql import Where, either, one_of, where
from ..validation import to_json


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


def excluded_passages(db: apsw.Connection, permitted: Where, exclude: Exclusions) -> list[int]:
    """The permitted passages that the caller's chat already holds."""
    digests = to_json([hashlib.sha256(text.encode()).hexdigest() for text in exclude.texts])
    whole_records = permitted & either(
        [
            one_of("r.id", exclude.record_ids),
            one_of("r.session_id", exclude.session_ids),
            where(
                """r.pk IN (SELECT v.record FROM versions v JOIN records n ON n.pk = v.record
                WHERE v.version = n.version
                    AND v.content_hash IN (SELECT unhex(value) FROM json_each(?)))""",
                digests,
            ),
        ]
    )
    spans = to_json([[c.record_id, c.version, c.start, c.end] for c in exclude.citations])
    sql = f"""
        SELECT p.pk FROM records r JOIN passages p ON p.record = r.pk WHERE {whole_records.sql}
        UNION
        SELECT p.pk FROM json_each(?) c
        JOIN records r ON r.id = c.value ->> 0 AND r.version = ifnull(c.value ->> 1, r.version)
        JOIN passages p ON p.record = r.pk AND p.end > c.value ->> 2 AND p.start < c.value ->> 3"""
    return [row[0] for row in db.execute(sql, (*whole_records.values, spans))]
