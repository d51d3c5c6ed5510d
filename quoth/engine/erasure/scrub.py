"""Remove erased records' bytes, in short transactions that let other writers in between.

Deleted rows are overwritten (`secure_delete`), their words leave the keyword index rather than
being marked deleted (FTS5's `secure-delete`), and the write-ahead log, which still holds the pages
as they were, is emptied. Only then is an erasure complete. Every step can be repeated, so after a
crash the work simply goes on.

Taking words out of the keyword index is by far the slowest part. So a large erasure empties that
index, and fills it again from the passages that stay.
"""

import json
import time
from collections.abc import Callable

import apsw

from quoth.types.common import clock

from .. import waits
from ..db import keyword_index
from ..db.connection import Database, let_others_write
from ..db.sql import one_of, where
from ..imports import uploads
from ..recall.index import saved
from ..records import selections
from ..runs import store as runs
from ..text.terms import forget_words
from . import lookups
from . import store as erasure
from .replicas import is_replicated

PASSAGES_PER_STEP = 40
UNINDEXED_PASSAGES_PER_STEP = 500

_ERASED = "SELECT pk FROM records WHERE status = 'erased'"


def pending(db: apsw.Connection) -> list[str]:
    """Those that have steps left. One that awaits the replica has none."""
    sql = "SELECT json_group_object(id, scrubbed_at) FROM erasures WHERE completed_at IS NULL"
    found = json.loads(db.execute(sql).get)
    return [id for id, scrubbed in found.items() if not (scrubbed and is_replicated(db.filename))]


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
            hiding = erasure.hide_more(db)
            due = {} if hiding else _awaiting_lookups(db)  # Those need the records' words.
            unfinished = hiding or bool(due) or _remove_some(db)
            if due and keyword_index.refill(db):  # And the index, if an earlier erasure emptied it.
                due = {}
        if due:
            _blank_lookups(database, due)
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
    if not (uploads.sweep(database) and saved.withdraw(database)):
        return False
    if not ((awaits := is_replicated(database.path)) or database.empty_log()):
        return False
    done = one_of("id", erasures)
    with database.write() as db:
        sql = f"""UPDATE erasures SET scrubbed_at = ifnull(scrubbed_at, ?), completed_at = ?
            WHERE completed_at IS NULL AND {done.sql}"""
        db.execute(sql, (now := clock.now(), None if awaits else now, *done.values))
    return True


def _awaiting_lookups(db: apsw.Connection) -> dict[str, bytes | None]:
    """Each erasure's `user_seal`, by its id."""
    sql = "SELECT id, user_seal FROM erasures WHERE lookups = 'due' AND completed_at IS NULL"
    return {row[0]: row[1] for row in db.execute(sql)}


def _blank_lookups(database: Database, due: dict[str, bytes | None]) -> None:
    of_these, these = one_of("erasure", due), one_of("id", due)
    theirs = where(
        f"""r.status = 'erased'
        AND EXISTS (SELECT 1 FROM erased_records g WHERE g.id = r.id AND {of_these.sql})""",
        *of_these.values,
    )
    with database.read() as db:
        records = selections.pks(db, theirs)
    found = sorted(lookups.find(database, records, {seal for seal in due.values() if seal}))
    for at in range(0, len(found), erasure.RUNS_PER_BATCH):
        with database.write(durable=False) as db:
            runs.blank(db, found[at : at + erasure.RUNS_PER_BATCH])
        let_others_write()
    with database.write(durable=False) as db:
        db.execute(f"UPDATE erasures SET lookups = 'done' WHERE {these.sql}", these.values)


def _remove_some(db: apsw.Connection) -> bool:
    return runs.strip_some(db) or _delete_some(db) or _delete_users(db) or keyword_index.refill(db)


def _delete_users(db: apsw.Connection) -> bool:
    db.execute("DELETE FROM users WHERE user_id IS NULL")
    return db.changes() > 0


def _delete_some(db: apsw.Connection) -> bool:
    keyword_index.empty_before_removing(db, _ERASED, few=PASSAGES_PER_STEP)
    most = UNINDEXED_PASSAGES_PER_STEP if keyword_index.is_empty(db) else PASSAGES_PER_STEP
    some = f"{_ERASED} ORDER BY pk LIMIT {most // 2}"
    db.execute(
        f"""DELETE FROM passages WHERE pk IN (
        SELECT pk FROM passages WHERE record IN ({some}) LIMIT {most})"""
    )
    if db.changes() < most:
        db.execute(f"DELETE FROM records WHERE pk IN ({some})")
    return db.changes() > 0
