"""The job table. A job is written in the same transaction as its cause, so none is ever lost.

A worker claims a job under a lease, computes with no lock held, and commits. If it dies, the lease
runs out and the job is claimed again. Each claim counts an attempt, and only the latest attempt can
finish the job, so a job takes effect once however often it runs.
"""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.common.validation import to_json
from quoth.types.jobs import JobCounts

from ..db.sql import one_of

LEASE_SECONDS = 120
MAX_ATTEMPTS = 5
URGENT, BACKGROUND = 0, 1
INTERRUPTED = "Its worker stopped before finishing."


@dataclass(frozen=True, slots=True)
class Lease:
    job: int
    attempt: int
    kind: str
    model: str | None
    payload: dict[str, Any]
    subject: int | None = None


def enqueue(
    db: apsw.Connection,
    kind: str,
    payload: dict[str, Any],
    *,
    model: str | None = None,
    priority: int = URGENT,
) -> None:
    db.execute(
        """
        INSERT INTO jobs (kind, model, payload, priority, due_at, created_at)
        VALUES (?, ?, ?, ?, 0, ?)
        """,
        (kind, model, to_json(payload), priority, clock.now()),
    )


def next_due(db: apsw.Connection, kind: str, model: str | None) -> int | None:
    sql = """
        SELECT pk FROM jobs WHERE kind = ? AND model IS ? AND status != 'failed' AND due_at <= ?
        ORDER BY priority, pk LIMIT 1"""
    pk: int | None = db.execute(sql, (kind, model, clock.now())).get
    return pk


def claim(
    db: apsw.Connection, kind: str, model: str | None, worker: str, seconds: float | None = None
) -> Lease | None:
    length = round((seconds or LEASE_SECONDS) * clock.SECOND)
    while pk := next_due(db, kind, model):
        attempt, payload, subject = db.execute(
            """
            UPDATE jobs SET status = 'running', attempts = attempts + 1, worker = ?, due_at = ?
            WHERE pk = ? RETURNING attempts, payload, subject
            """,
            (worker, clock.now() + length, pk),
        ).get
        lease = Lease(pk, attempt, kind, model, json.loads(payload), subject)
        if attempt <= MAX_ATTEMPTS:
            return lease
        fail(db, lease, INTERRUPTED)
    return None


def renew(db: apsw.Connection, job: int, attempt: int) -> bool:
    """Keep a lease alive, so that a long job can have a short one. False if it has passed.

    One that has is never revived, as another worker may be claiming the job.
    """
    now = clock.now()
    db.execute(
        """UPDATE jobs SET due_at = ?
        WHERE pk = ? AND attempts = ? AND status = 'running' AND due_at > ?""",
        (now + LEASE_SECONDS * clock.SECOND, job, attempt, now),
    )
    return db.changes() == 1


def any_held(db: apsw.Connection, kinds: Collection[str]) -> bool:
    wanted = one_of("kind", kinds)
    sql = f"SELECT 1 FROM jobs WHERE {wanted.sql} AND status = 'running' AND due_at > ? LIMIT 1"
    return bool(db.execute(sql, (*wanted.values, clock.now())).get)


def claimed(db: apsw.Connection, kinds: Collection[str]) -> list[Lease]:
    wanted = one_of("kind", kinds)
    sql = f"SELECT pk, attempts, kind, model FROM jobs WHERE {wanted.sql} AND status = 'running'"
    rows: list[Any] = db.execute(sql, wanted.values).fetchall()
    return [Lease(job, attempt, kind, model, {}) for job, attempt, kind, model in rows]


def finish(db: apsw.Connection, lease: Lease) -> bool:
    """End the job. False means that the lease has passed, and the result must be dropped."""
    db.execute(
        "DELETE FROM jobs WHERE pk = ? AND attempts = ? AND status = 'running' AND due_at > ?",
        (lease.job, lease.attempt, clock.now()),
    )
    return db.changes() == 1


def fail(db: apsw.Connection, lease: Lease, error: str) -> None:
    """Try again after a growing pause, until the attempts run out."""
    status = "failed" if lease.attempt >= MAX_ATTEMPTS else "pending"
    db.execute(
        """UPDATE jobs SET status = ?, error = ?, due_at = ?
        WHERE pk = ? AND attempts = ? AND status = 'running'""",
        (status, error, clock.now() + 4**lease.attempt * clock.SECOND, lease.job, lease.attempt),
    )


def hand_back(db: apsw.Connection, lease: Lease, reason: str | None = None) -> None:
    """The job was not at fault, so it keeps its attempt.

    It comes back as a new one, which this lease cannot finish, and goes behind the others.
    """
    row = db.execute(
        """DELETE FROM jobs WHERE pk = ? AND attempts = ? AND status = 'running'
        RETURNING kind, model, subject, payload, attempts - 1, created_at""",
        (lease.job, lease.attempt),
    ).get
    if row:
        db.execute(
            """INSERT INTO jobs (kind, model, subject, payload, attempts, created_at, priority,
            error, due_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)""",
            (*row, BACKGROUND, reason),
        )


def is_held_by(db: apsw.Connection, worker: str) -> bool:
    sql = "SELECT 1 FROM jobs WHERE status = 'running' AND worker = ? LIMIT 1"
    return bool(db.execute(sql, (worker,)).get)


def release(db: apsw.Connection, worker: str) -> None:
    """End the leases of a worker that is known to have stopped.

    Only a first attempt is repeated at once. Such a job is first in line after each restart, so
    without a pause a burst of crashes would use up its attempts, whatever had caused them.
    """
    sql = """
        SELECT pk, attempts, kind, model FROM jobs
        WHERE status = 'running' AND worker = ? AND attempts > 1"""
    repeated: list[Any] = db.execute(sql, (worker,)).fetchall()
    for job, attempt, kind, model in repeated:
        fail(db, Lease(job, attempt, kind, model, {}), INTERRUPTED)
    db.execute("UPDATE jobs SET due_at = 0 WHERE status = 'running' AND worker = ?", (worker,))


def retry_failed(db: apsw.Connection) -> int:
    """Failed jobs start over as new ones, which no earlier lease can finish."""
    db.execute(
        """
        INSERT OR IGNORE INTO jobs (kind, model, subject, payload, priority, due_at, created_at)
        SELECT kind, model, subject, payload, priority, 0, created_at
        FROM jobs WHERE status = 'failed';
        DELETE FROM jobs WHERE status = 'failed'
        """
    )
    return db.changes()


def count(db: apsw.Connection, ignoring: Collection[str] = ()) -> JobCounts:
    ignored = one_of("kind", ignoring)
    sql = f"""
        SELECT count(*) FILTER (WHERE status != 'failed'), count(*) FILTER (WHERE status = 'failed')
        FROM jobs WHERE NOT {ignored.sql}"""
    return JobCounts(*db.execute(sql, ignored.values).get)
