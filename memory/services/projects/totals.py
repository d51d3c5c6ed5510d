"""Totals over all of a server's projects, for its operator's metrics."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from django.conf import settings

from ..jobs.scheduler import last_write
from . import files


@dataclass(slots=True)
class Census:
    free_bytes: int
    projects: int = 0
    unreadable: int = 0
    bytes: int = 0
    pending_jobs: int = 0
    failed_jobs: int = 0


def take() -> Census:
    census = Census(shutil.disk_usage(settings.QUOTH_DATA_DIR).free)
    for project in files.stored_projects():
        census.projects += 1
        for part in files.parts_of(project):
            with suppress(FileNotFoundError):
                census.bytes += part.stat().st_size
        try:
            pending, failed = _jobs(project, last_write(project))
        except Exception:  # The worker logs why.
            census.unreadable += 1
        else:
            census.pending_jobs += pending
            census.failed_jobs += failed
    return census


@lru_cache(maxsize=20_000)
def _jobs(project: UUID, mark: tuple[int, int]) -> tuple[int, int]:
    """Kept by the mark, so that only the files that have changed are opened."""
    if not files.path_of(project).exists():  # Opening a deleted project would recreate it.
        return 0, 0
    with files.OPEN.use(project) as memory:
        counts = memory.job_counts()
    return counts.pending, counts.failed
