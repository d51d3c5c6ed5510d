"""Erase records on request."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, Unpack

import apsw

from quoth.types import keywords
from quoth.types.erasure import (
    Erasure,
    Forgetting,
)
from quoth.types.errors import Busy, StorageError
from quoth.types.selections import Selector

from ..audit import store as audit
from ..base import WAIT_SECONDS
from ..db.connection import let_others_write
from ..db.deadlines import deadline
from ..records import edits, selections
from ..runs import store as runs
from . import echoes, scrub
from . import store as erasure
from .retention_methods import RetentionMethods


class ErasureMethods(RetentionMethods):
    def erase(self, /, **options: Unpack[keywords.Selector]) -> Erasure:
        """Erase the selected records for good, with all that was derived from them.

        `user_id` alone also erases all else that names the user.
        """
        selector = Selector.parse(options)
        matching = selections.selected(self.actor, selector)
        if user_id := selector.whole_user if self.actor.scopes is None else None:
            matching = selections.owned_by(self.actor, user_id)

        def choose(db: apsw.Connection) -> list[int]:
            with deadline(db) if selector.filters or selector.q else nullcontext():
                records = selections.pks(db, matching)
            erasure.require_expected(db, records, self.actor, selector.expect)
            return records

        with self._database.read() as db:  # A refusal must come before a user's runs are shed.
            records = choose(db) if selector.dry_run or selector.expect or not user_id else []
            repeats = [] if user_id else echoes.find(db, self.actor, records)
            if selector.dry_run:
                return erasure.preview(db, records, self.actor, repeats)
        while user_id and self._shed_runs(user_id):
            let_others_write()
        return self._erase(choose, selector.reason, whole_user=user_id, echoes=repeats)

    def forget(self, record_id: str, /, **why: Unpack[keywords.Forgetting]) -> Erasure:
        """Erase one record."""
        asked = Forgetting.parse(why)

        def apply(db: apsw.Connection) -> str:
            pk = edits.for_change(db, self.actor, record_id).pk
            repeats = echoes.find(db, self.actor, [pk])
            return erasure.begin(
                db, self.actor, [pk], asked.reason, for_good=asked.tombstone, echoes=repeats
            )

        return self._scrubbed(self._write(apply))

    def delete_run(self, run_id: str) -> Erasure:
        """Remove a run and its feedback from the disk. A case that was saved from it stays."""

        def apply(db: apsw.Connection) -> str:
            runs.delete(db, runs.locate(db, self.actor, run_id))
            seq = audit.log(db, self.actor, "run.deleted", run_id=str(run_id).lower())
            return erasure.scrub_after(db, seq, run=str(run_id).lower())

        return self._scrubbed(self._write(apply))

    def erasure(self, erasure_id: str) -> Erasure:
        """Its receipt. An actor with limits has only those of the erasures that it began."""
        with self._database.read() as db:
            return erasure.receipt(db, self.actor, erasure_id)

    def _erase(
        self, choose: Callable[[apsw.Connection], list[int]], reason: str | None, **how: Any
    ) -> Erasure:
        """`how` is passed to `erasure.begin`."""

        def apply(db: apsw.Connection) -> str:
            return erasure.begin(db, self.actor, choose(db), reason, **how)

        return self._scrubbed(self._write(apply))

    def _scrubbed(self, erasure_id: str) -> Erasure:
        """Hide all of its records, then help to scrub for a bounded time. The rest is a job."""
        while self._is_hiding(erasure_id):
            let_others_write()
            with self._database.write() as db:
                erasure.hide_more(db, erasure_id)
        with suppress(Busy, StorageError):  # The erasure stands. Its receipt says how far it is.
            scrub.help_until(self._database, partial(self._is_done, erasure_id), WAIT_SECONDS)
        return self.erasure(erasure_id)

    def _shed_runs(self, user_id: str) -> bool:
        with self._database.write(durable=False) as db:
            return erasure.shed_runs(db, user_id)

    def _is_done(self, erasure_id: str) -> bool:
        with self._database.read() as db:
            return erasure_id not in scrub.pending(db)

    def _is_hiding(self, erasure_id: str) -> bool:
        with self._database.read() as db:
            return erasure.next_batch(db, erasure_id) is not None
