"""Run background work, and report on it."""

from ..inputs import Listing, Shift
from ..results import JobCounts, MemoryStatus
from ..store import access, jobs, reading, scrubbing, vectors
from ..store.sql import Where
from .base import Verbs


class Working(Verbs):
    def status(self) -> MemoryStatus:
        counts, whole = self.job_counts(), reading.sees_everything(self.actor)
        visible = Where() if whole else reading.listed(self.actor, Listing())
        with self._database.read() as db:
            records = reading.count_listed(db, self.actor, Listing())
            return MemoryStatus(records, counts, self.embedding.status(db, visible))

    def job_counts(self) -> JobCounts:
        """An erasure that is still being scrubbed counts as a pending job."""
        with self._database.read() as db:
            counts = jobs.count(db, ignoring=[] if self.embedding.enabled else [vectors.EMBED])
            return JobCounts(counts.pending + len(scrubbing.pending(db)), counts.failed)

    def run_jobs(self, *, worker: str = "library", most: int | None = None) -> int:
        """Run the jobs that are due, and say how many there were."""
        Shift.parse({"worker": worker, "most": most})
        done = 0
        while done != most and (scrubbing.step(self._database) | self.embedding.run_next(worker)):
            done += 1
        return done

    def release_jobs(self, worker: str) -> None:
        """Free the jobs of a worker that has stopped, without waiting for its leases to run out."""
        Shift.parse({"worker": worker})
        with self._database.write() as db:
            jobs.release(db, worker)

    def retry_jobs(self) -> int:
        access.require_unlimited(self.actor)
        return self._write(jobs.retry_failed)
