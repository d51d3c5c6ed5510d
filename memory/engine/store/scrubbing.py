"""Remove erased records' bytes, in short transactions that let other writers in between.

Deleted rows are overwritten (`secure_delete`), their words leave the keyword index rather than
being marked deleted (FTS5's `secure-delete`), and the write-ahead log, which still holds the pages
as they were, is emptied. Only then is an erasure complete. Every step can be repeated, so after a
crash the work simply goes on.
"""

import json
import time
from collections.abc import Callable

import apsw

from .. import clock, waits
from ..text.terms import forget_words
from . import erasure, uploads
from .database import Database, let_others_write
from .sql import one_of

RECORDS_PER_STEP = 20
PASSAGES_PER_STEP = 40


def pending(db: apsw.Connection) -> list[str]:
    sql = "SELECT json_group_array(id) FROM erasures WHERE completed_at IS NULL"
    return list(json.loads(db.execute(sql).get))


def step(database: Database) -> bool:
    """Do a little of the work.

    False when there is none, another thread is at it, or a reader still holds the old log.
    """
    with database.read() as db:
        erasures = pending(db)
    if not erasures or not database.scrubbing.acquire(blocking=False):
        return False
    try:
        with database.write(durable=False) as db:
            unfinished = erasure.hide_more(db) or _delete_some(db) or _delete_users(db)
        if unfinished:
            let_others_write()
        return unfinished or _complete(database, erasures)
    finally:
        database.scrubbing.release()


def help_until(database: Database, is_done: Callable[[], bool], seconds: float) -> None:
    """Take steps for a bounded time, and wait while another thread is at it."""
    deadline = time.monotonic() + seconds
    while not is_done() and (left := deadline - time.monotonic()) > 0:
        waits.until(lambda: step(database) or is_done(), left)


def _complete(database: Database, erasures: list[str]) -> bool:
    forget_words()
    uploads.sweep(database)
    if not database.empty_log():
        return False
    done = one_of("id", erasures)
    with database.write() as db:
        sql = f"UPDATE erasures SET completed_at = ? WHERE completed_at IS NULL AND {done.sql}"
        db.execute(sql, (clock.now(), *done.values))
    return True


def _delete_users(db: apsw.Connection) -> bool:
    db.execute("DELETE FROM users WHERE user_id IS NULL")
    return db.changes() > 0


def _delete_some(db: apsw.Connection) -> bool:
    some = f"SELECT pk FROM records WHERE status = 'erased' ORDER BY pk LIMIT {RECORDS_PER_STEP}"
    db.execute(
        f"""DELETE FROM passages WHERE pk IN (
        SELECT pk FROM passages WHERE record IN ({some}) LIMIT {PASSAGES_PER_STEP})"""
    )
    if db.changes() < PASSAGES_PER_STEP:
        db.execute(f"DELETE FROM records WHERE pk IN ({some})")
    return db.changes() > 0
