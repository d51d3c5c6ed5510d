"""A recall and a brief: what is asked, and what comes back."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from . import limits
from .common.validation import (
    BadField,
    End,
    Flag,
    Input,
    Name,
    Open,
    Prompt,
    RecordId,
    Scopes,
    Text,
    Time,
    UserId,
    Whole,
)
from .messages import Chat
from .places import in_file
from .records import DEFAULT_SCOPE, Filters, Kind, LeftOut, Quoted, Role


@dataclass(frozen=True, slots=True)
class Location:
    """Where an excerpt stands in a synced file."""

    source: str
    path: str
    start_line: int
    end_line: int
    """Lines count from 1, and this one is included. Both are 0 for a PDF, Word or HTML file."""
    content_hash: str
    """SHA-256 of the file that had those lines."""
    observed_at: datetime
    """When a sync last saw the file so."""
    page: int | None = None
    """Of a PDF, counted from its first."""

    def __str__(self) -> str:
        return self.path + in_file(self.start_line, self.end_line, self.page)


@dataclass(frozen=True, slots=True)
class Citation:
    """The characters `text[start:end]` of one version of a record."""

    record_id: str
    version: int
    external_id: str | None
    start: int
    end: int
    document: Location | None = None


@dataclass(frozen=True, slots=True)
class Hit:
    """A record's best passage."""

    record_id: str
    version: int
    external_id: str | None
    kind: Open[Kind]
    text: str
    start: int
    end: int
    score: float
    occurred_at: datetime
    role: Open[Role]
    speaker: str | None
    user_id: str | None
    session_id: str | None
    tags: list[str]
    metadata: dict[str, Any]
    signals: dict[str, float] | None
    """With `explain`: what each signal added to the hit's rank."""
    replaced_by: list[str] = field(default_factory=list)
    """The ids of later facts that outdate something it says. They are among the `facts`."""
    document: Location | None = None
    disputed: bool = False
    """Someone has contested it, or what it rests on, and no reviewer has settled that."""


FactStatus = Literal["current", "superseded", "duplicate", "ended"]


@dataclass(frozen=True, slots=True)
class Fact:
    """A fact, summary or lesson, with the words that it rests on."""

    record_id: str
    version: int
    kind: Open[Kind]
    key: str | None
    text: str
    score: float | None
    """Only in a recall."""
    status: Open[FactStatus]
    """`ended` means that the `valid_until` in its metadata has passed."""
    replaced_by: str | None
    """The id of the fact that is current in its place."""
    occurred_at: datetime
    user_id: str | None
    speaker: str | None
    metadata: dict[str, Any]
    citations: list[Citation]
    quotes: list[str]
    """The words at each citation, up to 500 characters."""
    followed_by: str | None = None
    """The id of a later statement on the same subject. Both may be true."""
    disputed: bool = False
    """Someone has contested it, or what it rests on, and no reviewer has settled that."""


Health = Literal["ok", "stale", "partial", "unavailable"]


@dataclass(frozen=True, slots=True)
class SourceHealth:
    name: str
    health: Open[Health]
    detail: str | None
    synced_at: datetime | None


@dataclass(frozen=True, slots=True)
class Coverage:
    """What a recall could look at, among all that its caller may see."""

    complete: bool
    """False if a source is degraded, or some text could be matched only by its words."""
    sources: list[SourceHealth]
    """Up to 50 sources that were searched, the degraded first."""
    degraded: list[str]
    """The names of those whose files may say something else than what was searched."""
    awaiting_embedding: int
    """How many passages cannot be found by their meaning yet."""


EmptyReason = Literal["no_records", "nothing_relevant", "degraded_sources"]


