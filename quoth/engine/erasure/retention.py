"""Which records a project's retention rules have come due for, and when they last ran."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Self

import apsw

from quoth.types.automations import RunReceipt
from quoth.types.common import clock
from quoth.types.common.paging import Paging, cut
from quoth.types.erasure import Due, DuePage, DueRecord, RetentionRun
from quoth.types.settings import RetentionRule

from ..automations import receipts
from ..db.access import Actor
from ..db.sql import Where, either, negated, one_of, where
from ..records import reads, selections

Rules = Sequence[RetentionRule]


@dataclass(frozen=True, slots=True)
class DueRecords:
    """The pks of all that the rules take at one time."""

    at: int
    revoked: list[int]
    erased: list[int]
    derived: list[int]

    @classmethod
    def of(cls, db: apsw.Connection, rules: Rules, at: int) -> Self:
        erased, derived = selections.with_derived(db, selections.pks(db, to_erase(rules, at)))
        return cls(at, selections.pks(db, to_revoke(rules, at)), erased, derived)

    def counts(self) -> Due:
        return Due(len(self.revoked), len(self.erased), len(self.derived))

    def fingerprint(self) -> str:
        return sha256(repr((self.revoked, self.erased, self.derived)).encode()).hexdigest()[:32]

    def page(self, db: apsw.Connection, paging: Paging) -> DuePage:
        later = sorted(pk for pk in self.revoked + self.erased if pk > (paging.cursor or 0))
        pks, following = cut(later, paging.limit, int)
        erased = set(pks).intersection(self.erased)
        results = [
            DueRecord("erase" if pk in erased else "revoke", record)
            for pk, record in zip(pks, reads.fetch(db, Actor(), pks), strict=True)
        ]
        at = clock.from_micros(self.at)
        return DuePage(at, self.counts(), self.fingerprint(), following, results)


def is_enabled(rules: Rules) -> bool:
    return any(rule.archive_after_days or rule.erase_after_days for rule in rules)


def to_revoke(rules: Rules, at: int) -> Where:
    """A record that someone restored gets its whole period again."""
    old = _older("max(r.occurred_at, ifnull(r.status_at, r.occurred_at))", rules, "archive", at)
    return where("r.status = 'active' AND NOT r.derived") & old & negated(to_erase(rules, at))


def to_erase(rules: Rules, at: int) -> Where:
    return where("r.status != 'erased'") & _older("r.occurred_at", rules, "erase", at)


def count_due(db: apsw.Connection, rules: Rules, at: int) -> int:
    return reads.count(db, either([to_erase(rules, at), to_revoke(rules, at)]))


def took(run: RunReceipt | None) -> Due:
    if run is None:
        return Due(0, 0, 0)
    return Due(run.changed.revoked, run.changed.erased, run.changed.erased_derived)


def last_run(db: apsw.Connection) -> RetentionRun | None:
    if (run := receipts.last_ended(db, "retention")) is None:
        return None
    return RetentionRun(run.ended_at or run.started_at, run.actor or "", took(run))


def _older(time: str, rules: Rules, step: str, at: int) -> Where:
    others = negated(one_of("r.scope", [rule.scope for rule in rules if rule.scope]))
    return either(
        (where("r.scope = ?", rule.scope) if rule.scope else others)
        & where(f"{time} < ?", at - days * clock.DAY)
        for rule in rules
        if (days := getattr(rule, f"{step}_after_days"))
    )
