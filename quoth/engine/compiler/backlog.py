"""The records that wait for a compiler, and their jobs. Triggers add those that are written."""

from collections.abc import Collection, Iterable

import apsw

from quoth.types.automations import RunCause
from quoth.types.common import clock
from quoth.types.common.validation import to_json
from quoth.types.records import DISTILLED_KINDS

from ..automations import switches
from ..db import access
from ..db.sql import Where, one_of, where
from ..jobs import store as jobs
from .tasks import AUTOMATION, COMPILE, CONSOLIDATE, KINDS, LESSON

NIGHT_AT = 3 * 3600 * clock.SECOND  # After midnight in UTC.
NIGHTLY = jobs.BACKGROUND + 1  # A priority. What someone asked for goes first.
_CAUSES: dict[int, RunCause] = {jobs.URGENT: "write", NIGHTLY: "schedule"}
_LIVE = f"kind IN {KINDS} AND model IS NULL AND status != 'failed'"
_WAITING = "SELECT record FROM backlog"
_SET_ASIDE = f"""SELECT aside.value FROM jobs, json_each(payload, '$.records') aside
    WHERE kind IN {KINDS}"""
_ACTIVE = access.has_status("active").sql
_UNCOMPILED = f"""FROM compilable c JOIN records r ON r.pk = c.record
    WHERE c.record NOT IN ({_WAITING}) AND {_ACTIVE}"""
# The first test repeats that of the index records_distilled, or SQLite would not use it.
_UNJUDGED = f"""FROM records r
    WHERE r.kind IN {DISTILLED_KINDS} AND r.kind != 'summary' AND {_ACTIVE}
    AND r.pk NOT IN ({_WAITING})
    AND NOT EXISTS (SELECT 1 FROM compiled WHERE record = r.pk AND kind = '{CONSOLIDATE}')"""


def due_kind(db: apsw.Connection) -> str | None:
    """Of the job that should go next. Those of a paused automation stay as they are."""
    sql = f"SELECT 1 FROM jobs INDEXED BY jobs_by_time WHERE {_LIVE} AND kind = ? AND due_at <= ?"
    due = [kind for kind in KINDS if db.execute(f"{sql} LIMIT 1", (kind, clock.now())).get]
    due = [kind for kind in due if not switches.paused(db, AUTOMATION[kind])]
    if len(due) < 2:
        return next(iter(due), None)
    firsts = one_of("pk", [jobs.next_due(db, kind, None) for kind in due])
    sql = f"SELECT kind FROM jobs WHERE {firsts.sql} ORDER BY priority, pk LIMIT 1"
    return str(db.execute(sql, firsts.values).get)


def uncompiled(db: apsw.Connection, most: int = -1) -> int:
    return int(db.execute(f"SELECT count(*) FROM (SELECT 1 {_UNCOMPILED} LIMIT ?)", (most,)).get)


def waiting(db: apsw.Connection, kinds: Collection[str] = (COMPILE, LESSON)) -> int:
    wanted = one_of("kind", kinds)
    return int(db.execute(f"SELECT count(*) FROM backlog WHERE {wanted.sql}", wanted.values).get)


def cause(db: apsw.Connection, lease: jobs.Lease) -> RunCause:
    """Why a job is run. Its records' priority tells how they came to wait."""
    if lease.attempt > 1:
        return "retry"
    sql = "SELECT min(priority) FROM backlog WHERE kind = ? AND subject = ?"
    return _CAUSES.get(db.execute(sql, (lease.kind, lease.subject)).get, "request")


def add_uncompiled(db: apsw.Connection, which: Where) -> int:
    sql = f"""INSERT INTO backlog SELECT c.record, c.kind, c.thread, {jobs.BACKGROUND}
        {_UNCOMPILED} AND {which.sql}"""
    db.execute(sql, which.values)
    return db.changes()


def before_tonight() -> Where:
    """What was stored by the latest nightly hour. So no record of the last run has to be kept."""
    night = (clock.now() - NIGHT_AT) // clock.DAY * clock.DAY + NIGHT_AT
    return where(f"r.recorded_at < ? AND r.pk NOT IN ({_SET_ASIDE})", night)


