"""Format 1 had no stems but English ones. Passages keep their places, and so their vectors."""

import json
from typing import Any

import apsw

from quoth.engine.records.drafts import cut_passages, title_of
from quoth.engine.text.terms import forget_words
from quoth.types.common import clock

PER_READ = 200

_RECORDS = f"""
    SELECT r.pk, r.kind, r.occurred_at, r.utc_offset, v.metadata, v.text
    FROM records r JOIN versions v ON v.record = r.pk AND v.version = r.version
    WHERE r.pk > ? ORDER BY r.pk LIMIT {PER_READ}"""
_PASSAGES = "SELECT pk, start, end, traits, terms FROM passages WHERE record = ?"


def run(db: apsw.Connection) -> None:
    before, last = db.total_changes(), 0
    while records := db.execute(_RECORDS, (last,)).fetchall():
        for record in records:
            _reread(db, *record)
        last = record[0]  # type: ignore[assignment]
    if db.total_changes() > before:
        # From nothing, since an erasure takes out only the words that a passage has now.
        db.execute("INSERT INTO keywords (keywords) VALUES ('rebuild')")
    forget_words()


def _reread(db: apsw.Connection, *record: Any) -> None:
    pk, kind, occurred_at, offset, metadata, text = record
    old: list[Any] = db.execute(_PASSAGES, (pk,)).fetchall()
    said_on = clock.from_micros(occurred_at, offset).date()
    title = title_of(kind, json.loads(metadata))
    new = cut_passages(text, [row[1:3] for row in old], said_on, title)
    for row, passage in zip(old, new, strict=True):
        if row[3:] != (passage.traits, passage.terms):
            sql = "UPDATE passages SET traits = ?, terms = ? WHERE pk = ?"
            db.execute(sql, (passage.traits, passage.terms, row[0]))
