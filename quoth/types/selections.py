"""Which records a change applies to, and why it is made."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from . import limits
from .common.validation import (
    DryRun,
    Flag,
    Input,
    Name,
    Narrowing,
    NotNull,
    QueryText,
    Reason,
    RecordId,
    UserId,
    Whole,
)
from .records import Filters, Status

Ids = Annotated[
    list[RecordId], Field(min_length=1, max_length=limits.RECORDS_PER_WRITE, fail_fast=True)
]


class Explained(Input):
    """For a change that may give a reason. A `Justified` one must."""

    reason: Reason | None = None
    """For the audit trail."""


class Justified(Input):
    reason: Reason
    """Kept in the audit trail, so it should not repeat what the records say."""


class Rehearsable(Justified):
    dry_run: DryRun = False
    """Count, and change nothing."""
    expect: Narrowing[Name] = None
    """A dry run's `fingerprint`. If its records have changed since, the request is refused."""


class Selector(Rehearsable):
    """Conditions are joined by AND, and need `user_id`, `ids` or `all_users`."""

    user_id: Narrowing[Name] = None
    session_id: Narrowing[Name] = None
    ids: Narrowing[Ids] = None
    all_users: Flag = False
    filters: Narrowing[Annotated[Filters, Field(min_length=1)]] = None
    """As in a recall."""
    q: Narrowing[QueryText] = None
    """Words that a record must all hold. Only one that ends in a star matches a word's start."""
    loose: Flag = False
    """`q` matches all that it does in a `loose` list."""
    status: NotNull[Status | Literal["all"]] = "all"

    @property
    def whole_user(self) -> str | None:
        """The user, if nothing narrows the choice among their records."""
        narrowed = self.session_id or self.ids or self.filters or self.q or self.status != "all"
        return None if narrowed else self.user_id


class Move(Selector):
    to_user_id: UserId = None
    to_scope: Name | None = None


class Rollback(Justified):
    to_version: Annotated[Whole, Field(ge=1, lt=2**31 - 1)]
    version: Annotated[Whole, Field(ge=1)] | None = None
    """The version last seen. If the record has moved on, the rollback is refused."""


@dataclass(frozen=True, slots=True)
class Changed:
    changed: int
    """Records that were that way already are not counted."""
    dry_run: bool = False
    derived: int = 0
    """In a move: how many of those were drawn from the others, and go with them."""
    fingerprint: str | None = field(default=None, compare=False)
    """Of a dry run. Pass it as `expect` to change exactly the records that were counted."""