@dataclass(frozen=True, slots=True)
class Recall:
    id: str
    status: Open[Literal["ok", "empty"]]
    """It is `ok` if there is a hit, a fact or a line of the profile."""
    reason: Open[EmptyReason] | None
    """`no_records` means that the user, scopes and filters left nothing to search.
    `degraded_sources` means that the answer may be in a file that could not be looked at."""
    searched: int
    """How many records the caller's permitted set held."""
    mode: Open[Literal["hybrid", "keywords"]]
    hits: list[Hit]
    facts: list[Fact]
    context: str
    token_count: int
    citations: list[Citation]
    timings: dict[str, float] | None
    """With `explain`: milliseconds for each stage."""
    coverage: Coverage
    asked: str | None = None
    """What was searched for, if that was drawn from `messages` or from a long query. It is empty
    when the last turn asks for nothing."""
    profile: list[str] = field(default_factory=list)
    """The ids of the records that `context` begins with, as the user's profile."""
    left_out: list[LeftOut] = field(default_factory=list)
    """The parts of `messages` that could not be read as text."""
    tuning: int | None = None
    """The version of the tuned weights that ordered the hits. Null for the default weights."""


_FEW = Field(max_length=limits.EXCLUSIONS, fail_fast=True)


class Exclusions(Input):
    """What the caller's chat already holds. It is left out of both the hits and the context."""

    citations: Annotated[list[Quoted], _FEW] = []
    record_ids: Annotated[list[RecordId], _FEW] = []
    session_ids: Annotated[list[Name], _FEW] = []
    texts: Annotated[list[Text], _FEW] = []
    """Whole messages, matched exactly."""


class Question(Input):
    query: Prompt = Field(default_factory=str)
    """Of a long one, recall uses the part that asks."""
    messages: Chat | None = Field(default=None, exclude=True)
    """The chat so far, oldest first, in place of `query`. What it holds already is left out."""
    profile: Flag | None = None
    """Begin `context` with the user's profile. The default is true with `messages`."""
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
    context: Flag = True
    """With false no block is written, for a caller who reads only the hits and facts."""
    min_score: Annotated[float, Field(strict=True, ge=0, le=1)] | None = None
    """Leave out hits below this score, in place of the default test of relevance."""
    now: Time | None = None
    """What "last week" is measured from."""
    as_of: End | None = None
    """Leave out what was said after this time. A date with no time is its whole day, in UTC."""
    exclude: Exclusions | None = None
    rerank: Flag = False
    """Have a cross-encoder read the best candidates. This is much slower."""
    explain: Flag = False
    """Return what each signal added to each hit, and how long each stage took."""
    keep_query: Literal["default", "if_captured", "never"] = "default"
    """Whether a server's run may keep the query's text. Agents' hooks send `if_captured`, which
    keeps it only while the project's `capture` is `sessions`."""

    @model_validator(mode="after")
    def _asks_one_way(self) -> Self:
        if self.query and self.messages:
            raise BadField("messages", "cannot be combined with query")
        if not (self.query or self.messages):
            raise BadField("query", "is required, or messages in its place")
        if self.profile and self.all_users:
            raise BadField("profile", "cannot be combined with all_users")
        return self


Section = Literal[
    "handovers",
    "evidence",
    "topic",
    "todos",
    "lessons",
    "decisions",
    "facts",
    "loose_ends",
    "recent",
]


def _unless_blank(topic: Any) -> Any:
    return None if isinstance(topic, str) and not topic.strip() else topic


class BriefQuery(Input):
    user_id: UserId = None
    """With none, the unnamed user's."""
    agent_id: Name | None = None
    for_agent: Name | None = None
    """Who reads it. Work that was handed to this agent comes first. The default is `agent_id`."""
    workspace: Name | None = None
    """Covers this workspace and global memory. With none it is `~`, which holds agents' chats
    that have no workspace."""
    scopes: Scopes | None = None
    include_shared: Flag = True
    topic: Annotated[Prompt | None, BeforeValidator(_unless_blank)] = None
    """What the session is about. Excerpts on it get the largest share of the budget."""
    token_budget: Annotated[Whole, Field(ge=1, le=limits.TOKEN_BUDGET)] = 1200


@dataclass(frozen=True, slots=True)
class BriefItem:
    section: Open[Section]
    record_id: str
    occurred_at: datetime


@dataclass(frozen=True, slots=True)
class Brief:
    status: Open[Literal["ok", "empty"]]
    context: str
    token_count: int
    citations: list[Citation]
    items: list[BriefItem]
    """The records that `context` quotes, section by section."""
    open_todos: int
    """How many there are, with those that did not fit."""
