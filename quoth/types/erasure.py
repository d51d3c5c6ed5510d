"""Erasure and retention."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from .common.validation import Flag, Input, Open, Reason
from .settings import RetentionRules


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
