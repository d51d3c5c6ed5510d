"""How each automation stands: what waits for it, what holds it up, and what it may use."""

from typing import NamedTuple

import apsw

from quoth.types.automations import Automation, AutomationName, Budget, RunReceipt
from quoth.types.common import clock
from quoth.types.settings import Settings

from ..compiler import backlog, ledger, pauses
from ..compiler.tasks import kinds_of
from ..erasure import retention
from ..settings import store as settings
from . import receipts, switches


class _Standing(NamedTuple):
    waiting: int
    budgets: list[Budget]
    off: str | None = None
    held: str | None = None


def of(db: apsw.Connection, name: AutomationName) -> Automation:
    running, paused = receipts.running(db, name), switches.paused(db, name)
    latest, current = running[0] if running else receipts.last_ended(db, name), settings.load(db)
    if name == "retention":
        found = _of_retention(db, current, latest)
    elif name == "tuning":
        found = _of_tuning(current, latest)
    else:
        found = _of_compiler(db, current, name)
    return Automation(
        name=name,
        state=(paused and "paused")
        or ("running" if running else None)
        or ("off" if found.off else "held" if found.held else None)
        or ("queued" if found.waiting else "idle"),
        paused=paused,
        obstacle=found.off or found.held,
        waiting=found.waiting,
        budgets=found.budgets,
        latest=latest,
    )


def _of_compiler(db: apsw.Connection, current: Settings, name: AutomationName) -> _Standing:
    waiting = backlog.waiting(db, kinds_of(name))
    if current.mode == "private":  # Consolidation still finds exact repeats, with no model.
        off = "The project is in Private mode." if name == "compiling" else None
        return _Standing(waiting, [], off)
    spent = ledger.total(db)
    own = [line.spending for line in ledger.lines(db, None, None) if line.purpose in kinds_of(name)]
    known = [one.cost_usd for one in own if one.cost_usd is not None]
    dollars, tokens = sum(known) if known or not own else None, sum(one.tokens for one in own)
    budgets = [
        Budget(
            "spending_cap_usd", "usd", "month", current.spending_cap_usd, spent.cost_usd, dollars
        ),
        Budget("token_cap", "tokens", "month", current.token_cap, spent.tokens, tokens),
    ]
    pause = pauses.latest(db, current)
    held = pause.reason if pause and pause.until > clock.now() else None
    return _Standing(waiting, budgets, held=held)


def _of_retention(db: apsw.Connection, current: Settings, latest: RunReceipt | None) -> _Standing:
    took = latest.changed.revoked + latest.changed.erased if latest else 0
    budget = Budget("retention_limit", "records", "run", current.retention_limit, took, took)
    if not retention.is_enabled(current.retention):
        return _Standing(0, [budget], "No rule revokes or erases.")
    return _Standing(retention.count_due(db, current.retention, clock.now()), [budget])


def _of_tuning(current: Settings, latest: RunReceipt | None) -> _Standing:
    read = latest.read if latest else 0
    return _Standing(0, [Budget("tuning_limit", "cases", "run", current.tuning_limit, read, read)])
