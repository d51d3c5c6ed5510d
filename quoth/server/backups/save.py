"""Make a backup while the server runs. The file appears whole and verified, or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from filelock import FileLock, Timeout

from accounts import audit
from accounts.models import Project
from memory.services.nodes import peers, placement
from memory.services.nodes.fence import NodeDown
from memory.services.projects import backups, files
from quoth.engine.db.flush import flush
from quoth.types.errors import Busy, DiskFull, InvalidInput, NotFound, StorageError

from . import archive, control_plane, swap, withdrawals
from .archive import Manifest, SavedProject

DRAFT = ".quoth-backup-partial-"
MOVES_FOLLOWED = 3


def back_up(path: Path, *, skip_damaged: bool = False) -> Manifest:
    if path.exists():
        raise InvalidInput(f"{path} exists already. Name a new file, or a folder.")
    with alone(), _draft_folder(path.parent) as draft:
        with ZipFile(packed := draft / "backup.zip", "w", ZIP_DEFLATED, compresslevel=1) as backup:
            _fill(backup, draft / "copy", skip_damaged)
        manifest = archive.verify(packed)
        flush(packed)
        packed.rename(path)
        flush(path.parent)
    return manifest


@transaction.atomic
def note(manifest: Manifest) -> None:
    """In each project's trail, where its admins and `quoth doctor` look for it."""
    records = {saved.id: saved.records for saved in manifest.projects}
    for project in Project.objects.all():
        if project.id in records:
            audit.log("operator", backups.CREATED, project, records=records[project.id])


@contextmanager
def alone() -> Iterator[None]:
    """One backup or restore of a data folder at a time."""
    try:
        held = FileLock(settings.QUOTH_DATA_DIR / "backup.lock", timeout=0).acquire()
    except Timeout:
        raise Busy("Another backup or restore of this data folder is running.") from None
    with held:
        yield


def _fill(backup: ZipFile, copy: Path, skip_damaged: bool) -> None:
    """The control plane goes first, so every project that it names is then copied."""
    manifest = Manifest(created_at=timezone.now())
    deleted_before = withdrawals.deleted_projects()
    control_plane.back_up(copy)
    archive.add(backup, manifest, control_plane.NAME, copy)
    copy.write_text(settings.SECRET_KEY)
    archive.add(backup, manifest, swap.SECRET, copy)
    for project, slug in list(Project.objects.values_list("id", "slug")):
        copy = copy.with_name(str(project))  # Clear of any failed copy's log.
        try:
            records = _copy(project, copy)
        except NotFound:
            continue
        except DiskFull:
            raise DiskFull("No backup was made: its disk is full, or failing.") from None
        except StorageError as error:
            if not skip_damaged:
                start = "Start that node, or " if isinstance(error, NodeDown) else ""
                advice = f"No backup was made. {start}--skip-damaged backs up the rest."
                raise StorageError(f"The project {slug}: {error} {advice}") from None
            manifest.left_out.append(slug)
            continue
        if copy.exists():
            archive.add(backup, manifest, archive.member_of(project), copy)
        manifest.projects.append(SavedProject(id=project, slug=slug, records=records))
    manifest.deleted_meanwhile = sorted(withdrawals.deleted_projects() - deleted_before)
    archive.seal(backup, manifest)


def _copy(project: UUID, path: Path) -> int:
    """From whichever node has it. One that has moved meanwhile is followed."""
    for _ in range(MOVES_FOLLOWED):
        with suppress(Busy):
            return _copy_from_owner(project, path)
    return _copy_from_owner(project, path)


def _copy_from_owner(project: UUID, path: Path) -> int:
    if owner := placement.elsewhere(id=project):
        return peers.fetch(owner, project, path)
    if files.path_of(project).exists():
        with backups.for_upkeep(files.path_of(project)) as memory:
            return memory.back_up(path)
    placement.require_here(project)
    files.refuse_if_lost(project)
    return 0  # A project has no file until it is first used.


@contextmanager
def _draft_folder(beside: Path) -> Iterator[Path]:
    """It is locked while in use, so any that is not locked was left by a backup that was killed."""
    for lock in beside.glob(f"{DRAFT}*/lock"):
        with suppress(Timeout, OSError), FileLock(lock, timeout=0):
            shutil.rmtree(lock.parent, ignore_errors=True)
        with suppress(OSError):  # Windows kept it until the lock was let go.
            lock.parent.rmdir()
    with (
        tempfile.TemporaryDirectory(prefix=DRAFT, dir=beside) as name,
        FileLock(Path(name, "lock")),
    ):
        yield Path(name)
