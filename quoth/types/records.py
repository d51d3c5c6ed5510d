"""Records: what a write takes, and what a read gives."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, ConfigDict, Field

from . import limits
from .common.paging import OPAQUE, KeyPaging
from .common.validation import (
    Flag,
    Input,
    Metadata,
    Name,
    Open,
    PassedOver,
    Pointer,
    QueryText,
    Reason,
    RecordId,
    Tags,
    Text,
    Time,
    UserId,
    Whole,
    part_of_input,
)

Kind = Literal["message", "note", "document", "code", "fact", "summary", "lesson", "decision"]
Role = Literal["user", "assistant", "system", "tool"]
GivenRole = Annotated[
    Literal[Role, "developer"],  # OpenAI's name for `system`.
    AfterValidator(lambda role: "system" if role == "developer" else role),
]
THIRD_PARTY = "third_party"  # True in the metadata of what a person other than the user said.
Status = Literal["active", "revoked", "abandoned", "expired", "outdated", "proposed", "rejected"]
EntityType = Literal["user", "session", "agent", "workspace", "scope"]
Filters = dict[str, Any]
Offset = Annotated[Whole, Field(ge=0, lt=2**31)]

DEFAULT_SCOPE = "default"
DISTILLED_KINDS = ("fact", "summary", "lesson")  # Left out of lists and hits unless asked for.
DOCUMENT_KINDS = ("document", "code")
DERIVED_FROM = "derived_from"
SUPERSEDES = "supersedes"  # The type of the link from a decision to the one that it replaces.


@part_of_input
@dataclass(frozen=True)  # Slots are slow to pickle.
class Provenance:
    """Where a record came from."""

    provider: Name | None = None
    model: Name | None = None
    tool: Name | None = None
    source: Pointer | None = None
    """A URL, path or id. Quoth stores it and never follows it."""


@part_of_input
@dataclass(frozen=True, slots=True)
class Link:
    type: Name
    """Any label, such as `replies_to`. With `derived_from`, the record is hidden and erased
    along with its target."""
    record_id: RecordId


class Quoted(Input):
    """Some characters of a record. A recall's citations can be passed back as they came."""

    model_config = ConfigDict(from_attributes=True)

    record_id: RecordId
    version: Offset | None = None
    external_id: Name | None = None
    start: Offset
    end: Offset
    document: PassedOver = None
    """Passed over: the record and the offsets say which characters are meant."""


class NewRecord(Input):
    text: Text
    kind: Kind = "message"
    user_id: UserId = None
    """Whose memory this is. Without one it belongs to the project's unnamed user."""
    agent_id: Name | None = None
    workspace: Name | None = None
    session_id: Name | None = None
    role: GivenRole = "user"
    speaker: Name | None = None
    """A display name."""
    occurred_at: Time | None = None
    """When it was said. The default is now."""
    external_id: Name | None = None
    """Your own id, unique within a user, session and scope. A new text under it adds a version."""
    scope: Name = DEFAULT_SCOPE
    shared: Flag = False
    """Let every user of the project recall it."""
    tags: Tags = []
    metadata: Metadata = {}
    provenance: Provenance | None = None
    links: Annotated[list[Link], Field(max_length=limits.LINKS)] = []
    citations: Annotated[list[Quoted], Field(max_length=limits.LINKS)] = []
    """The exact words that support it. It is then derived from each of those records."""
    expires_at: Time | None = None
    key: Name | None = None
    """For a fact: what it is about, such as `user.home_city`."""


Batch = Annotated[
    list[NewRecord], Field(min_length=1, max_length=limits.RECORDS_PER_WRITE, fail_fast=True)
]


class Write(Input):
    records: Batch
    wait: Flag = False
    """Wait a bounded time for the records to be embedded."""


class SessionName(Input):
    session_id: Name


class Edit(Input):
    cleared_by_null: ClassVar = frozenset({"expires_at"})

    text: Text | None = None
    tags: Tags | None = None
    metadata: Metadata | None = None
    """Replaces the whole object."""
    expires_at: Time | None = None
    """Null takes the expiry away."""
    reason: Reason | None = None
    version: Annotated[Whole, Field(ge=1)] | None = None
    """The version last seen. If the record has moved on, the edit is refused."""


