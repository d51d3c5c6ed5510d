"""Erasure and retention."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from .common.paging import Paging
from .common.validation import Flag, Input, Name, Narrowing, Open, Reason, Time
from .records import Record
from .settings import RetentionRule, RetentionRules


@dataclass(frozen=True, slots=True)
class Erasure:
    """The receipt for an erasure."""

    id: str | None
    status: Open[Literal["dry_run", "scrubbing", "complete"]]
    """The records are hidden from the start. `complete` means that their bytes are gone."""
    erased: int
    erased_derived: int
    """Facts and the like drawn from the erased records, of those the caller could read."""
    requested_at: datetime | None = None
    completed_at: datetime | None = None
    audit_seq: int | None = None
    echoes: list[str] = field(default_factory=list)
    """The ids of nearby turns that likely repeat the erased words. They are not erased: pass them
    as the `ids` of another erasure."""
    fingerprint: str | None = field(default=None, compare=False)
    """Of a dry run. Pass it as `expect` to erase exactly the records that were counted."""


@dataclass(frozen=True, slots=True)
class Due:
    """How many records retention revokes and erases."""

    archived: int
    erased: int
    erased_derived: int


class Forgetting(Input):
    reason: Reason | None = None
    tombstone: Flag = True
    """With false, nothing stops the same record from being sent again, as in a key-value store."""


class RetentionPlan(Input):
    retention: RetentionRules | None = None
    """With none, the rules in force."""


class DueQuery(Paging, RetentionPlan):
    at: Time | None = None
    """List what will be due by then. The default is now."""


@dataclass(frozen=True, slots=True)
class DueRecord:
    step: Open[Literal["revoke", "erase"]]
    record: Record


@dataclass(frozen=True, slots=True)
class DuePage:
    at: datetime
    due: Due
    fingerprint: str
    """Pass it as `expect`, with `at`, to apply the rules to exactly these records."""
    next: str | None
    results: list[DueRecord]
    """In the order that they were stored, without the derived records that go with them."""


class RetentionOrder(Input):
    at: Time | None = None
    """Take only what was due by then. A time to come means now."""
    expect: Narrowing[Name] = None
    """A listing's `fingerprint`. If other records are due at `at`, the request is refused."""


@dataclass(frozen=True, slots=True)
class RetentionRun:
    at: datetime
    actor: str
    took: Due


@dataclass(frozen=True, slots=True)
class Retention:
    rules: list[RetentionRule]
    enabled: bool
    """Whether any rule revokes or erases."""
    last_run: RetentionRun | None
    next_run_at: datetime | None = None
    """Only a server has a schedule, and only while retention is enabled and not paused."""
    paused: bool = False
