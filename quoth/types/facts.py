"""Facts, profiles, verdicts and review."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from . import limits
from .assessments import Assessment
from .common.paging import KeyPaging, Paging
from .common.validation import (
    DryRun,
    End,
    Flag,
    Input,
    Name,
    Narrowing,
    QueryText,
    Reason,
    RecordId,
    Scopes,
    Tags,
    Text,
    UserId,
    Whole,
)
from .recall import Citation, Fact
from .records import Record
from .selections import Ids


class FactQuery(KeyPaging):
    """Its values may be strings, as they are in a URL."""

    user_id: UserId = None
    """With none, every user's."""
    unnamed: bool = False
    """Only the unnamed user's."""
    kind: Literal["fact", "lesson", "summary"] = "fact"
    key: Name | None = None
    entity: Name | None = None
    """A person or thing that the facts name."""
    q: QueryText | None = None
    history: bool = False
    """Include those that have been replaced."""


class ProfileQuery(Input):
    """Its values may be strings, as they are in a URL."""

    user_id: UserId = None
    """With none, the unnamed user's."""
    agent_id: Name | None = None
    workspace: Name | None = None
    scopes: Scopes | None = None
    """In a URL, separated by commas."""
    include_shared: bool = True
    as_of: End | None = None
    token_budget: Annotated[int, Field(ge=1, le=limits.TOKEN_BUDGET)] = 800


class UserQuery(Input):
    user_id: UserId = None


class VerdictQuery(UserQuery, Paging):
    pass


class ProposalQuery(UserQuery, KeyPaging):
    record_id: RecordId | None = None
    """Only this record, if it waits."""


class Review(Input):
    approve: Flag
    """Of a disputed record, true keeps it and false revokes it."""
    reviewer: Name | None = None
    """The person who decided. A key must give it; the dashboard knows."""
    text: Text | None = None
    """Approve it with this text in place of the proposed one."""
    tags: Tags | None = None
    version: Annotated[Whole, Field(ge=1)] | None = None
    """The version that was read. If the record has moved on, the review is refused."""
    reason: Reason | None = None


class Reviews(Input):
    """One decision on many proposals. It needs `ids`, `user_id` or `all_users`."""

    approve: Flag
    reviewer: Name | None = None
    """The person who decided. A key must give it; the dashboard knows."""
    ids: Narrowing[Ids] = None
    user_id: Narrowing[Name] = None
    all_users: Flag = False
    reason: Reason | None = None
    dry_run: DryRun = False
    """Count, and change nothing."""
    expect: Narrowing[Name] = None
    """A dry run's `fingerprint`. If its proposals have changed since, the request is refused."""


Ruling = Literal["superseded", "duplicate"]


@dataclass(frozen=True, slots=True)
class Verdict:
    verdict: Ruling
    fact: Record
    winner: Record
    judge: str
    judged_at: datetime
    undone_at: datetime | None


@dataclass(frozen=True, slots=True)
class VerdictPage:
    next: str | None
    results: list[Verdict]


@dataclass(frozen=True, slots=True)
class FactPage:
    next: str | None
    results: list[Fact]


@dataclass(frozen=True, slots=True)
class Profile:
    facts: list[Fact]
    context: str
    token_count: int
    citations: list[Citation]
    complete: bool
    """False when the budget left some out."""


@dataclass(frozen=True, slots=True)
class Named:
    """A person or thing that facts name."""

    name: str
    type: str | None
    facts: int


@dataclass(frozen=True, slots=True)
class Approval:
    reviewer: str
    approved_at: datetime
    is_own: bool
    """The caller gave it, in person or with a key of theirs."""


@dataclass(frozen=True, slots=True)
class Proposal:
    """A record that waits for review, because it is proposed or is disputed."""

    record: Record
    proposer: str | None
    citations: list[Citation]
    quotes: list[str]
    """The words at each citation."""
    approvals: list[Approval] = field(default_factory=list)
    approvals_needed: int = 1
    """How many more."""
    disputes: list[Assessment] = field(default_factory=list)
    """The latest 20 that stand."""


@dataclass(frozen=True, slots=True)
class ProposalPage:
    count: int
    next: str | None
    results: list[Proposal]
    disputed: int = 0
    """How many of the `count` are disputed."""