class Listing(KeyPaging):
    """Which records to list. Its values may be strings, as they are in a URL."""

    user_id: UserId = None
    unnamed: bool = False
    """Only the unnamed user's. With neither this nor `user_id`, a list covers every user."""
    agent_id: Name | None = None
    workspace: Name | None = None
    session_id: Name | None = None
    external_id: Name | None = None
    kind: Kind | None = None
    role: GivenRole | None = None
    scope: Name | None = None
    tag: Name | None = None
    shared: bool | None = None
    status: Status | Literal["all"] = "active"
    since: Time | None = None
    """Said at or after this time."""
    until: Time | None = None
    """Said before this time."""
    q: QueryText | None = None
    """Words that a record must all hold. With a star, as in `lock*`, the start of a word."""
    loose: bool = False
    """`q` also matches the start of each word, and is tried as a record's id, external id,
    session, user or speaker."""
    order: Literal["newest", "oldest"] | None = None
    """The default is `oldest` within a session, and `newest` otherwise."""


class EntityQuery(KeyPaging):
    """Its values may be strings, as they are in a URL."""

    type: EntityType = "user"
    user_id: UserId = None
    """Count only this user's records."""
    unnamed: bool = False
    """Count only the unnamed user's."""
    q: Name | None = None
    """A part of the name."""
    order: Literal["recent", "name"] = "recent"
    cursor: Pointer | None = None
    """The `next` of the page before."""


class Surroundings(Input):
    turns: Annotated[Whole, Field(ge=0, le=limits.RESULTS)] = 3


class SummaryPeriod(Input):
    days: Annotated[Whole, Field(ge=1, le=limits.SUMMARY_DAYS)] = 30


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    version: int
    status: Open[Status]
    kind: Open[Kind]
    text: str
    user_id: str | None
    agent_id: str | None
    workspace: str | None
    session_id: str | None
    role: Open[Role]
    speaker: str | None
    external_id: str | None
    scope: str
    shared: bool
    key: str | None
    tags: list[str]
    metadata: dict[str, Any]
    provenance: Provenance | None
    links: list[Link]
    content_hash: str
    occurred_at: datetime
    recorded_at: datetime
    updated_at: datetime
    expires_at: datetime | None
    cut_off: int = field(default=0, compare=False)
    """In the reply to an edit, the characters that a block which was never closed took with it."""


@dataclass(frozen=True, slots=True)
class Stored:
    """What became of one record of a write."""

    id: str
    version: int
    external_id: str | None
    duplicate: bool
    suppressed: bool = False
    """It is a resend of a record that was erased, so it was not stored."""
    redacted: list[str] = field(default_factory=list)
    """The kinds of secret or personal data that were removed from it."""
    cut_off: int = 0
    """How many characters went with a `<private>` or context block that was never closed."""
    message: int | None = None
    """In a session sync or a capture: the place, from 0, of the message that it came from."""
    proposed: bool = False
    """It is new, and is not recalled until a reviewer approves it."""


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A part of a message that gave no text, such as an image."""

    message: int
    """The message's place in the list, from 0."""
    type: str
    """The part's own type or field, such as `image_url` or `tool_calls`. It is `empty` for a turn
    with nothing in it, and `overflow` for the end of a text that is too long for a record."""


@dataclass(frozen=True, slots=True)
class Receipt:
    """The outcome of a write, with its records in the order they were sent."""

    records: list[Stored]
    embedded: bool
    """Whether they can all be found by meaning yet. They can be found by their words at once."""
    left_out: list[LeftOut] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class RecordPage:
    count: int
    next: str | None
    results: list[Record]


@dataclass(frozen=True, slots=True)
class Summary:
    """What a memory holds."""

    users: int
    sessions: int
    scopes: list[str]
    recorded_by_day: dict[str, int]
    """Records stored on each of the last days, by ISO date in UTC."""


@dataclass(frozen=True, slots=True)
class Difference:
    change: Open[Literal["same", "removed", "added"]]
    text: str


@dataclass(frozen=True, slots=True)
class Version:
    version: int
    origin: Open[Literal["write", "edit"]]
    """`write` when its source sent it, and `edit` when someone corrected it."""
    recorded_at: datetime
    text: str
    tags: list[str]
    metadata: dict[str, Any]
    diff: list[Difference]
    """From the version before."""


@dataclass(frozen=True, slots=True)
class History:
    next: str | None
    results: list[Version]
    """Newest first."""


@dataclass(frozen=True, slots=True)
class Entity:
    type: Open[EntityType]
    name: str | None
    """Null for the unnamed user."""
    user_id: str | None
    """A session's user."""
    records: int
    """Active or expired."""
    hidden: int
    """With any other status, such as revoked or proposed."""
    last_at: datetime


@dataclass(frozen=True, slots=True)
class EntityPage:
    count: int
    next: str | None
    results: list[Entity]


class HistoryQuery(Input):
    limit: Annotated[int, Field(ge=1, le=50)] = 20
    cursor: Annotated[int, Field(ge=1, lt=2**31), OPAQUE] | None = None
    """The `next` of the page before."""
