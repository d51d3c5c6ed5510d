"""What a server watches from outside: the audit trail's end, pseudonyms, jobs and size."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from .. import clock, limits
from ..store import access, audit
from ..store.audit import AuditEntry
from ..store.sql import every, one_of, where
from ..validation import Input, Name
from .base import Verbs

JobState = Literal["pending", "running", "failed"]


class JobQuery(Input):
    """Which jobs to list, oldest first. Its values may be strings, as they are in a URL."""

    state: JobState | None = None
    kind: Name | None = None
    limit: Annotated[int, Field(ge=1, le=limits.RESULTS)] = 50
    cursor: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    """The `next` of the page before."""


@dataclass(frozen=True, slots=True)
class Job:
    id: int
    kind: str
    model: str | None
    state: JobState
    attempts: int
    error: str | None
    """Why it waits, or why its last attempt failed."""
    created_at: datetime
    retry_at: datetime | None


@dataclass(frozen=True, slots=True)
class JobPage:
    next: int | None
    results: list[Job]


class Following(Verbs):
    def audit_end(self) -> int:
        """The number of the latest audit entry."""
        access.require_unlimited(self.actor)
        with self._database.read() as db:
            return audit.latest(db)

    def audit_after(self, seq: int, most: int) -> list[AuditEntry]:
        """The entries that follow one, oldest first."""
        access.require_unlimited(self.actor)
        with self._database.read() as db:
            return audit.after(db, seq, most)

    def pseudonyms(self, user_ids: Collection[str]) -> dict[str, str]:
        """By user. It only reads, so a user who is unknown or erased is left out, and stays so."""
        return dict(self._users("user_id", user_ids))

    def users_behind(self, pseudonyms: Collection[str]) -> dict[str, str]:
        """By pseudonym. An erased user is left out."""
        return {pseudonym: user for user, pseudonym in self._users("pseudonym", pseudonyms)}

    def jobs(self, /, **options: Any) -> JobPage:
        """The jobs that have not finished. `JobQuery` lists the options."""
        access.require_unlimited(self.actor)
        query = JobQuery.parse(options)
        tests = {"state = ?": query.state, "kind = ?": query.kind, "pk > ?": query.cursor}
        wanted = every(where(sql, value) for sql, value in tests.items() if value is not None)
        sql = f"""SELECT pk, kind, model, state, attempts, error, created_at, due_at
            FROM jobs WHERE {wanted.sql} ORDER BY pk LIMIT ?"""
        with self._database.read() as db:
            found = [_job(row) for row in db.execute(sql, (*wanted.values, query.limit + 1))]
        shown = found[: query.limit]
        return JobPage(shown[-1].id if len(found) > query.limit else None, shown)

    def stored_bytes(self) -> int:
        """The pages in use. Erasure frees pages for reuse, though the file keeps its length."""
        sql = """SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
        with self._database.read() as db:
            return int(db.execute(sql).get)

    def _users(self, column: str, values: Collection[str]) -> list[Any]:
        access.require_unlimited(self.actor)
        wanted = one_of(column, values)
        sql = f"SELECT user_id, pseudonym FROM users WHERE user_id != '' AND {wanted.sql}"
        with self._database.read() as db:
            return db.execute(sql, wanted.values).fetchall()


def _job(row: Any) -> Job:
    pk, kind, model, state, attempts, error, created_at, due_at = row
    retry_at = clock.from_micros(due_at) if state == "pending" and due_at else None
    return Job(pk, kind, model, state, attempts, error, clock.from_micros(created_at), retry_at)
