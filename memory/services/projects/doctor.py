"""Checks on the server and on one project. Whatever is not ok names its fix."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.conf import settings
from filelock import FileLock, Timeout

from accounts.access import Caller
from quoth.engine.backups.integrity import RESTORE
from quoth.engine.embeddings.embedding_jobs import EMBEDDERS, OFF, default_model
from quoth.engine.memory import Memory
from quoth.types.errors import NewerFile, QuothError
from quoth.types.jobs import Finding

from ..nodes.fence import Elsewhere, NodeDown
from . import backups, files, health

MB = 1024**2
LEAST_FREE, AMPLE_FREE = 100 * MB, 1024 * MB
MODEL_SECONDS = 120
REVIVE = "Start that node. If its disk is lost, run `quoth recover`."


@dataclass(frozen=True, slots=True)
class Readiness:
    status: Literal["ready", "degraded", "unready"]
    """`degraded` still serves: see the checks with a warning."""
    checks: list[Finding]


def readiness(caller: Caller) -> Readiness:
    """Cheap enough to poll, and open to any key. It says nothing of other projects."""
    found = [*_project_answers(caller), worker("failed"), disk()]
    found += [problem.finding for problem in health.of_server()]
    statuses = {finding.status for finding in found}
    if "failed" in statuses:
        return Readiness("unready", found)
    return Readiness("degraded" if "warning" in statuses else "ready", found)


def examine(project: UUID, *, full: bool) -> Iterator[Finding]:
    """For the operator. A file that cannot be read is a finding like any other."""
    try:
        with backups.for_upkeep(files.path_of(project)) as memory:
            yield from memory.check(full=full)
            yield chain("audit", memory.verify_audit().broken_at)
            # The file's own checks have counted its failed jobs.
            yield from (one.finding for one in health.of_project(memory) if one.cause != "failed")
            if _model_of(memory) != default_model():
                yield model(_model_of(memory))
    except QuothError as error:
        yield _unreadable(error)


def chain(check: str, broken_at: int | None) -> Finding:
    if broken_at is None:
        return Finding(check)
    fix = "Find out who wrote to the file, and restore a backup from before that."
    return Finding(check, "failed", f"Entry {broken_at} was altered or removed.", fix)


def model(name: str | None = None, *, wait: bool = True) -> Finding:
    """Without `wait` it is only a warning, as a server goes on trying to load it."""
    if (name := name or default_model()) == OFF:
        return Finding("model", detail="Embeddings are turned off.")
    slot = EMBEDDERS[name]
    if slot.get_within(MODEL_SECONDS if wait else 0):
        return Finding("model", detail=name)
    if slot.error:
        return Finding("model", "failed" if wait else "warning", slot.error, health.FIX_MODEL)
    return Finding("model", "warning", f"{name} is still loading.", "Wait. It downloads once.")


def worker(absence: Literal["warning", "failed"] = "warning") -> Finding:
    if server_is_running():
        return Finding("worker")
    detail = "No worker is running, so embedding, retention and unfinished erasures wait."
    return Finding("worker", absence, detail, "Start `quoth serve`.")


def server_is_running() -> bool:
    try:
        with FileLock(settings.QUOTH_DATA_DIR / "worker.lock", timeout=0):
            return False
    except Timeout:
        return True


def disk(free: int | None = None) -> Finding:
    """This server's, unless it is told how many bytes another has free."""
    free = shutil.disk_usage(settings.QUOTH_DATA_DIR).free if free is None else free
    if free >= AMPLE_FREE:
        return Finding("disk")
    status: Literal["warning", "failed"] = "failed" if free < LEAST_FREE else "warning"
    fix = "Free some space, or move the data folder to a larger disk. Erasing needs room too."
    return Finding("disk", status, f"The data folder's disk has {free // MB} MB free.", fix)


def _project_answers(caller: Caller) -> list[Finding]:
    try:
        with files.OPEN.use(caller.project.id) as memory:
            as_caller = memory.acting_as(files.actor_of(caller))
            problems = [problem.finding for problem in health.of_project(as_caller)]
            return [Finding("project"), model(_model_of(memory), wait=False), *problems]
    except QuothError as error:
        return [_unreadable(error)]


def _model_of(memory: Memory) -> str:
    chosen = memory.settings().embedding_model
    return default_model() if chosen == "default" or default_model() == OFF else chosen


def _unreadable(error: QuothError) -> Finding:
    fix = "Upgrade Quoth." if isinstance(error, NewerFile) else RESTORE
    fix = REVIVE if isinstance(error, Elsewhere | NodeDown) else fix
    return Finding("project", "failed", str(error), fix)
