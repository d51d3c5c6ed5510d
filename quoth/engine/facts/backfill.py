"""Read stored messages for their statements and facts: after an upgrade, and after a purge.

One job stands for all that is left, and goes from the newest record back.
"""

import json
import logging
from typing import Any

import apsw

from ..db.connection import Database, let_others_write
from ..db.sql import last_number, one_of, where
from ..embeddings import vectors
from ..jobs import store as jobs
from ..records import reads, writes
from ..settings import store as settings_store
from ..statements import store as statements
from ..statements.certainty import likely_subject
from ..statements.classifier import read_sentence
from ..statements.sentences import can_state, find_statements
from . import capture, stances

logger = logging.getLogger("quoth.jobs")

KIND = "statements"
RECORDS_PER_STEP = 100


def begin(db: apsw.Connection) -> None:
    """Take the first step now, and queue the rest."""
    db.execute("DELETE FROM jobs WHERE kind = ?", (KIND,))
    _read_some(db, last_number(db, "records"))


def is_due(database: Database) -> bool:
    with database.read() as db:
        return jobs.next_due(db, KIND, None) is not None


def step(database: Database, worker: str) -> bool:
    """False when there was nothing to do."""
    if not is_due(database):
        return False
    with database.write(durable=False) as db:
        lease = jobs.claim(db, KIND, None, worker)
    if lease is None:
        return False
    try:
        with database.write() as db, vectors.embedding_new_passages(db, jobs.BACKGROUND):
            if jobs.finish(db, lease):
                _read_some(db, lease.payload["last"])
    except Exception as error:  # Its message may quote the text.
        logger.warning("Job %s failed with %s", lease.job, type(error).__name__)
        with database.write() as db:
            jobs.fail(db, lease, type(error).__name__)
    let_others_write()
    return True


def _read_some(db: apsw.Connection, last: int) -> None:
    sql = f"""SELECT pk FROM records NOT INDEXED WHERE pk <= ? AND role = 'user'
        AND kind IN ('message', 'note') AND status != 'erased'
        ORDER BY pk DESC LIMIT {RECORDS_PER_STEP}"""
    records = [row[0] for row in db.execute(sql, (last,))]
    for record in records:
        _find_statements(db, record)
        _check_old_facts(db, record)
    vectors.queue_statements(db, records)
    if capture.is_on(settings := settings_store.load(db)):
        stored = capture.draw_facts(db, one_of("r.pk", records), settings)
        writes.log_stored(db, capture.RULES, stored)
    if len(records) == RECORDS_PER_STEP:
        jobs.enqueue(db, KIND, {"last": records[-1] - 1}, priority=jobs.BACKGROUND)


def _find_statements(db: apsw.Connection, record: int) -> None:
    sql = """SELECT start, end, EXISTS (SELECT 1 FROM statements WHERE passage = p.pk)
        FROM passages p WHERE record = ? ORDER BY start"""
    passages: list[Any] = db.execute(sql, (record,)).fetchall()
    if any(row[2] for row in passages):
        return
    sql = f"SELECT r.kind, r.role, v.metadata, v.text FROM records r {reads.LATEST} WHERE pk = ?"
    kind, role, metadata, text = db.execute(sql, (record,)).get
    if not can_state(kind, role, json.loads(metadata)):
        return
    if found := find_statements(text, [row[:2] for row in passages]):
        statements.add(db, record, found)
        sql = "INSERT INTO changes (audience, record) SELECT audience, pk FROM records WHERE pk = ?"
        db.execute(sql, (record,))


def _check_old_facts(db: apsw.Connection, record: int) -> None:
    """What format 1's rules drew is filed anew if it still reads as lasting, or else withdrawn."""
    unfiled = where(f"v.metadata ->> '{stances.ABOUT}' IS NULL")
    in_own_words = """SELECT 1 FROM passages p CROSS JOIN statements s ON s.passage = p.pk
        WHERE p.record = ? AND s.own AND s.end > ? AND s.start < ?"""
    for fact, text, start, end in capture.untouched_facts(db, record, unfiled):
        (source,) = reads.fetch(db, capture.RULES, [record])
        subject = likely_subject(text, read_sentence(text))
        is_own = db.execute(in_own_words, (record, start, end)).get
        stays = subject and is_own and capture.in_own_voice(db, source, [((start, end), subject)])
        capture.refile(db, fact, subject if stays else None)
