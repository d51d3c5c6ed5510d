"""Leases that a worker keeps alive, so that a long job can have a short one."""

from collections.abc import Collection

import apsw

from .. import clock
from . import jobs
from .sql import one_of


def renew(db: apsw.Connection, job: int, attempt: int) -> bool:
    """False if it has passed. One that has is never revived, as another worker may be claiming."""
    now = clock.now()
    db.execute(
        """UPDATE jobs SET due_at = ?
        WHERE pk = ? AND attempts = ? AND status = 'running' AND due_at > ?""",
        (now + jobs.LEASE_SECONDS * clock.SECOND, job, attempt, now),
    )
    return db.changes() == 1


def any_held(db: apsw.Connection, kinds: Collection[str]) -> bool:
    wanted = one_of("kind", kinds)
    sql = f"SELECT 1 FROM jobs WHERE {wanted.sql} AND status = 'running' AND due_at > ? LIMIT 1"
    return bool(db.execute(sql, (*wanted.values, clock.now())).get)
