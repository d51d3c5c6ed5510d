"""Endorsements and disputes of a record."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from .common.paging import Paging
from .common.validation import Input, Name, Open, Reason, UserId, Whole

AssessmentType = Literal["endorsement", "dispute"]
AssessmentStatus = Literal["standing", "outdated", "dismissed", "corrected", "upheld"]


class Assessor(Input):
    name: Name | None = None
    """Who says so, such as an agent's name. The default is the caller's own."""
    user_id: UserId = None
    """The end user on whose behalf. On a shared record, no other user then learns of it."""


class NewAssessment(Assessor):
    reason: Reason
    version: Annotated[Whole, Field(ge=1)] | None = None
    """The version that was read. If the record has moved on, the request is refused."""


class AssessmentQuery(Paging):
    """Its values may be strings, as they are in a URL."""

    user_id: UserId = None
    """Only what this user may read."""


@dataclass(frozen=True, slots=True)
class Assessment:
    record_id: str
    type: Open[AssessmentType]
    status: Open[AssessmentStatus]
    """An endorsement is `outdated` once the text has changed. A dispute is `standing` until it is
    withdrawn or a reviewer settles it."""
    name: str
    actor: str
    """The key or person that made it, as in the audit trail. Unlike `name`, it is not chosen."""
    user_id: str | None
    reason: str
    version: int
    """Of the record, at the time."""
    made_at: datetime
    reviewer: str | None
    """Who settled it."""


@dataclass(frozen=True, slots=True)
class AssessmentPage:
    next: str | None
    results: list[Assessment]
    """Newest first."""
