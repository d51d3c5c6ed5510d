"""Revoke and erase records by age."""

from collections.abc import Callable
from functools import partial
from typing import Unpack

import apsw

from quoth.types import keywords
from quoth.types.automations import RunCause, RunEnding
from quoth.types.common import clock
from quoth.types.erasure import (
    Due,
    DuePage,
    DueQuery,
    Erasure,
    Retention,
    RetentionOrder,
    RetentionPlan,
)
from quoth.types.errors import Conflict

from ..automations import receipts, switches
from ..db import access, idempotency
from ..db.connection import let_others_write
from ..db.sql import Where
from ..records import selections
from ..records.methods import RecordMethods
from . import retention
from . import store as erasure
from .retention import DueRecords, Rules

REVOKED_AT_ONCE = 1000
ERASED_AT_ONCE = 20_000  # An erasure takes many transactions, and may refill the keyword index.
BY_RULE = "The project's retention rules"


class _Halted(Exception):
    def __init__(self, outcome: RunEnding, detail: str | None = None) -> None:
        self.outcome, self.detail = outcome, detail


class RetentionMethods(RecordMethods):
    _scrubbed: Callable[..., Erasure]

    def retention(self) -> Retention:
        """The rules in force, and what they took when they were last applied."""
        rules = self._rules(RetentionPlan())
        with self._database.read() as db:
            is_paused = switches.paused(db, "retention") is not None
            enabled = retention.is_enabled(rules)
            return Retention(list(rules), enabled, retention.last_run(db), paused=is_paused)

    def preview_retention(self, /, **options: Unpack[keywords.RetentionPlan]) -> Due:
        """What the `retention` rules would revoke and erase now."""
        rules = self._rules(RetentionPlan.parse(options))
        with self._database.read() as db:
            return DueRecords.of(db, rules, clock.now()).counts()

    def due_records(self, /, **options: Unpack[keywords.DueQuery]) -> DuePage:
        """One page of the records that the `retention` rules would take."""
        rules = self._rules(query := DueQuery.parse(options))
        at = clock.to_micros(query.at) if query.at else clock.now()
        with self._database.read() as db:
            return DueRecords.of(db, rules, at).page(db, query)

    def apply_retention(self, /, **options: Unpack[keywords.RetentionOrder]) -> Due:
        """Each batch follows the rules as they then stand.

        Someone has asked for this, so neither a pause nor `retention_limit` holds it back.
        """
        order, rules = RetentionOrder.parse(options), self._rules(RetentionPlan())
        at = min(clock.to_micros(order.at), clock.now()) if order.at else clock.now()
        if order.expect is not None:
            with self._database.read() as db:
                if DueRecords.of(db, rules, at).fingerprint() != order.expect:
                    raise Conflict("Other records are due than the ones that were listed.")
        return self._retain(at, is_scheduled=False)

    def _rules(self, plan: RetentionPlan) -> Rules:
        access.require_unlimited(self.actor)
        return self.settings().retention if plan.retention is None else plan.retention

    def _retain(self, at: int, *, is_scheduled: bool) -> Due:
        receipt = self._begin_retention(at, is_scheduled)
        took = self._run_retention(receipt, at, is_scheduled) if receipt else Due(0, 0, 0)
        while self._prune():
            let_others_write()
        return took

    def _begin_retention(self, at: int, is_scheduled: bool) -> int | None:
        if not retention.is_enabled(rules := self.settings().retention):
            return None
        with self._database.read() as db:
            due = retention.count_due(db, rules, at)
        with self._database.write(durable=False) as db:
            if is_scheduled:  # One process keeps the schedule, so an earlier run's has died.
                receipts.give_up(db, "retention", "schedule")
                if switches.paused(db, "retention"):
                    return None
            cause: RunCause = "schedule" if is_scheduled else "request"
            receipt = receipts.begin(db, "retention", cause, self.actor.name)
            receipts.note(db, receipt, read=due)
            return receipt

    def _run_retention(self, receipt: int, at: int, is_scheduled: bool) -> Due:
        def end(outcome: RunEnding, detail: str | None = None) -> Due:
            with self._database.write(durable=False) as db:
                receipts.end(db, receipt, outcome, detail)
                return retention.took(receipts.get(db, receipt))

        try:
            self._take_due(receipt, at, is_scheduled)
        except _Halted as halt:
            return end(halt.outcome, halt.detail)
        except Exception as error:  # Only its type is kept: its message may quote the text.
            end("failed", f"Retention raised {type(error).__name__}.")
            raise
        return end("done")

    def _take_due(self, receipt: int, at: int, is_scheduled: bool) -> None:
        taken = 0

        def next_batch(step: Callable[[Rules, int], Where], most: int) -> Where | None:
            current = self.settings()
            limit = current.retention_limit if is_scheduled else None
            room = most if limit is None else min(most, limit - taken)
            condition = step(current.retention, at)
            with self._database.read() as db:
                records = selections.pks(db, condition, max(room, 1))
            if records and room <= 0:
                raise _Halted("limited", "The rest is left to the next run.")
            return selections.among(records) & condition if records else None

        def admit(db: apsw.Connection, batch: Where) -> list[int]:
            if not receipts.goes_on(db, receipt):
                raise _Halted("stopped")
            if is_scheduled and switches.paused(db, "retention"):
                raise _Halted("paused", "The rest waits until retention is resumed.")
            return selections.pks(db, batch)

        def erase(db: apsw.Connection, batch: Where) -> str:
            erasure_id = erasure.begin(db, self.actor, admit(db, batch), BY_RULE)
            begun = erasure.receipt(db, self.actor, erasure_id)
            receipts.note(db, receipt, erased=begun.erased, erased_derived=begun.erased_derived)
            return erasure_id

        def revoke(db: apsw.Connection, batch: Where) -> int:
            receipts.link(db, receipt, "revoked", admit(db, batch))
            return self._set(db, batch, "revoked", BY_RULE).changed

        while batch := next_batch(retention.to_erase, ERASED_AT_ONCE):
            taken += self._scrubbed(self._write(partial(erase, batch=batch))).erased
        while batch := next_batch(retention.to_revoke, REVOKED_AT_ONCE):
            taken += self._write(partial(revoke, batch=batch))
            let_others_write()

    def _prune(self) -> bool:
        """Old receipts and the replies kept for retries. True while more is left."""
        days = self.settings().keep_runs_days
        with self._database.write(durable=False) as db:
            receipts.prune(db, days)
            return idempotency.expire_some(db)


class ScheduledRetention(RetentionMethods):
    def apply_retention_on_schedule(self) -> Due:
        """As a server does every hour: not while it is paused, and within `retention_limit`."""
        access.require_unlimited(self.actor)
        return self._retain(clock.now(), is_scheduled=True)
