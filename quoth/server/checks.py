"""What `quoth doctor` looks at. To add a check, write a function and list it in `CHECKS`."""

import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone

from accounts.models import Project
from memory.services import audit
from memory.services.jobs import worker_status
from memory.services.projects import backups, doctor, files
from quoth.engine.backups.integrity import RESTORE
from quoth.types.jobs import Finding

from . import node_checks
from .backups import control_plane, swap

BACKUP_DAYS = 7
REACH = "Check that PostgreSQL is running, and that QUOTH_DATABASE_URL names it."


def run(*, full: bool) -> Iterator[Finding]:
    """No failure stops the checks after it."""
    for name, check in CHECKS.items():
        try:
            yield check()
        except DatabaseError as error:
            cause = " ".join(str(error).split())
            fix = REACH if connection.vendor == "postgresql" else RESTORE
            yield Finding(name, "failed", f"The control plane cannot be read: {cause}.", fix)
        except OSError as error:
            fix = "Run this as the user who owns the data folder."
            yield Finding(name, "failed", f"{error.filename}: {error.strerror}.", fix)
    slugs: dict[UUID, str] = {}
    with suppress(DatabaseError):
        slugs = _slugs()
        yield from node_checks.run()
    here = set(files.stored_projects()) - _elsewhere()
    names = {slugs.get(project, str(project)): project for project in here}
    for name in sorted(names):
        for finding in doctor.examine(names[name], full=full):
            yield replace(finding, project=name)


def _control_plane() -> Finding:
    if fault := control_plane.damage():
        return Finding("control plane", "failed", f"It is damaged: {fault}.", RESTORE)
    return Finding("control plane")


def _project_files() -> Finding:
    slugs, stored = _slugs(), set(files.stored_projects())
    for project in slugs.keys() - stored - _elsewhere():  # One that was never used has no file.
        if ((last := backups.last_of(project)) and last.records) or files.is_lost(project):
            fix = "Run `quoth recover`." if settings.QUOTH_REPLICA_URL else RESTORE
            return Finding("project files", "failed", f"{slugs[project]} has lost its file.", fix)
    if strays := [files.path_of(project) for project in stored - slugs.keys()]:
        fix = f"If their projects were deleted: rm -r {' '.join(f'{_quoted(s)}*' for s in strays)}"
        return Finding("project files", "failed", f"Files of no project: {len(strays)}.", fix)
    return Finding("project files")


def _file_modes() -> Finding:
    folder: Path = settings.QUOTH_DATA_DIR
    if exposed := [path for path in (folder, *folder.rglob("*")) if _is_exposed(path)]:
        detail = f"Open to other users: {', '.join(path.name for path in exposed[:5])}."
        return Finding("file modes", "failed", detail, f"chmod -R go-rwx {_quoted(folder)}")
    return Finding("file modes")


def _restore() -> Finding:
    if swap.is_under_way(settings.QUOTH_DATA_DIR):
        detail = "A restore is running, or was interrupted."
        return Finding("restore", "failed", detail, "If it has stopped, run `quoth restore` again.")
    return Finding("restore")


def _backups() -> Finding:
    since = timezone.now() - timedelta(days=BACKUP_DAYS)
    overdue = [
        project.slug
        for project in Project.objects.filter(is_sample=False, created_at__lt=since)
        if not (last := backups.last_of(project.id)) or last.at < since
    ]
    if overdue:
        detail = f"No backup in {BACKUP_DAYS} days: {', '.join(overdue)}."
        return Finding("backups", "warning", detail, "Run `quoth backup`, and schedule it.")
    return Finding("backups")


def _slugs() -> dict[UUID, str]:
    return dict(Project.objects.values_list("id", "slug"))


def _elsewhere() -> set[UUID]:
    """The projects of other nodes. Each node checks its own files."""
    with suppress(DatabaseError):
        return set(
            Project.objects.exclude(node=settings.QUOTH_NODE_ID).values_list("id", flat=True)
        )
    return set()


def _is_exposed(path: Path) -> bool:
    if os.name == "nt":  # Its modes say nothing of who can read a file.
        return False
    with suppress(FileNotFoundError):  # A running server's files come and go.
        return path.suffix != ".lock" and bool(path.stat().st_mode & 0o077)
    return False


def _quoted(path: Path) -> str:
    return shlex.quote(str(path))


CHECKS: dict[str, Callable[[], Finding]] = {
    "control plane": _control_plane,
    "accounts audit": lambda: doctor.chain("accounts audit", audit.verify_accounts().broken_at),
    "project files": _project_files,
    "file modes": _file_modes,
    "disk": doctor.disk,
    "worker": doctor.worker,
    "celery": worker_status.check,
    "model": doctor.model,
    "restore": _restore,
    "backups": _backups,
}
