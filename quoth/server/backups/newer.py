"""The backups at hand that are newer than the one being restored, and know what was erased since.

A damaged one is passed over with a warning: it may be why an older one is being restored.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from django.db import DatabaseError

from memory.services.projects import backups
from quoth.engine.memory import Memory
from quoth.environment import BadSetting
from quoth.types.errors import DiskFull, QuothError

from .. import startup
from ..postgres import transfer
from . import archive, control_plane, withdrawals
from .archive import Manifest
from .withdrawals import Withdrawals


@dataclass(frozen=True, slots=True)
class Backup:
    path: Path
    manifest: Manifest
    withdrawn: Withdrawals


@dataclass(frozen=True, slots=True)
class NewerBackups:
    restored: Manifest
    scratch: Path
    """A folder to unpack in."""
    warnings: list[str]

    def find(self, places: Iterable[Path]) -> list[Backup]:
        """Those of the same server, whatever their names, newest first."""
        ours, found = {project.id for project in self.restored.projects}, []
        for path in sorted({path.resolve() for place in places for path in self._files(place)}):
            with self._passing_over(path):
                if archive.begins_as_backup(path) and (backup := self._read(path)):
                    named = {project.id for project in backup.manifest.projects}
                    if ours & (named | backup.withdrawn.projects):
                        found.append(backup)
        return sorted(found, key=lambda backup: backup.manifest.created_at, reverse=True)

    def repeat_erasures(self, backup: Backup, project: UUID, memory: Memory) -> int | None:
        """How many records were erased again. None if the backup cannot tell."""
        if (member := archive.member_of(project)) in backup.manifest.sha256:
            with (
                self._passing_over(backup.path),
                self._unpacked(backup.path, member) as copy,
                backups.opened(copy) as later,
            ):
                return memory.repeat_erasures(later)
        return None

    def _files(self, place: Path) -> list[Path]:
        with self._passing_over(place):
            return (
                [path for path in place.iterdir() if path.is_file()] if place.is_dir() else [place]
            )
        return []

    def _read(self, path: Path) -> Backup | None:
        if (manifest := archive.manifest_of(path)).created_at <= self.restored.created_at:
            return None
        with self._unpacked(path, control_plane.NAME) as copy, transfer.using_file(copy):
            startup.migrate()
            withdrawn = withdrawals.read(since=self.restored.created_at)
        withdrawn.projects.update(manifest.deleted_meanwhile)
        return Backup(path, manifest, withdrawn)

    @contextmanager
    def _unpacked(self, path: Path, member: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            (copy := Path(folder, member)).parent.mkdir(exist_ok=True)
            archive.unpack(path, Path(folder), only=member)
            yield copy

    @contextmanager
    def _passing_over(self, path: Path) -> Iterator[None]:
        try:
            yield
        except DiskFull:
            raise
        except (BadSetting, DatabaseError, PermissionError, QuothError) as error:
            reason = "A later version wrote it." if isinstance(error, BadSetting) else error
            self.warnings.append(f"Any erasures in {path} were not applied: {reason}")
