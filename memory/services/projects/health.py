"""What holds up a project's background work, for its status, readiness, doctor and pages."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from quoth.engine.memory import Memory
from quoth.types.jobs import Finding

from ..jobs import worker_status
from ..replica import status as replica

Cause = Literal[
    "broker_down",
    "no_worker",
    "model_unavailable",
    "failed",
    "no_compiler",
    "cap",
    "cooldown",
    "retrying",
    "unpriced",
    "replica_behind",
]

FIX_MODEL = (
    "Let this machine download it, or set QUOTH_EMBEDDING_MODEL to a folder that holds it. "
    "Until then recall runs on keywords."
)
_FIX_FAILED = "See why on the Activity page or with GET /api/v1/jobs, and retry them."
_FIX_COMPILER = {
    "no_compiler": "Choose one in the project's settings.",
    "cap": "Raise the cap under Automation, or wait for the next month.",
    "cooldown": "Jobs go on by themselves once it answers, or when Test connection succeeds.",
    "retrying": "Jobs are being tried again. Test connection shows whether it answers now.",
    "unpriced": "Set a cap in tokens too, or have the operator give the compiler's prices.",
}


@dataclass(frozen=True, slots=True)
class Problem:
    cause: Cause
    detail: str
    fix: str
    until: datetime | None = None
    """When the jobs will be tried again."""

    @property
    def finding(self) -> Finding:
        """A warning, since writes and recalls go on."""
        check = "compiler" if self.cause in _FIX_COMPILER else "jobs"
        check = "replica" if self.cause == "replica_behind" else check
        return Finding(check, "warning", self.detail, self.fix)


def of_server() -> list[Problem]:
    """The replica's fault is not given, as it may name the store or another project."""
    found = _of_workers()
    if (copied := replica.status()) and copied.is_late:
        detail = (
            "The replica is not being kept up. Writes are stored here, and erasures wait for it."
        )
        found.append(
            Problem("replica_behind", detail, "See the Nodes page, or run `quoth doctor`.")
        )
    return found


def _of_workers() -> list[Problem]:
    found = worker_status.status()
    if found.status == "embedded" or found.status == "ok" or found.status == "unknown":
        return []
    return [Problem(found.status, found.detail or "", found.fix or "")]


def of_project(memory: Memory) -> list[Problem]:
    """A key that sees only part of the project is not told of its compiler, or what that costs."""
    troubles = [] if memory.actor.is_limited else memory.compiler_troubles()
    found = [
        Problem(one.cause, one.detail, _FIX_COMPILER.get(one.cause, _FIX_FAILED), one.until)
        for one in troubles
    ]
    if all(one.cause != "failed" for one in found) and (failed := memory.job_counts().failed):
        found.append(Problem("failed", f"Failed jobs: {failed:,}.", _FIX_FAILED))
    return found
