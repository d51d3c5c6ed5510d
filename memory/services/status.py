"""What a project holds, and how its background work is going."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from accounts.access import Caller

from ..engine import MemoryStatus
from ..engine.results import Summary
from ..engine.verbs.following import JobPage
from .files import memory_for


@dataclass(frozen=True, slots=True)
class ProjectStatus(MemoryStatus):
    project: str
    """Its slug."""
    user_id: str | None
    """The end user that the key is bound to."""
    permissions: list[str]
    mode: Literal["private", "intelligence"]
    capture: Literal["manual", "preferences", "sessions"]


def status(caller: Caller) -> ProjectStatus:
    with memory_for(caller, "read") as memory:
        held, settings = memory.status(), memory.settings()
    return ProjectStatus(
        records=held.records,
        jobs=held.jobs,
        embeddings=held.embeddings,
        project=caller.project.slug,
        user_id=caller.user_id,
        permissions=sorted(caller.permissions),
        mode=settings.mode,
        capture=settings.capture,
    )


def summary(caller: Caller, days: int = 30) -> Summary:
    with memory_for(caller, "read") as memory:
        return memory.summary(days=days)


def jobs(caller: Caller, params: Mapping[str, Any]) -> JobPage:
    with memory_for(caller, "read") as memory:
        return memory.jobs(**params)


def retry_jobs(caller: Caller) -> int:
    with memory_for(caller, "write") as memory:
        return memory.retry_jobs()
