"""What callers send. The library, the REST API and the dashboard all check input with these."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, ConfigDict, Field

from . import limits
from .paging import KeyPaging
from .validation import (
    End,
    Flag,
    Input,
    Metadata,
    Name,
    Narrowing,
    PassedOver,
    Pointer,
    QueryText,
    Reason,
    RecordId,
    Scopes,
    Tags,
    Text,
    Time,
    UserId,
    Whole,
    storable,
)

Kind = Literal["message", "note", "document", "code", "fact", "summary", "lesson", "decision"]
Role = Literal["user", "assistant", "system", "tool"]
GivenRole = Annotated[
    Literal[Role, "developer"],  # OpenAI's name for `system`.
    AfterValidator(lambda role: "system" if role == "developer" else role),
]
Status = Literal["active", "revoked", "abandoned", "expired", "outdated", "proposed", "rejected"]
EntityType = Literal["user", "session", "agent", "workspace", "scope"]
Filters = dict[str, Any]
Offset = Annotated[Whole, Field(ge=0, lt=2**31)]
_FEW = Field(max_length=limits.EXCLUSIONS, fail_fast=True)

DEFAULT_SCOPE = "default"
DISTILLED_KINDS = ("fact", "summary", "lesson")  # Left out of lists and hits unless asked for.
DOCUMENT_KINDS = ("document", "code")
DERIVED_FROM = "derived_from"


class Provenance(Input):
    """Where a record came from."""

    provider: Name | None = None
    model: Name | None = None
    tool: Name | None = None
    source: Pointer | None = None
    """A URL, path or id. Quoth stores it and never follows it."""


class Link(Input):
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


class SessionWindow(Input):
    user_id: UserId = None
    messages: Batch
    """The whole session or any run of its turns, oldest first."""
    wait: Flag = False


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
    """Words that a record must all hold."""
    order: Literal["newest", "oldest"] | None = None
    """The default is `oldest` within a session, and `newest` otherwise."""


class EntityQuery(KeyPaging):
    """Its values may be strings, as they are in a URL."""

    type: EntityType = "user"
    user_id: UserId = None
    """Count only this user's records."""
    q: Name | None = None
    """A part of the name."""
    order: Literal["recent", "name"] = "recent"
    cursor: Pointer | None = None
    """The `next` of the page before."""


class Exclusions(Input):
    """What the caller's chat already holds. It is left out of both the hits and the context."""

    citations: Annotated[list[Quoted], _FEW] = []
    record_ids: Annotated[list[RecordId], _FEW] = []
    session_ids: Annotated[list[Name], _FEW] = []
    texts: Annotated[list[Text], _FEW] = []
    """Whole messages, matched exactly."""


class Question(Input):
    query: QueryText
    user_id: UserId = None
    """Whose memory to search. Without one it is the unnamed user's, not everyone's."""
    all_users: Flag = False
    include_shared: Flag = True
    agent_id: Name | None = None
    """Admits this agent's records and those with no agent."""
    workspace: Name | None = None
    """Admits this workspace's records and those with no workspace."""
    session_id: Name | None = None
    scopes: Scopes = [DEFAULT_SCOPE]
    filters: Filters = {}
    """`field: value` or `field: {operator: value}`, joined by AND. Nest with `and`, `or`, `not`."""
    limit: Annotated[Whole, Field(ge=1, le=limits.RESULTS)] = 10
    token_budget: Annotated[Whole, Field(ge=1, le=limits.TOKEN_BUDGET)] = 1600
    min_score: Annotated[float, Field(strict=True, ge=0, le=1)] | None = None
    """Leave out hits below this score, in place of the default test of relevance."""
    now: Time | None = None
    """What "last week" is measured from."""
    as_of: End | None = None
    """Leave out what was said after this time. A date with no time is its whole day, in UTC."""
    exclude: Exclusions | None = None
    rerank: Flag = False
    """Have a cross-encoder read the best candidates. Slower, and needs the sentence-transformers
    extra."""
    explain: Flag = False
    """Return what each signal added to each hit, and how long each stage took."""
    keep_query: Literal["default", "if_captured", "never"] = "default"
    """Whether a server's run may keep the query's text. Agents' hooks send `if_captured`, which
    keeps it only while the project's `capture` is `sessions`."""


class ActorFields(Input):
    name: Annotated[str, Field(strict=True), AfterValidator(storable)]
    user_id: Narrowing[Name] = None
    scopes: Narrowing[frozenset[Name]] = None
    is_person: Flag = False


class Surroundings(Input):
    turns: Annotated[Whole, Field(ge=0, le=limits.RESULTS)] = 3


class Period(Input):
    days: Annotated[Whole, Field(ge=1, le=limits.SUMMARY_DAYS)] = 30


class Shift(Input):
    """A worker's turn at the jobs."""

    worker: Name
    most: Annotated[Whole, Field(ge=0)] | None = None
