"""What the engine returns about code decisions and the guard."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from .decision_inputs import DecisionRule, DecisionStatus, FindingKind, Freshness, Outcome


@dataclass(frozen=True, slots=True)
class Anchor:
    path: str
    symbol: str
    hash: str
    base_commit: str | None
    landed: bool
    """The default branch has been seen with this code."""

    def __str__(self) -> str:
        return f"{self.path}::{self.symbol}"


@dataclass(frozen=True, slots=True)
class FreshnessCheck:
    branch: str
    commit: str | None
    """Null if the decision has been confirmed since."""
    committed_at: datetime
    at: datetime


@dataclass(frozen=True, slots=True)
class Decision:
    id: str
    """That of its record."""
    text: str
    rationale: str | None
    status: DecisionStatus
    freshness: Freshness | Literal["unchecked"]
    """On the default branch, as a checkout last reported it."""
    checked: FreshnessCheck | None
    anchor: Anchor
    earlier_anchor: Anchor | None
    """It holds too, until the default branch has the code that was confirmed."""
    rules: list[DecisionRule]
    supersedes: str | None
    superseded_by: str | None
    workspace: str | None
    shared: bool
    user_id: str | None
    scope: str
    author: str | None
    decided_at: datetime


@dataclass(frozen=True, slots=True)
class Decided:
    decision: Decision
    duplicate: bool
    redacted: list[str]


@dataclass(frozen=True, slots=True)
class DecisionPage:
    count: int
    next: str | None
    results: list[Decision]


@dataclass(frozen=True, slots=True)
class DecisionCounts:
    """Of active decisions."""

    fresh: int = 0
    stale: int = 0
    orphaned: int = 0
    unchecked: int = 0


@dataclass(frozen=True, slots=True)
class Surveyed:
    updated: int


@dataclass(frozen=True, slots=True)
class GuardFinding:
    decision_id: str
    decision_text: str
    level: Literal["block", "advise", "overridden"]
    kind: FindingKind
    path: str
    line: int | None


@dataclass(frozen=True, slots=True)
class Override:
    by: str
    reason: str
    at: datetime
    actor: str


@dataclass(frozen=True, slots=True)
class GuardRun:
    id: str | None
    """Null for a dry run."""
    at: datetime
    actor: str
    workspace: str
    branch: str | None
    change: str
    files: int
    verdict: Outcome
    findings: list[GuardFinding]
    override: Override | None
    """The one that lets this change through."""


@dataclass(frozen=True, slots=True)
class GuardRunPage:
    next: str | None
    results: list[GuardRun]


@dataclass(frozen=True, slots=True)
class Opinion:
    decision_id: str
    verdict: Literal["contradicts", "keeps", "unrelated"]
    confidence: float
    reason: str
    path: str | None
    """Null unless the quote was found on a changed line."""
    quote: str | None
    blocks: bool


@dataclass(frozen=True, slots=True)
class Judgement:
    status: Literal["judged", "dry_run", "skipped", "failed"]
    detail: str | None
    opinions: list[Opinion]
    hunks_left_out: int
    payload: str | None = None
    """In a dry run: the instructions and the material, exactly as a model would get them."""
