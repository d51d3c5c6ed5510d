"""Automations and their receipts in words, the same on a page and in a terminal."""

from .automations import Automation, Budget, RunReceipt, Stopped
from .common.plurals import counted

_CAUSES = {
    "write": "New text was written",
    "schedule": "On schedule",
    "request": "On request",
    "retry": "Another attempt",
}


def outcome(run: RunReceipt) -> str:
    return "Budget reached" if run.outcome == "limited" else run.outcome.capitalize()


def why(run: RunReceipt) -> str:
    if run.cause == "request" and run.actor:
        return f"Asked for by {run.actor}"
    return _CAUSES.get(run.cause, run.cause)


def reading(run: RunReceipt) -> str:
    read = counted(run.read, "case" if run.automation == "tuning" else "record")
    return f"{read} found due" if run.automation == "retention" else read


def changes(run: RunReceipt) -> str:
    changed = run.changed
    steps = (
        ("added {}", changed.added, "record"),
        ("marked {} as replaced or repeated", changed.displaced, "record"),
        ("revoked {}", changed.revoked, "record"),
        ("erased {}", changed.erased, "record"),
        ("with {}", changed.erased_derived, "derived record"),
    )
    said = ", ".join(step.format(counted(count, noun)) for step, count, noun in steps if count)
    return said.capitalize() or "Changed no record"


def cost(run: RunReceipt) -> str:
    paid = run.cost
    if paid.tokens is None and not paid.calls:
        return "Not known"
    if not paid.calls:
        return "None"
    tokens = counted(paid.calls, "call") if paid.tokens is None else amount(paid.tokens, "tokens")
    return f"{tokens}, {'price unknown' if paid.cost_usd is None else amount(paid.cost_usd, 'usd')}"


def amount(value: float | None, unit: str) -> str:
    if value is None:
        return "an unknown amount"
    if unit != "usd":
        return counted(round(value), unit.removesuffix("s"))
    if 0 < value < 0.01:
        return "under $0.0001" if value < 0.0001 else f"${value:.4f}"
    return f"${value:,.2f}"


def budget_name(budget: Budget) -> str:
    if budget.per == "run":
        return "Budget for a run"
    return "Spent this month" if budget.unit == "usd" else "Tokens this month"


def budget_use(budget: Budget) -> str:
    used = "Unknown" if budget.used is None else amount(budget.used, budget.unit)
    if budget.limit is None:
        return "No limit" if budget.per == "run" else f"{used}, no limit"
    if budget.unit != "usd":
        used = used.partition(" ")[0]
    return f"{used} of {amount(budget.limit, budget.unit)}"


def waiting(automation: Automation) -> str:
    """Nothing if no record waits."""
    verb = "due" if automation.name == "retention" else "queued"
    return f"{counted(automation.waiting, 'record')} {verb}" if automation.waiting else ""


def stopping(stopped: Stopped) -> str:
    """What a stop did, and what becomes of the rest."""
    name, left = stopped.automation.name.capitalize(), stopped.automation.waiting
    said = f"{name} was stopped, and is paused."
    if not stopped.ended:
        said = f"{name} had no run in hand, and is paused."
    if stopped.cleared:
        return f"{said} {counted(stopped.cleared, 'record')} left the queue, until a backfill."
    return f"{said} {counted(left, 'record')} will wait until it is resumed." if left else said
