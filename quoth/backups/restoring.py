"""Restore a backup. What has been erased, deleted or revoked since then stays that way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError
from filelock import FileLock

from accounts import audit
from accounts.models import Project
from memory.engine import Busy, DiskFull, InvalidInput, NewerFile, StorageError
from memory.services import backups, doctor, files

from .. import environment, startup
from . import archive, control_plane, saving, swap, withdrawals
from .withdrawals import Withdrawals


@dataclass(slots=True)
class Restored:
    made_at: datetime
    projects: list[str] = field(default_factory=list)
    erased_again: int = 0
    deleted_again: list[str] = field(default_factory=list)
    keys_ended_again: int = 0
    warnings: list[str] = field(default_factory=list)


def restore(path: Path, *, skip_damaged: bool = False, confirm: Callable[[], object]) -> Restored:
    """`confirm` is called if there is data to replace, and may raise to stop the restore."""
    folder: Path = settings.QUOTH_DATA_DIR
    _require_replaceable(folder)
    # A server that starts now waits for this lock.
    with saving.alone(), FileLock(folder / "migrate.lock"):
        startup.finish_restore()
        try:
            (staged := folder / swap.PARTIAL / swap.PROJECTS).mkdir(parents=True)
            manifest = archive.unpack(path, staged.parent)
            if control_plane.exists() or files.stored_projects():
                confirm()
            restoration = _Restoration(folder, Restored(manifest.created_at), skip_damaged)
            restoration.run(manifest)
            _require_replaceable(folder)
            swap.commit(folder)
        finally:
            startup.finish_restore()
    return restoration.result


@dataclass(frozen=True, slots=True)
class _Restoration:
    folder: Path
    result: Restored
    skip_damaged: bool

    def run(self, manifest: archive.Manifest) -> None:
        result, staged = self.result, self.folder / swap.PARTIAL
        later = Withdrawals()
        if control_plane.exists():
            with self._reading("The control plane", "revoked keys and deleted projects"):
                startup.migrate()
                later = withdrawals.read()
        later.projects.update(manifest.deleted_meanwhile)
        with control_plane.restored_in(staged):
            result.deleted_again, result.keys_ended_again = withdrawals.repeat(later)
            for project in Project.objects.all():
                self._repeat_erasures(project)
                audit.log("operator", backups.RESTORED, project, made_at=result.made_at.isoformat())
                result.projects.append(project.slug)
            kept = {files.path_of(project.id) for project in Project.objects.all()}
            for stray in set(files.folder().iterdir()) - kept:
                stray.unlink()
        result.warnings += [f"The backup has no records of {slug}." for slug in manifest.left_out]
        if environment.text("QUOTH_SECRET_KEY") not in ("", (staged / swap.SECRET).read_text()):
            result.warnings.append(
                "QUOTH_SECRET_KEY is not the backup's. Unset it to use that one."
            )

    def _repeat_erasures(self, project: Project) -> None:
        """Opening the restored file also migrates it, or refuses one from a later version."""
        current = self.folder / archive.member_of(project.id)
        with backups.for_upkeep(files.path_of(project.id), create=True) as memory:
            if current.exists():
                with (
                    self._reading(f"The project {project.slug}", "erased records"),
                    backups.for_upkeep(current) as later,
                ):
                    self.result.erased_again += memory.repeat_erasures(later)

    @contextmanager
    def _reading(self, what: str, at_stake: str) -> Iterator[None]:
        try:
            yield
        except (DiskFull, NewerFile):
            raise
        except (DatabaseError, StorageError) as error:
            problem = f"{what} in {self.folder} cannot be read, so {at_stake} may come back"
            if not self.skip_damaged:
                advice = "Nothing was replaced. --skip-damaged restores all the same."
                raise StorageError(f"{problem}: {str(error).rstrip('.')}. {advice}") from None
            self.result.warnings.append(f"{problem}. Check for any since the backup was made.")


def _require_replaceable(folder: Path) -> None:
    if doctor.server_is_running():
        raise Busy(f"A server is running on {folder}. Stop it, then restore.")
    if (projects := folder / swap.PROJECTS).is_symlink() or projects.is_mount():
        raise InvalidInput(f"{projects} must be an ordinary folder, not a link or a mount.")
