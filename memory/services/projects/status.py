"""What a project holds, and how its background work is going."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from accounts.access import Caller
from quoth.engine.compiler.tasks import KINDS
from quoth.engine.embeddings.vectors import EMBED
from quoth.types.jobs import Job, JobPage, MemoryStatus
from quoth.types.records import Summary
from quoth.types.settings import CapturePolicy, Mode

from ..jobs import worker_status
from ..jobs.worker_status import Workforce
from . import health
from .files import memory_for
from .health import Problem

_LANES = {EMBED: "embed", **dict.fromkeys(KINDS, "compile")}


@dataclass(frozen=True, slots=True)
class ProjectStatus(MemoryStatus):
    project: str
    """Its slug."""
    user_id: str | None
    """The end user that the key is bound to."""
    permissions: list[str]
    mode: Mode
    capture: CapturePolicy
    health: Literal["ok", "degraded"]
    """While it is `degraded`, writes and recalls go on, and `problems` says what does not."""
    problems: list[Problem]


def status(caller: Caller) -> ProjectStatus:
    with memory_for(caller, "read") as memory:
        held, settings = memory.status(), memory.settings()
        problems = [*health.of_server(), *health.of_project(memory)]
    if held.embeddings.status == "unavailable":
        detail = held.embeddings.detail or "The embedding model cannot be loaded."
        problems.append(Problem("model_unavailable", detail, health.FIX_MODEL))
    return ProjectStatus(
        records=held.records,
        jobs=held.jobs,
        embeddings=held.embeddings,
        project=caller.project.slug,
        user_id=caller.user_id,
        permissions=sorted(caller.permissions),
        mode=settings.mode,
        capture=settings.capture,
        health="degraded" if problems else "ok",
        problems=problems,
    )


def summary(caller: Caller, days: int = 30) -> Summary:
    with memory_for(caller, "read") as memory:
        return memory.summary(days=days)


def jobs(caller: Caller, params: Mapping[str, Any]) -> JobPage:
    with memory_for(caller, "read") as memory:
        page, workers = memory.jobs(**params), worker_status.status()
    return replace(page, results=[_explained(job, workers) for job in page.results])


def retry_jobs(caller: Caller) -> int:
    with memory_for(caller, "write") as memory:
        return memory.retry_jobs()


def _explained(job: Job, workers: Workforce) -> Job:
    """The file cannot know that nobody is coming for a job."""
    if job.status != "pending" or job.kind not in _LANES:
        return job
    return replace(job, error=workers.why_waiting(_LANES[job.kind]) or job.error)
