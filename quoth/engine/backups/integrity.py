"""What can be wrong inside a memory file. Each check gives a sentence on the fault, or None."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

import apsw

from quoth.types.common import clock
from quoth.types.records import DISTILLED_KINDS

from ..embeddings import vectors
from ..jobs import store as jobs
from ..recall.index import saved

STALLED_SECONDS = 600

RESTORE = "Stop the server, and run `quoth restore` on the latest backup."
REBUILD = "The records are whole. Run `quoth export`, and import that into a new project."
SAVE_AGAIN = "The records are whole. Delete the folder that ends in -index, and it is made again."


@dataclass(frozen=True, slots=True)
class IntegrityCheck:
    name: str
    fault: Callable[[apsw.Connection], str | None]
    fix: str


def damage(db: apsw.Connection, pragma: str = "integrity_check") -> str | None:
    verdict = db.execute(f"PRAGMA {pragma}(1)").fetchall()[0][0]
    return None if verdict == "ok" else f"The file is damaged: {' '.join(str(verdict).split())}."


def _damage_at_a_glance(db: apsw.Connection) -> str | None:
    return damage(db, "quick_check")


def _counting(what: str, sql: str) -> Callable[[apsw.Connection], str | None]:
    return lambda db: f"{what}: {count:,}." if (count := db.execute(sql).get) else None


def _unembedded(db: apsw.Connection) -> str | None:
    sql = """
        SELECT count(*) FROM passages p JOIN records r ON r.pk = p.record, models m
        WHERE r.status != 'erased'
            AND NOT EXISTS (SELECT 1 FROM jobs WHERE kind = ? AND model = m.name)
            AND NOT EXISTS (SELECT 1 FROM vectors WHERE passage = p.pk AND model = m.pk)"""
    count = db.execute(sql, (vectors.EMBED,)).get
    return f"Passages with no vector, and no job to make one: {count:,}." if count else None


def _failed_jobs(db: apsw.Connection) -> str | None:
    return f"Jobs that failed: {failed:,}." if (failed := jobs.count(db).failed) else None


def _stalled_erasures(db: apsw.Connection) -> str | None:
    sql = "SELECT count(*) FROM erasures WHERE completed_at IS NULL AND requested_at < ?"
    count = db.execute(sql, (clock.now() - STALLED_SECONDS * clock.SECOND,)).get
    return f"Erasures whose text is hidden but still on disk: {count:,}." if count else None


def _altered_texts(db: apsw.Connection) -> str | None:
    rows = db.execute("SELECT CAST(text AS BLOB), content_hash FROM versions")
    count = sum(hashlib.sha256(text).digest() != digest for text, digest in rows)
    return f"Versions whose text does not match its hash: {count:,}." if count else None


_ORPHANS = """
    SELECT (SELECT count(*) FROM pragma_foreign_key_check) + count(*) FROM records r
    WHERE r.status != 'erased' AND (
        NOT EXISTS (SELECT 1 FROM versions WHERE record = r.pk AND version = r.version)
        OR r.audience AND NOT EXISTS (SELECT 1 FROM users WHERE pk = r.audience)
        OR r.derived AND NOT EXISTS (SELECT 1 FROM links WHERE record = r.pk))"""
_UNCUT = """SELECT count(*) FROM records r
    WHERE r.status != 'erased' AND NOT EXISTS (SELECT 1 FROM passages WHERE record = r.pk)"""
_MISCOUNTED = f"""
    SELECT abs(count(*) - (SELECT ifnull(sum(held), 0) FROM tallies WHERE type = 'scope'))
    FROM records WHERE status != 'erased' AND kind NOT IN {DISTILLED_KINDS}"""
_UNMATCHED_KEYWORDS = """
    CREATE VIRTUAL TABLE IF NOT EXISTS temp.postings USING fts5vocab (main, keywords, instance);
    SELECT count(*) FROM (
        SELECT doc FROM (
            SELECT DISTINCT doc FROM postings
            UNION ALL SELECT pk FROM indexed_passages WHERE terms != ''
        ) GROUP BY doc HAVING count(*) = 1)"""

_ALWAYS = (
    IntegrityCheck(
        "orphans", _counting("Rows that have lost what they belong to", _ORPHANS), RESTORE
    ),
    IntegrityCheck(
        "passages", _counting("Records that are missing from the index", _UNCUT), REBUILD
    ),
    IntegrityCheck(
        "counts", _counting("The running count of records is out by", _MISCOUNTED), REBUILD
    ),
    IntegrityCheck("vectors", _unembedded, REBUILD),
    IntegrityCheck("saved indexes", saved.damage, SAVE_AGAIN),
    IntegrityCheck(
        "jobs", _failed_jobs, "See the server's log, then press Retry on the Overview page."
    ),
    IntegrityCheck(
        "erasures",
        _stalled_erasures,
        "Start `quoth serve`, close any other program that is reading the project's file, and see "
        "that its replica can be reached if it has one.",
    ),
)
QUICK = (IntegrityCheck("integrity", _damage_at_a_glance, RESTORE), *_ALWAYS)
FULL = (
    IntegrityCheck("integrity", damage, RESTORE),
    *_ALWAYS,
    IntegrityCheck(
        "keywords",
        _counting("Passages on which the keyword index disagrees", _UNMATCHED_KEYWORDS),
        REBUILD,
    ),
    IntegrityCheck("texts", _altered_texts, RESTORE),
)
