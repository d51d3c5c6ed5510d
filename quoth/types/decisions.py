"""Code decisions and the guard. The engine never sees the repository itself."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from . import limits
from .anchors import Anchor
from .common.paging import KeyPaging, Paging
from .common.validation import (
    DryRun,
    Flag,
    Input,
    Name,
    Pointer,
    QueryText,
    Reason,
    RecordId,
    Time,
    storable,
)
from .records import DEFAULT_SCOPE, Offset

MOST_RULES = 50
MOST_AT_ONCE = 1000
MOST_JUDGED = 20

DecisionStatus = Literal["active", "superseded", "retired", "proposed"]
Freshness = Literal["fresh", "stale", "orphaned"]
Level = Literal["block", "advise"]
FindingKind = Literal["forbidden", "required", "contradiction", "changed", "removed"]
Outcome = Literal["clear", "advised", "blocked", "overridden"]


def _inside(path: str) -> str:
    if {"", ".", ".."} & set(storable(path).split("/")) or re.match(r"[A-Za-z]:[/\\]", path):
        raise ValueError("must be a path from the repository's root, such as src/auth.py")
    return path


CodePath = Annotated[str, Field(strict=True, max_length=4096), AfterValidator(_inside)]
Digest = Annotated[str, Field(strict=True, pattern="^[0-9a-f]{64}$")]
Commit = Annotated[str, Field(strict=True, pattern="^[0-9a-f]{40,64}$")]
Workspaces = Annotated[list[Name], Field(min_length=1, max_length=10)]
Code = Annotated[str, Field(strict=True, max_length=limits.TEXT_BYTES), AfterValidator(storable)]


class NewAnchor(Input):
    path: CodePath
    symbol: Pointer
    """A qualified name, such as `Session.save`."""
    hash: Digest
    base_commit: Commit | None = None
    """The commit that was checked out, if there was one."""


class DecisionRule(Input):
    kind: Literal["forbid", "require"]
    phrase: Name
    paths: Annotated[list[Name], Field(max_length=MOST_RULES)] = []
    """Globs, as in .gitignore. With none, a forbidden phrase is forbidden in every file, and a
    required one is required in the anchor's."""


class NewDecision(Input):
    text: QueryText
    rationale: QueryText | None = None
    workspace: Name
    anchor: NewAnchor
    rules: Annotated[list[DecisionRule], Field(max_length=MOST_RULES)] = []
    supersedes: RecordId | None = None
    author: Name | None = None
    scope: Name = DEFAULT_SCOPE
    shared: Flag | None = None
    """The default is true, unless the key is bound to a user."""


class Confirmation(Input):
    anchor: NewAnchor
    reason: Reason | None = None


class DecisionQuery(KeyPaging):
    """Its values may be strings, as they are in a URL."""

    workspace: Name | None = None
    status: DecisionStatus | Literal["all"] = "active"
    freshness: Freshness | Literal["unchecked"] | None = None
    q: QueryText | None = None
    """Words that its text must all hold, or a part of its anchor."""


class Lookup(Input):
    workspaces: Workspaces
    """Every name that one repository goes by."""
    history: Flag = False
    """Include superseded and retired decisions."""


class AnchorState(Input):
    decision_id: RecordId
    anchor_hash: Digest
    """That of the anchor which was looked for. If it has since changed, this is passed over."""
    freshness: Freshness
    path: CodePath
    """Where the symbol is now."""
    landed: Flag = False
    """The branch has the current anchor's code, and not just the earlier one's."""


class Survey(Input):
    """How decisions stand at the tip of the default branch."""

    branch: Name
    commit: Commit
    committed_at: Time
    sightings: Annotated[list[AnchorState], Field(max_length=MOST_AT_ONCE, fail_fast=True)]


class NewFinding(Input):
    decision_id: RecordId
    level: Level
    kind: FindingKind
    path: CodePath
    line: Offset | None = None


class NewGuardRun(Input):
    workspace: Name
    branch: Name | None = None
    change: Digest
    """A hash of the changed lines. An override holds for this change alone."""
    files: Offset
    findings: Annotated[list[NewFinding], Field(max_length=10 * MOST_AT_ONCE, fail_fast=True)] = []
    dry_run: DryRun = False
    """Give the verdict and keep nothing, which needs only `read`."""


class GuardRunQuery(Paging):
    """Its values may be strings, as they are in a URL."""

    workspace: Name | None = None
    verdict: Outcome | None = None
    decision_id: RecordId | None = None


class NewOverride(Input):
    by: Name
    """The person who answers for it."""
    reason: Reason


class CodeHunk(Input):
    path: CodePath
    before: Code
    after: Code


class JudgedDecision(Input):
    id: RecordId
    fresh: Flag
    """On the code before the change."""


class JudgeRequest(Input):
    decisions: Annotated[list[JudgedDecision], Field(min_length=1, max_length=MOST_JUDGED)]
    hunks: Annotated[list[CodeHunk], Field(min_length=1, max_length=MOST_AT_ONCE, fail_fast=True)]
    dry_run: DryRun = False
    """Return the payload, and send nothing."""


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
