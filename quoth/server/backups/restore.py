"""Restore a backup. What has been erased, deleted or revoked since then stays that way."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError
from django.utils import timezone
from filelock import FileLock

from accounts import audit
from accounts.models import Project
from memory.services.nodes import peers
from memory.services.nodes.placement import Owner
from memory.services.projects import backups, doctor, files
from quoth import environment
from quoth.engine.memory import Memory
from quoth.types.errors import Busy, DiskFull, InvalidInput, NewerFile, StorageError

from .. import database, startup
from . import archive, control_plane, save, surroundings, swap, withdrawals
from .newer import Backup, NewerBackups
from .surroundings import Surroundings
from .withdrawals import Withdrawals


@dataclass(slots=True)
class Restored:
    made_at: datetime
    erasures_known_until: datetime
    """For every project. What was erased later is back."""
    erasures_missing: bool = True
    """False if the folder that was replaced knew of all erasures up to the restore."""
    newer_backups: list[Path] = field(default_factory=list)
    """Those whose erasures were applied."""
    projects: list[str] = field(default_factory=list)
    erased_again: int = 0
    deleted_again: list[str] = field(default_factory=list)
    keys_ended_again: int = 0
    warnings: list[str] = field(default_factory=list)


def restore(
    path: Path,
    *,
    erasures_from: Sequence[Path] = (),
    skip_damaged: bool = False,
    confirm: Callable[[], object],
) -> Restored:
    """Later erasures come from the data folder, and from newer backups beside this one or in
    `erasures_from`. `confirm` is called if there is data to replace, and may raise to stop."""
    folder: Path = settings.QUOTH_DATA_DIR
    _require_replaceable(folder)
    # A server that starts now waits for this lock.
    with save.alone(), FileLock(folder / "migrate.lock"), surroundings.other_nodes_held():
        startup.finish_restore()
        try:
            (staged := folder / swap.PARTIAL / swap.PROJECTS).mkdir(parents=True)
            manifest = archive.unpack(path, staged.parent)
            if control_plane.exists() or files.stored_projects():
                confirm()
            result = Restored(manifest.created_at, manifest.created_at)
            newer = NewerBackups(manifest, staged.parent, result.warnings)
            places = [path.parent, path.resolve().parent, *erasures_from]
            _Restoration(folder, result, newer, skip_damaged).run(manifest, newer.find(places))
            _require_replaceable(folder)
            swap.commit(folder)
        finally:
            startup.finish_restore()
    return result


@dataclass(frozen=True, slots=True)
class _Restoration:
    folder: Path
    result: Restored
    newer: NewerBackups
    skip_damaged: bool

    def run(self, manifest: archive.Manifest, found: list[Backup]) -> None:
        result, staged = self.result, self.folder / swap.PARTIAL
        later, today = Withdrawals(), Surroundings()
        if control_plane.exists():
            with self._reading("The control plane", "revoked keys and deleted projects"):
                startup.migrate()
                if not settings.QUOTH_NODE:
                    startup.require_no_nodes()
                later, today = withdrawals.read(since=result.made_at), surroundings.read()
        later.projects.update(manifest.deleted_meanwhile)
        for backup in found:
            later.add(backup.withdrawn)
        result.newer_backups = [backup.path for backup in found]
        with control_plane.restored_in(staged):
            result.deleted_again, result.keys_ended_again = withdrawals.repeat(later)
            surroundings.keep(today)
            gaps = [
                self._restore(project, today.elsewhere.get(project.id), later, found)
                for project in Project.objects.all()
            ]
            result.erasures_missing = any(gaps)
            result.erasures_known_until = min(filter(None, gaps), default=timezone.now())
            kept = {files.path_of(project.id) for project in Project.objects.all()}
            for stray in set(files.folder().iterdir()) - kept:
                stray.unlink()
            if (self.folder / database.REPLICATED).exists():
                (staged / database.REPLICATED).touch()
        result.warnings += [f"The backup has no records of {slug}." for slug in manifest.left_out]
        if environment.text("QUOTH_SECRET_KEY") not in ("", (staged / swap.SECRET).read_text()):
            advice = "" if settings.QUOTH_NODE else " Unset it to use that one."
            result.warnings.append(f"QUOTH_SECRET_KEY is not the backup's.{advice}")

    def _restore(
        self, project: Project, owner: Owner | None, later: Withdrawals, found: list[Backup]
    ) -> datetime | None:
        """From when its erasures are unknown, or None if all are known.

        Opening the restored file also migrates it, or refuses one from a later version.
        """
        path, gap = files.path_of(project.id), None
        has_file = path.exists()  # With none, there is nothing that could come back.
        with backups.opened(path, create=True) as memory:
            is_read = self._repeat_from_today(project, owner, memory)
            known = [self.result.made_at, *self._repeat_from_backups(project.id, memory, found)]
        if has_file and not is_read:
            gap = max(known)
        elif has_file and project.id in later.unknown_from:
            gap = max(*known, later.unknown_from[project.id])
        audit.log(
            "operator",
            backups.RESTORED,
            project,
            made_at=self.result.made_at.isoformat(),
            erasures_unknown_from=gap and gap.isoformat(),
        )
        self.result.projects.append(project.slug)
        return gap

    def _repeat_from_today(self, project: Project, owner: Owner | None, memory: Memory) -> bool:
        """From the file that is being replaced, on this node or another."""
        current = self.folder / archive.member_of(project.id)
        place = f"on the node {owner.name}" if owner else None
        with self._reading(f"The project {project.slug}", "erased records", place):
            if owner:
                peers.fetch(owner, project.id, current := files.folder() / f"{project.id}.today")
            if current.exists():
                with backups.opened(current) as later:
                    self.result.erased_again += memory.repeat_erasures(later)
                return True
        return False

    def _repeat_from_backups(
        self, project: UUID, memory: Memory, found: list[Backup]
    ) -> list[datetime]:
        """Up to when each knew. Of those with one history, the newest that can be read will do."""
        known, histories = [], []
        for backup in found:
            if backup.withdrawn.restores in histories:
                continue
            if (erased := self.newer.repeat_erasures(backup, project, memory)) is not None:
                self.result.erased_again += erased
                histories.append(backup.withdrawn.restores)
                known.append(backup.withdrawn.unknown_from.get(project, backup.manifest.created_at))
        return known

    @contextmanager
    def _reading(self, what: str, at_stake: str, place: str | None = None) -> Iterator[None]:
        try:
            yield
        except (DiskFull, NewerFile):
            raise
        except (DatabaseError, StorageError) as error:
            place = place or f"in {self.folder}"
            problem = f"{what} {place} cannot be read, so {at_stake} may come back"
            if not self.skip_damaged:
                advice = "Nothing was replaced. --skip-damaged restores all the same."
                raise StorageError(f"{problem}: {str(error).rstrip('.')}. {advice}") from None
            self.result.warnings.append(f"{problem}. Check for any since the backup was made.")


def _require_replaceable(folder: Path) -> None:
    if doctor.server_is_running():
        raise Busy(f"A server is running on {folder}. Stop it, then restore.")
    if (projects := folder / swap.PROJECTS).is_symlink() or os.path.ismount(projects):
        raise InvalidInput(f"{projects} must be an ordinary folder, not a link or a mount.")
