"""What a server watches from outside: the audit trail's end, pseudonyms and size."""

from collections.abc import Collection
from typing import Any

from quoth.types.audit import AuditEntry

from ..base import Methods
from ..db import access
from ..db.sql import one_of
from ..runs import run_space
from . import store as audit


class FeedMethods(Methods):
    def audit_end(self) -> int:
        """The number of the latest audit entry."""
        access.require_unlimited(self.actor)
        with self._database.read() as db:
            return audit.latest(db)

    def audit_after(self, seq: int, most: int) -> list[AuditEntry]:
        """The entries that follow one, oldest first."""
        access.require_unlimited(self.actor)
        with self._database.read() as db:
            return audit.after(db, seq, most)

    def audit_entry(self, action: str, hash_begins: str) -> AuditEntry | None:
        access.require_unlimited(self.actor)
        with self._database.query() as db:
            return audit.with_hash(db, action, hash_begins)

    def pseudonyms(self, user_ids: Collection[str]) -> dict[str, str]:
        """By user. It only reads, so a user who is unknown or erased is left out, and stays so."""
        return dict(self._users("user_id", user_ids))

    def users_behind(self, pseudonyms: Collection[str]) -> dict[str, str]:
        """By pseudonym. An erased user is left out."""
        return {pseudonym: user for user, pseudonym in self._users("pseudonym", pseudonyms)}

    def stored_bytes(self) -> int:
        """The pages in use, less those of runs. The file keeps its length when some are freed."""
        with self._database.read() as db:
            return run_space.all_but_runs(db)

    def _users(self, column: str, values: Collection[str]) -> list[Any]:
        access.require_unlimited(self.actor)
        wanted = one_of(column, values)
        sql = f"SELECT user_id, pseudonym FROM users WHERE user_id != '' AND {wanted.sql}"
        with self._database.read() as db:
            return db.execute(sql, wanted.values).fetchall()
