"""The work that changes memory by itself, and the receipts of its runs."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from .common.paging import Paging
from .common.validation import Flag, Input, Open, Reason
from .records import Record

AutomationName = Literal["compiling", "consolidating", "retention", "tuning"]
RunCause = Literal["write", "schedule", "request", "retry"]
RunEnding = Literal[
    "running", "done", "limited", "paused", "stopped", "discarded", "failed", "interrupted"
]
RunPart = Literal["read", "added", "displaced", "revoked"]


@dataclass(frozen=True, slots=True)
class RunChanges:
    """How many records."""

    added: int
    displaced: int
    """Facts that it judged to be replaced or repeated."""
    revoked: int
    erased: int
    erased_derived: int


@dataclass(frozen=True, slots=True)
class RunCost:
    model: str | None
    calls: int
    tokens: int | None
    """Null if the provider did not say, or the call is still under way."""
    cost_usd: float | None


@dataclass(frozen=True, slots=True)
class RunReceipt:
    id: int
    automation: Open[AutomationName]
    cause: Open[RunCause]
    actor: str | None
    """Who began it. A run that came from the queue has none."""
    started_at: datetime
    ended_at: datetime | None
    outcome: Open[RunEnding]
    detail: str | None
    read: int
    """Records shown to the model, compared or found due. For tuning, cases."""
    changed: RunChanges
    cost: RunCost


@dataclass(frozen=True, slots=True)
class RunRecord:
    part: Open[RunPart]
    record: Record
    """As it is now."""


@dataclass(frozen=True, slots=True)
class FullRunReceipt(RunReceipt):
    records: list[RunRecord]
    """The first 100 of each part, less any that have been erased."""


class RunReceiptQuery(Paging):
    automation: AutomationName | None = None
    outcome: RunEnding | None = None


@dataclass(frozen=True, slots=True)
class RunReceiptPage:
    next: str | None
    results: list[RunReceipt]
    """Newest first."""


@dataclass(frozen=True, slots=True)
class Budget:
    setting: str
    """The setting that holds its limit."""
    unit: Open[Literal["usd", "tokens", "records", "cases"]]
    per: Open[Literal["month", "run"]]
    limit: float | None
    used: float | None
    """By all the project's calls to a model this month, or by the latest run. Null is unknown."""
    share: float | None
    """How much of that this automation used."""


@dataclass(frozen=True, slots=True)
class Paused:
    at: datetime
    actor: str


@dataclass(frozen=True, slots=True)
class Automation:
    name: Open[AutomationName]
    state: Open[Literal["paused", "running", "off", "held", "queued", "idle"]]
    """The first of these that is true."""
    paused: Paused | None
    obstacle: str | None
    """Why it is off or held."""
    waiting: int
    """Records that are queued or due."""
    budgets: list[Budget]
    latest: RunReceipt | None
    """The run in hand, or else the last."""


@dataclass(frozen=True, slots=True)
class Automations:
    results: list[Automation]


class Switching(Input):
    reason: Reason | None = None
    """For the audit trail."""


class Stopping(Switching):
    clear_queue: Flag = False
    """For compiling: take what waits off the queue. A backfill would queue it again."""


@dataclass(frozen=True, slots=True)
class Stopped:
    automation: Automation
    """It is paused, and its `waiting` is what a resume would take up."""
    ended: list[int]
    """The receipts of the runs that were in hand."""
    cleared: int
    """Records that were taken off the queue."""
