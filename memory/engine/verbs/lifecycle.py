"""Hide records and bring them back, and move them between users and scopes."""

from dataclasses import dataclass
from typing import Any

import apsw

from ..results import Record
from ..selectors import Justified, Move, Rehearsable, Selector
from ..store import access, audit, editing, lifecycle, reading, selecting, users
from ..store.deadlines import deadline
from ..store.sql import Where, where
from .base import Verbs

_ACTIONS = {
    "revoked": "record.revoked",
    "active": "record.restored",
    "abandoned": "record.abandoned",
}


@dataclass(frozen=True, slots=True)
class Changed:
    changed: int
    """Records that were that way already are not counted."""
    dry_run: bool = False


class Lifecycle(Verbs):
    def revoke(self, record_id: str, /, **why: Any) -> Record:
        """Keep a record, and all that was derived from it, out of recall. It takes a `reason`."""
        return self._set_one(record_id, lifecycle.REVOCABLE, "revoked", Justified.parse(why))

    def restore(self, record_id: str, /, **why: Any) -> Record:
        """Bring back a record that is revoked, abandoned, outdated or expired."""
        return self._set_one(record_id, lifecycle.RESTORABLE, "active", Justified.parse(why))

    def revoke_many(self, /, **selector: Any) -> Changed:
        """`Selector` lists the options."""
        return self._set_many(Selector.parse(selector), lifecycle.REVOCABLE, "revoked")

    def restore_many(self, /, **selector: Any) -> Changed:
        """Brings back revoked records. With `ids` or a `status`, it takes other states too."""
        parsed = Selector.parse(selector)
        return self._set_many(parsed, lifecycle.restorable_by(parsed), "active")

    def abandon(self, record_id: str, /, **why: Any) -> Changed:
        """Leave a message and the rest of its session behind, as when a reply is regenerated."""
        asked = Rehearsable.parse(why)

        def apply(db: apsw.Connection) -> Changed:
            branch = lifecycle.branch_from(db, editing.for_change(db, self.actor, record_id).pk)
            allowed = access.readable(self.actor) & access.writable(self.actor)
            if asked.dry_run:
                return Changed(reading.count(db, branch & allowed), dry_run=True)
            return self._set(db, branch & allowed, "abandoned", asked.reason)

        return self._write(apply)

    def move(self, /, **options: Any) -> Changed:
        """Give the selected records to `to_user_id`, or put them in `to_scope`."""
        move = Move.parse(options)
        if move.dry_run:
            with self._database.query() as db:
                return Changed(len(lifecycle.to_move(db, self.actor, move)), dry_run=True)

        def apply(db: apsw.Connection) -> Changed:
            with deadline(db):
                records = lifecycle.to_move(db, self.actor, move)
            if records:
                to_user = move.to_user_id and users.pseudonym_of(db, move.to_user_id)
                goal = {"to_pseudonym": to_user, "to_scope": move.to_scope}
                audit.log(
                    db, self.actor, "record.moved", records=records, reason=move.reason, **goal
                )
                lifecycle.move(db, records, move)
            return Changed(len(records))

        return self._write(apply)

    def _set_one(self, record_id: str, eligible: Where, status: str, why: Justified) -> Record:
        def apply(db: apsw.Connection) -> Record:
            pk = editing.for_change(db, self.actor, record_id).pk
            self._set(db, where("r.pk = ?", pk) & eligible, status, why.reason)
            return reading.get(db, self.actor, record_id)

        return self._write(apply)

    def _set_many(self, selector: Selector, eligible: Where, status: str) -> Changed:
        matching = selecting.selected(self.actor, selector) & eligible
        if selector.dry_run:
            with self._database.query() as db:
                return Changed(reading.count(db, matching), dry_run=True)
        return self._write(lambda db: self._set(db, matching, status, selector.reason))

    def _set(self, db: apsw.Connection, matching: Where, status: str, reason: str) -> Changed:
        with deadline(db):
            records = selecting.pks(db, matching)
        if records:
            lifecycle.set_status(db, records, status)
            audit.log(db, self.actor, _ACTIONS[status], records=records, reason=reason)
        return Changed(len(records))
