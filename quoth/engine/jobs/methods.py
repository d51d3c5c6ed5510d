"""Run background work, and report on it."""

import copy
from collections.abc import Callable
from typing import Any, TypeVar, Unpack

import apsw

from quoth.types import keywords
from quoth.types.common import clock
from quoth.types.common.paging import cut
from quoth.types.errors import InvalidInput
from quoth.types.jobs import (
    Job,
    JobCounts,
    JobPage,
    JobQuery,
    LanguageSample,
    MemoryStatus,
    Shift,
    Work,
)
from quoth.types.records import Listing

from ..automations import switches
from ..base import Methods
from ..compiler.compile_jobs import CompileJobs
from ..compiler.tasks import AUTOMATION
from ..db import access
from ..db.sql import Where, if_given
from ..embeddings import language_sample, vectors
from ..erasure import scrub
from ..facts import backfill
from ..records import reads
from . import store as jobs

T = TypeVar("T")


SCRUBBING, COMPILING, BACKFILL = Work("scrub"), Work("compile"), Work("statements")


class JobMethods(Methods):
    def status(self) -> MemoryStatus:
        counts, whole = self.job_counts(), not self.actor.is_limited
        visible = Where() if whole else reads.listed(self.actor, Listing())
        with self._database.read() as db:
            records = reads.count_listed(db, self.actor, Listing())
            return MemoryStatus(records, counts, self._embedding.status(db, visible))

    def language_sample(self) -> LanguageSample:
        """How much of the text is not English, to tell whether a multilingual model would help."""
        access.require_unlimited(self.actor)
        with self._database.read() as db:
            return language_sample.take(db)

    def jobs(self, /, **options: Unpack[keywords.JobQuery]) -> JobPage:
        """The jobs that have not finished."""
        access.require_unlimited(self.actor)
        query = JobQuery.parse(options)
        tests = {"status = ?": query.status, "kind = ?": query.kind, "pk > ?": query.cursor}
        wanted = if_given(tests)
        sql = f"""SELECT pk, kind, model, status, attempts, error, created_at, due_at
            FROM jobs WHERE {wanted.sql} ORDER BY pk LIMIT ?"""
        with self._database.read() as db:
            found = [_job(db, row) for row in db.execute(sql, (*wanted.values, query.limit + 1))]
        shown, following = cut(found, query.limit, lambda job: job.id)
        return JobPage(following, shown)

    def job_counts(self) -> JobCounts:
        """An erasure that is still being scrubbed counts as a pending job."""
        with self._database.read() as db:
            counts = jobs.count(db, ignoring=[] if self._embedding.enabled else [vectors.EMBED])
            return JobCounts(counts.pending + len(scrub.pending(db)), counts.failed)

    def run_jobs(self, *, worker: str = "library", most: int | None = None) -> int:
        """Run the jobs that are due, and say how many there were."""
        Shift.parse({"worker": worker, "most": most})
        done = 0
        while done != most:
            before = done
            for work in self.due_work():
                done += done != most and self.run_job(work, worker=worker)
            if done == before:
                break
        return done

    def due_work(self) -> list[Work]:
        with self._database.read() as db:
            due = [SCRUBBING] if scrub.pending(db) else []
        due += [BACKFILL] if backfill.is_due(self._database) else []
        due += [Work("embed", model) for model in self._embedding.due_models()]
        return [*due, COMPILING] if CompileJobs(self._database).has_due() else due

    def run_job(self, work: Work, *, worker: str = "library") -> bool:
        """Run one job of a kind that `due_work` gave. False if none could be run."""
        Shift.parse({"worker": worker})
        if not isinstance(work, Work):
            raise InvalidInput("must be one that due_work gave", field="work")
        if work == SCRUBBING:
            return scrub.step(self._database)
        if work == BACKFILL:
            return backfill.step(self._database, worker)
        if work == COMPILING:
            return CompileJobs(self._database).run_next(worker)
        return work.model is not None and self._embedding.run(work.model, worker)

    def release_jobs(self, worker: str) -> None:
        """Free the jobs of a worker that has stopped, without waiting for its leases to run out."""
        Shift.parse({"worker": worker})
        with self._database.read() as db:  # Most have none, and their write lock may be in use.
            if not jobs.is_held_by(db, worker):
                return
        with self._database.write() as db:
            jobs.release(db, worker)

    def retry_jobs(self) -> int:
        access.require_unlimited(self.actor)
        return self._write(jobs.retry_failed)

    def _catch_up(self) -> None:
        """Older messages get one step at a time, so that no call waits for them all."""
        backfill.step(self._database, "library")
        while self._embedding.run_next("library"):
            pass

    def _write(self, change: Callable[[apsw.Connection], T]) -> T:
        """With no worker, a write does the jobs that are its own, and never calls a provider."""
        if self._has_worker:
            return super()._write(change)
        began: set[str] = set()

        def noting_erasures(db: apsw.Connection) -> T:
            earlier = scrub.pending(db)
            result = change(db)
            began.update(set(scrub.pending(db)).difference(earlier))
            return result

        def follow_up() -> None:
            # Another's erasure gets one step a write, so that it ends even if its process has.
            while scrub.step(self._database) and began:
                pass
            self._catch_up()

        writer = copy.copy(self)  # Threads share `self`.
        writer._start_jobs = follow_up
        return super(JobMethods, writer)._write(noting_erasures)


def _job(db: apsw.Connection, row: Any) -> Job:
    pk, kind, model, status, attempts, error, created_at, due_at = row
    if status == "pending" and (name := AUTOMATION.get(kind)) and switches.paused(db, name):
        error, due_at = f"{name.capitalize()} is paused.", None
    retry_at = clock.from_micros(due_at) if status == "pending" and due_at else None
    return Job(pk, kind, model, status, attempts, error, clock.from_micros(created_at), retry_at)
