"""Intelligence mode: a compiler's work, its state and its costs."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from .common.validation import DryRun, Input, Name, Open


@dataclass(frozen=True, slots=True)
class Spending:
    calls: int
    cached: int
    """Answers that came from the cache, and needed no call."""
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    """Of the calls whose cost is known. Null if there were calls, and none's is."""
    uncounted_calls: int
    """Those whose tokens are unknown."""
    unpriced_calls: int
    """Those whose cost is unknown."""
    kept: int
    """Facts, summaries, lessons and verdicts that passed the checks."""
    dropped: int

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True, slots=True)
class LedgerLine:
    day: date
    compiler: str
    model: str
    purpose: str
    spending: Spending


@dataclass(frozen=True, slots=True)
class Made:
    """The records that compilers made, and that a purge takes."""

    facts: int = 0
    summaries: int = 0
    lessons: int = 0
    adopted: int = 0
    """Not among those, and kept: someone has edited them, or derived a record from them."""
    approved: int = 0
    """How many of those that a purge takes a person has approved."""

    @property
    def total(self) -> int:
        return self.facts + self.summaries + self.lessons


class Backfill(Input):
    dry_run: DryRun = False
    """Count, and change nothing."""


class TrialRequest(Input):
    compiler: Name | None = None
    """The default is the project's own."""


class LedgerQuery(Input):
    since: date | None = None
    """The first day, in UTC. The default is the first of this month."""
    until: date | None = None
    """The day after the last."""


@dataclass(frozen=True, slots=True)
class Queued:
    queued: int
    """How many records."""
    dry_run: bool = False


@dataclass(frozen=True, slots=True)
class Trial:
    compiler: str
    ok: bool
    detail: str
    facts: list[str]
    """What it drew from the test sentence, and passed the checks."""


@dataclass(frozen=True, slots=True)
class Ledger:
    total: Spending
    results: list[LedgerLine]


@dataclass(frozen=True, slots=True)
class Trouble:
    cause: Open[Literal["no_compiler", "cap", "cooldown", "retrying", "failed", "unpriced"]]
    detail: str
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class CompilerStatus:
    waiting: int
    """Records that are queued."""
    uncompiled: int
    """Records that a backfill would queue, counted up to 1,000. Its dry run counts them all."""
    made: Made
    this_month: Spending
    troubles: list[Trouble]
