"""Read facts, summaries and lessons back with their evidence and their standing."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.recall import Citation, Fact, FactStatus
from quoth.types.records import DERIVED_FROM, DOCUMENT_KINDS

from ..assessments.store import disputes_for
from ..db.sql import Where, one_of
from ..recall.slices import QuotedRecord, Slice
from ..sources.store import PLACE, locate
from . import successors

MOST_CITATIONS = 20
LONGEST_QUOTE = 500


def describe(
    db: apsw.Connection,
    passages: Iterable[Slice],
    gone: Mapping[int, successors.Displaced],
    *,
    at: datetime,
    reader: str | None,
    scores: Mapping[int, float] = {},
    later: Mapping[int, QuotedRecord] = {},
) -> list[Fact]:
    """The passages must be permitted ones. Their sources are then permitted too."""
    facts = []
    for source, start, end in passages:
        displaced, metadata = gone.get(source.pk), json.loads(source.metadata)
        evidence = _evidence(db, source)
        sql = "SELECT id FROM records WHERE pk = ?"
        facts.append(
            Fact(
                record_id=source.id,
                version=source.version,
                kind=source.kind,
                key=source.key,
                text=source.text[start:end],
                score=scores.get(source.pk),
                status=displaced.how if displaced else validity(metadata, at),
                replaced_by=db.execute(sql, (displaced.by,)).get if displaced else None,
                occurred_at=source.occurred_at,
                user_id=source.user_id or None,
                speaker=source.speaker,
                metadata=metadata,
                citations=[_citation(row) for row in evidence],
                quotes=[row[-1] for row in evidence],
                followed_by=later[source.pk].id if source.pk in later else None,
                disputed=bool(disputes_for(source.disputes, reader)),
            )
        )
    return facts


def drawn_from(
    db: apsw.Connection, permitted: Where, sources: Iterable[int]
) -> list[tuple[int, int]]:
    """The permitted facts and lessons of some records, as pairs of fact and source.

    A statement counts only if it was reworded or something may replace it. Otherwise it is its
    source's own sentence, and adds nothing to that.
    """
    wanted = one_of("k.target", sources) & permitted
    sql = f"""
        SELECT r.pk, k.target FROM links k CROSS JOIN records r ON r.pk = k.record
        WHERE k.type = '{DERIVED_FROM}' AND r.kind IN ('fact', 'lesson') AND (
            r.kind = 'lesson' OR NOT {successors.DRAWN.format("r")} OR r.version > 1
            OR r.key NOT NULL OR EXISTS (SELECT 1 FROM verdicts WHERE record = r.pk)
        ) AND {wanted.sql}"""
    return [(row[0], row[1]) for row in db.execute(sql, wanted.values)]


def validity(metadata: dict[str, Any], at: datetime) -> FactStatus:
    with suppress(KeyError, ValueError):
        return "ended" if clock.parse_end(metadata["valid_until"]) < at else "current"
    return "current"


def _citation(row: Any) -> Citation:
    record_id, version, external_id, start, end, place, text, _ = row
    location = locate(place, text, start, end) if place else None
    return Citation(record_id, version, external_id, start, end, location)


def _evidence(db: apsw.Connection, derived: QuotedRecord) -> list[Any]:
    """Its citations or, if it was only linked to its sources, the whole of each."""
    cited = "SELECT source, version, start, end FROM citations WHERE record = ?1"
    linked = f"""
        SELECT pk, version, 0, NULL FROM links JOIN records ON pk = target
        WHERE record = ?1 AND type = '{DERIVED_FROM}' AND NOT EXISTS ({cited})"""
    return db.execute(
        f"""
        SELECT r.id, c.version, r.external_id, c.start, ifnull(c.end, length(v.text)),
            {PLACE}, iif(r.kind IN {DOCUMENT_KINDS}, v.text, NULL),
            substr(v.text, c.start + 1, min(ifnull(c.end - c.start, 1e9), {LONGEST_QUOTE}))
        FROM ({cited} UNION ALL {linked}) c CROSS JOIN records r ON r.pk = c.source
        JOIN versions v ON v.record = c.source AND v.version = c.version
        ORDER BY r.occurred_at, r.pk, c.start LIMIT {MOST_CITATIONS}
        """,
        (derived.pk,),
    ).fetchall()
