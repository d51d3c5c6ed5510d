"""Which records a project's retention rules have come due for."""

from collections.abc import Sequence

from quoth.types.common import clock
from quoth.types.settings import RetentionRule

from ..db.sql import Where, either, negated, one_of, where


def to_revoke(rules: Sequence[RetentionRule]) -> Where:
    """A record that someone restored gets its whole period again."""
    old = _older("max(r.occurred_at, ifnull(r.status_at, r.occurred_at))", rules, "archive")
    return where("r.status = 'active' AND NOT r.derived") & old & negated(to_erase(rules))


def to_erase(rules: Sequence[RetentionRule]) -> Where:
    return where("r.status != 'erased'") & _older("r.occurred_at", rules, "erase")


def _older(time: str, rules: Sequence[RetentionRule], step: str) -> Where:
    others = negated(one_of("r.scope", [rule.scope for rule in rules if rule.scope]))
    return either(
        (where("r.scope = ?", rule.scope) if rule.scope else others)
        & where(f"{time} < ?", clock.now() - days * clock.DAY)
        for rule in rules
        if (days := getattr(rule, f"{step}_after_days"))
    )
