"""The room that runs take in the file. It has a cap of its own, and is no part of what is stored.

It is measured in pages, around each change to the runs. A sum of lengths would be out by half.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import apsw

MOST_BYTES = 256 * 10**6
LEAST_BYTES = 10**6
EVICTED_PER_STEP = 10

_IN_USE = """SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""


@contextmanager
def measured(db: apsw.Connection, name: Literal["runs", "askers"] = "runs") -> Iterator[None]:
    """For a block that changes nothing else."""
    before = _in_use(db)
    yield
    if grown := _in_use(db) - before:
        db.execute("UPDATE run_space SET bytes = max(bytes + ?, 0) WHERE name = ?", (grown, name))


def all_but_runs(db: apsw.Connection) -> int:
    return max(int(db.execute(f"SELECT ({_IN_USE}) - sum(bytes) FROM run_space").get), 0)


def is_over(db: apsw.Connection, quota: int | None) -> bool:
    """A project with a small storage quota gets as much again for its runs."""
    most = MOST_BYTES if quota is None else min(max(quota, LEAST_BYTES), MOST_BYTES)
    return bool(db.execute("SELECT bytes > ? FROM run_space WHERE name = 'runs'", (most,)).get)


def evict_some(db: apsw.Connection) -> None:
    """The oldest go first, and those with feedback last."""
    with measured(db):
        for which in ("rating IS NULL AND note IS NULL", "1"):
            oldest = f"SELECT pk FROM runs WHERE {which} ORDER BY pk LIMIT {EVICTED_PER_STEP}"
            db.execute(f"DELETE FROM runs WHERE pk IN ({oldest})")
            if db.changes():
                return
        db.execute("INSERT INTO returned (returned) VALUES ('delete-all')")
    db.execute("UPDATE run_space SET bytes = 0 WHERE name = 'runs'")


def _in_use(db: apsw.Connection) -> int:
    db.execute("SAVEPOINT measuring; RELEASE measuring")  # FTS5 then writes out what it holds.
    return int(db.execute(_IN_USE).get)
