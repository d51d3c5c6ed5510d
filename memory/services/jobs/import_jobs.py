"""Give every unfinished import turns in the import process, and hold each to its quota."""

import shutil
import time
from collections import Counter
from uuid import UUID

from django.db import close_old_connections

from accounts.access import Caller
from accounts.models import Project
from memory.importers.job import TURN_SECONDS, QuotaShare
from memory.importers.process import ImportProcess, Lost
from quoth.engine.imports import uploads
from quoth.engine.served import ServedMemory
from quoth.types.imports import Import

from ..nodes import placement
from ..nodes.fence import Elsewhere
from ..projects import files
from ..usage import meter, quotas
from ..usage.rate_limits import LimitReached
from . import idleness

IDLE_SECONDS = 60
SWEEP_SECONDS = 3600
TROUBLE_SECONDS = 30
LOSSES = 3
GO_ON = "Import the file again to go on."


class Importer:
    """Projects take turns, so a long import delays another project's by about a second."""

    def __init__(self) -> None:
        self._process: ImportProcess | None = None
        self._worked_at = self._swept_at = -float(SWEEP_SECONDS)
        self._resting: dict[UUID, float] = {}
        self._losses: Counter[str] = Counter()
        self._turns = 0

    def __call__(self) -> bool:
        """True after a whole turn of work, as more is then likely to be waiting."""
        self._turns, began = self._turns + 1, time.monotonic()
        for project in self._with_uploads():
            if self._resting.get(project, 0) < time.monotonic():
                self._tend(project)
        if self._process and time.monotonic() - self._worked_at > IDLE_SECONDS:
            self._stop_process()
        return time.monotonic() - began > TURN_SECONDS

    def _with_uploads(self) -> list[UUID]:
        """Now and then all projects, as a restored one has imports but no uploads."""
        if time.monotonic() - self._swept_at > SWEEP_SECONDS:
            self._swept_at = time.monotonic()
            return list({*files.stored_projects(), *_holding_uploads()})
        return _holding_uploads()

    def _tend(self, project: UUID) -> None:
        if not files.path_of(project).exists():
            shutil.rmtree(uploads.folder_of(files.path_of(project)), ignore_errors=True)
            return
        try:
            with files.OPEN.use(project) as memory:
                if active := [one for one in memory.tend_imports() if one.status != "ready"]:
                    self._advance(project, memory, active[self._turns % len(active)])
        except Elsewhere:  # It is arriving, or has just left.
            return
        except Exception as error:
            files.log_fault("Imports", project, error)
            self._resting[project] = time.monotonic() + TROUBLE_SECONDS

    def _advance(self, project: UUID, memory: ServedMemory, found: Import) -> None:
        close_old_connections()
        idleness.interrupt()
        self._process = self._process or ImportProcess()
        try:
            paths = files.path_of(project), memory.upload_of(found.id)
            fence = placement.fence_for(project, paths[0])
            spent = self._process.take_turn(*paths, _allowance(project, found), fence)
            _count(project, found, spent.written)
            if spent.is_spent:
                quotas.require_room(project, "records", 1)
        except LimitReached as limit:
            memory.end_import(found.id, f"{limit.message} {GO_ON}")
        except Lost:
            self._stop_process()
            self._losses[found.id] += 1
            if self._losses[found.id] >= LOSSES:
                memory.end_import(found.id, "Reading the file took too much memory or time.")
        self._worked_at = time.monotonic()

    def _stop_process(self) -> None:
        if self._process:
            self._process.close()
        self._process = None


def _holding_uploads() -> list[UUID]:
    pattern = uploads.folder_of(files.folder() / "*.db").name
    return list({UUID(path.parent.name[:36]) for path in files.folder().glob(f"{pattern}/*")})


def _allowance(project: UUID, found: Import) -> QuotaShare:
    if found.status == "running":
        quotas.require_room(project, "records", 0)
    records = quotas.allowances(project)[1]
    return QuotaShare(None if records.limit is None else records.limit - records.used)


def _count(project_id: UUID, found: Import, written: Counter[str]) -> None:
    """Against the key that started it, as if that had written them."""
    if written and (project := Project.objects.filter(id=project_id).first()):
        key = project.keys.filter(prefix=found.actor.removeprefix("key ")).first()
        caller = Caller(project, found.actor, "rest", frozenset(), key=key)
        meter.count_records(caller, written.elements())
