"""Check a memory file, back it up, and bring a restored one up to date."""

import os
from contextlib import closing
from typing import Self

from quoth.types.common.validation import file_path
from quoth.types.errors import InvalidInput, StorageError
from quoth.types.jobs import Finding

from ..base import Methods
from ..db import access, snapshots
from ..db.connection import Database
from ..erasure import scrub
from . import integrity, restores
from .integrity import IntegrityCheck


class BackupMethods(Methods):
    def check(self, *, full: bool = False) -> list[Finding]:
        """One finding for each check. `full` also reads every index entry and every text."""
        access.require_unlimited(self.actor)
        return [self._run(check) for check in (integrity.FULL if full else integrity.QUICK)]

    def back_up(self, path: str | os.PathLike[str]) -> int:
        """Copy the memory to a new file while it is in use, verify that, and count its records."""
        access.require_unlimited(self.actor)
        target = file_path(path)
        try:
            target.touch(0o600, exist_ok=False)
        except OSError as error:
            raise InvalidInput(f"cannot be created: {error.strerror}", field="path") from None
        try:
            snapshots.copy(self._database, target)
            with closing(Database(target)) as copy:
                _finish_erasures(copy)
                with copy.read() as db:
                    if fault := integrity.damage(db):
                        raise StorageError(fault)
                    return int(db.execute("SELECT count(*) FROM records").get)
        except BaseException:
            target.unlink()
            raise

    def repeat_erasures(self, later: Self) -> int:
        """Erase from this restored memory all that `later` has erased, and count the records."""
        access.require_unlimited(self.actor)
        if not isinstance(later, BackupMethods):
            raise InvalidInput("must be an open Memory", field="later")
        with later._database.write() as source:  # A server may have stopped part of the way.
            restores.hide_the_rest(source)
        with later._database.read() as source, self._database.write() as db:
            erased = restores.repeat_erasures(db, source, self.actor)
        _finish_erasures(self._database)
        return erased

    def _run(self, check: IntegrityCheck) -> Finding:
        try:
            fault = snapshots.query(self._database, check.fault)
        except StorageError as error:
            return Finding(check.name, "failed", str(error), integrity.RESTORE)
        return Finding(check.name, "failed", fault, check.fix) if fault else Finding(check.name)


def _finish_erasures(database: Database) -> None:
    """For a file that nobody else has open, so that no reader can hold the work up."""
    while scrub.step(database):
        pass