def has_unjudged(db: apsw.Connection, which: Where) -> bool:
    return bool(db.execute(f"SELECT 1 {_UNJUDGED} AND {which.sql} LIMIT 1", which.values).get)


def add_unjudged(db: apsw.Connection, which: Where, priority: int = jobs.BACKGROUND) -> int:
    sql = f"""INSERT INTO backlog SELECT r.pk, '{CONSOLIDATE}', r.audience, {priority}
        {_UNJUDGED} AND {which.sql}"""
    db.execute(sql, which.values)
    return db.changes()


def remove(db: apsw.Connection, records: Iterable[int]) -> None:
    wanted = one_of("record", records)
    db.execute(f"DELETE FROM backlog WHERE {wanted.sql}", wanted.values)


def mark_done(db: apsw.Connection, kind: str, resume_at: dict[int, int | None]) -> None:
    rows = [(record, kind, at) for record, at in resume_at.items()]
    db.executemany("INSERT OR REPLACE INTO compiled VALUES (?, ?, ?)", rows)
    remove(db, [record for record, at in resume_at.items() if at is None])


def carry_on(db: apsw.Connection, kind: str, subject: int | None) -> None:
    """After a job has ended, queue another for what is left of its subject."""
    db.execute(
        """
        INSERT OR IGNORE INTO jobs (kind, subject, payload, priority, due_at, created_at)
        SELECT kind, subject, '{}', min(priority), 0, ? FROM backlog
        WHERE kind = ? AND subject = ? GROUP BY kind
        """,
        (clock.now(), kind, subject),
    )


def set_aside(db: apsw.Connection, lease: jobs.Lease, records: list[int], error: str) -> None:
    """Fail a job with the records that it was about, so that the rest of its subject goes on."""
    db.execute(
        """UPDATE jobs SET status = 'failed', error = ?, subject = NULL, payload = ?
        WHERE pk = ? AND attempts = ? AND status = 'running'""",
        (error, to_json({"records": records}), lease.job, lease.attempt),
    )
    if db.changes():
        remove(db, records)
        carry_on(db, lease.kind, lease.subject)


def take_back(db: apsw.Connection, lease: jobs.Lease) -> None:
    """A job that was set aside is being retried."""
    add = add_unjudged if lease.kind == CONSOLIDATE else add_uncompiled
    add(db, one_of("r.pk", lease.payload["records"]))


def hold(db: apsw.Connection, until: int, reason: str) -> None:
    """Put off the jobs that are due, and have each say why."""
    sql = f"UPDATE jobs SET status = 'pending', due_at = ?, error = ? WHERE {_LIVE} AND due_at <= ?"
    db.execute(sql, (until, reason, clock.now()))


def hurry(db: apsw.Connection) -> None:
    db.execute(f"UPDATE jobs SET due_at = 0, error = NULL WHERE {_LIVE} AND status = 'pending'")


def drop(db: apsw.Connection, kinds: Collection[str] = (COMPILE, LESSON)) -> None:
    wanted = one_of("kind", kinds)
    for table in ("backlog", "jobs"):
        db.execute(f"DELETE FROM {table} WHERE {wanted.sql}", wanted.values)


def clear(db: apsw.Connection, kinds: Collection[str]) -> int:
    """Empty the queue, and say how many records were in it. Failed jobs stay, to be retried."""
    wanted = one_of("kind", kinds)
    db.execute(f"DELETE FROM jobs WHERE {wanted.sql} AND status != 'failed'", wanted.values)
    db.execute(f"DELETE FROM backlog WHERE {wanted.sql}", wanted.values)
    return db.changes()


def failures(db: apsw.Connection) -> tuple[int, str | None]:
    """How many jobs have failed, and why the latest did."""
    sql = f"SELECT count(*), error, max(pk) FROM jobs WHERE kind IN {KINDS} AND status = 'failed'"
    count, error, _ = db.execute(sql).get
    return count, error


def retry_reason(db: apsw.Connection) -> str | None:
    """Why the latest job that is being tried again was not done."""
    sql = f"""SELECT error FROM jobs INDEXED BY jobs_by_time
        WHERE {_LIVE} AND attempts > (status = 'running') AND error IS NOT NULL
        ORDER BY due_at DESC LIMIT 1"""
    reason: str | None = db.execute(sql).get
    return reason
