"""Check a memory file, back it up, and bring a restored one up to date."""

import os
from contextlib import closing
from typing import Self

from ..errors import InvalidInput, StorageError
from ..store import access, checks, long_reads, restoring, scrubbing
from ..store.checks import Check, Finding
from ..store.database import Database
from ..validation import file_path
from .base import Verbs


class Checking(Verbs):
    def check(self, *, full: bool = False) -> list[Finding]:
        """One finding for each check. `full` also reads every index entry and every text."""
        access.require_unlimited(self.actor)
        return [self._run(check) for check in (checks.FULL if full else checks.QUICK)]

    def back_up(self, path: str | os.PathLike[str]) -> int:
        """Copy the memory to a new file while it is in use, verify that, and count its records."""
        access.require_unlimited(self.actor)
        target = file_path(path)
        try:
            target.touch(0o600, exist_ok=False)
        except OSError as error:
            raise InvalidInput(f"cannot be created: {error.strerror}", field="path") from None
        try:
            long_reads.copy(self._database, target)
            with closing(Database(target)) as copy:
                _finish_erasures(copy)
                with copy.read() as db:
                    if fault := checks.damage(db):
                        raise StorageError(fault)
                    return int(db.execute("SELECT count(*) FROM records").get)
        except BaseException:
            target.unlink()
            raise

    def repeat_erasures(self, later: Self) -> int:
        """Erase from this restored memory all that `later` has erased, and count the records."""
        access.require_unlimited(self.actor)
        if not isinstance(later, Checking):
            raise InvalidInput("must be an open Memory", field="later")
        with later._database.write() as source:  # A server may have stopped part of the way.
            restoring.hide_the_rest(source)
        with later._database.read() as source, self._database.write() as db:
            erased = restoring.repeat_erasures(db, source, self.actor)
        _finish_erasures(self._database)
        return erased

    def _run(self, check: Check) -> Finding:
        try:
            fault = long_reads.query(self._database, check.fault)
        except StorageError as error:
            return Finding(check.name, "failed", str(error), checks.RESTORE)
        return Finding(check.name, "failed", fault, check.fix) if fault else Finding(check.name)


def _finish_erasures(database: Database) -> None:
    """For a file that nobody else has open, so that no reader can hold the work up."""
    while scrubbing.step(database):
        pass
