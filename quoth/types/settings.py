"""How one memory behaves, and who is calling it. Settings travel with the file."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from . import limits
from .common.validation import (
    Flag,
    Input,
    Name,
    Narrowing,
    Pointer,
    Reason,
    UserId,
    Whole,
    storable,
)
from .common.zones import DEFAULT_ZONE, ZoneName

Mode = Literal["private", "intelligence"]
CapturePolicy = Literal["manual", "preferences", "sessions"]
Days = Annotated[Whole, Field(ge=1, le=36_500)]


class RetentionRule(Input):
    """Ages count from when a record was said."""

    scope: Name | None = None
    """With none, the rule covers every scope that has no rule of its own."""
    archive_after_days: Days | None = None
    """After this long a record is revoked."""
    erase_after_days: Days | None = None

    @model_validator(mode="after")
    def _revokes_first(self) -> Self:
        if self.erase_after_days and (self.archive_after_days or 0) >= self.erase_after_days:
            raise ValueError("must revoke sooner than it erases")
        return self


def _one_for_each_scope(rules: list[RetentionRule]) -> list[RetentionRule]:
    if len({rule.scope for rule in rules}) < len(rules):
        raise ValueError("must have one rule at most for each scope")
    return rules


RetentionRules = Annotated[
    list[RetentionRule], Field(max_length=limits.SCOPES), AfterValidator(_one_for_each_scope)
]


class Settings(Input):
    """A change names only the fields that it alters."""

    cleared_by_null: ClassVar = frozenset(
        {"compiler", "spending_cap_usd", "token_cap", "retention_limit"}
    )

    embedding_model: Pointer = "default"
    """A model's name or folder. `default` follows QUOTH_EMBEDDING_MODEL."""
    timezone: ZoneName = DEFAULT_ZONE
    """Such as `Europe/Lisbon`. Dates follow it, unless a turn has an offset or its user a zone."""
    mode: Mode = "private"
    """In Private mode no generative model is used, and nothing is sent out."""
    compiler: Name | None = None
    """One of the names in QUOTH_COMPILERS. Intelligence mode sends it what is said."""
    spending_cap_usd: Annotated[float, Field(strict=True, ge=0, le=1e9)] | None = None
    """Jobs pause once a calendar month's known costs reach this. Null lifts the cap."""
    token_cap: Annotated[Whole, Field(ge=0, le=10**15)] | None = None
    """The same in tokens, which also holds a compiler whose cost is unknown."""
    capture: CapturePolicy = "sessions"
    """What agents' hooks store unasked. With `manual`, no facts are drawn from messages either."""
    require_approval: Flag = False
    """Hold back the facts, summaries, lessons and notes that programs write, for review."""
    approvals_required: Annotated[Whole, Field(ge=1, le=10)] = 1
    """How many reviewers must approve a proposal, or keep a disputed record. One can reject it."""
    redact_secrets: Flag = True
    """Remove keys, tokens, passwords, card and social security numbers, one-time links and
    `<private>` blocks from what is written."""
    redact_personal: Flag = False
    """Remove email addresses, phone numbers and public IP addresses too."""
    retention: RetentionRules = []
    """With no rules, records are kept until they are erased."""
    retention_limit: Annotated[Whole, Field(ge=1, le=10**9)] | None = None
    """The most records that one hourly run of retention may revoke or erase."""
    tuning_limit: Annotated[Whole, Field(ge=20, le=5000)] = 1000
    """The most cases that one run of tuning may read."""
    keep_query_text: Flag = True
    """Whether a kept recall run includes its query."""
    keep_runs_days: Days = 30
    """For recall runs, and the receipts of automations."""
    keep_logs_days: Days = 30
    """For the request log. Daily usage totals and the audit trail are kept for good."""


class SettingsChange(Settings):
    reason: Annotated[Reason | None, Field(exclude=True)] = None
    derived: Annotated[Literal["keep", "purge"] | None, Field(exclude=True)] = None
    """What becomes of the records that compilers made. Leaving Intelligence mode needs it, if
    there are any."""


class OneUser(Input):
    user_id: UserId = None
    """Without one it is the project's unnamed user."""


class UserChange(OneUser):
    """A change names only the fields that it alters."""

    cleared_by_null: ClassVar = frozenset({"timezone"})

    timezone: ZoneName | None = None
    """Such as `America/Los_Angeles`. Null goes back to the project's."""


@dataclass(frozen=True, slots=True)
class UserSettings:
    user_id: str | None
    timezone: str | None
    """Null while they follow the project's."""
    effective_timezone: str
    """Their own, or else the project's."""


class ActorFields(Input):
    name: Annotated[str, Field(strict=True), AfterValidator(storable)]
    user_id: Narrowing[Name] = None
    scopes: Narrowing[frozenset[Name]] = None
    is_person: Flag = False
    holder: Annotated[str, Field(strict=True), AfterValidator(storable)]
