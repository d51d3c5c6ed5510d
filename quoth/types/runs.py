"""What callers send and get back when they look into a recall: runs, feedback and diagnoses."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from . import limits
from .ask import AnswerStatus, UnknownReason
from .common.paging import Paging
from .common.validation import Input, Name, Open, QueryText, Reason, RecordId, UserId
from .recall import EmptyReason, Question
from .records import Kind, Role

Rating = Literal["up", "down"]
Rule = Literal[
    "user",
    "shared",
    "scope",
    "agent",
    "workspace",
    "session",
    "as_of",
    "filter",
    "role",
    "status",
    "source_hidden",
    "excluded",
    "relevance",
    "min_score",
    "limit",
    "no_match",
]


class RunQuery(Paging):
    """Which runs to list, newest first. Its values may be strings, as they are in a URL."""

    user_id: UserId = None
    record_id: RecordId | None = None
    """Runs that returned this record, as a hit, a fact or in the context."""
    empty: bool = False
    slow: bool = False
    """Runs that took 100 ms or more."""
    rating: Rating | None = None
    interface: Name | None = None
    """Such as `rest`, `mcp` or `dashboard`."""
    q: QueryText | None = None
    """Part of the query."""


class NewFeedback(Input):
    """It replaces any earlier feedback on the run."""

    cleared_by_null: ClassVar = frozenset({"rating"})

    rating: Rating | None
    """Null takes the rating away."""
    note: Reason | None = None
    record_ids: Annotated[list[RecordId], Field(max_length=limits.RESULTS)] | None = None
    """The returned records that the rating is a vote on. Votes on the run's other records stay.
    Without it, the vote is on the first hit. An empty list rates the run and casts no vote."""


@dataclass(frozen=True, slots=True)
class Feedback:
    rating: Open[Rating] | None
    note: str | None


@dataclass(frozen=True, slots=True)
class RunSummary:
    id: str
    at: datetime
    user_id: str | None
    all_users: bool
    actor: str
    interface: str
    reason: EmptyReason | None
    """Why it was empty, if it was."""
    hit_count: int
    milliseconds: float
    rating: Rating | None
    note: str | None
    erased: bool
    """An erasure took its query, filters and note, and names such as its `session_id`."""
    query: str | None


@dataclass(frozen=True, slots=True)
class RunPage:
    next: str | None
    """A search reads 20,000 runs a page, so a short page may still have one."""
    results: list[RunSummary]


@dataclass(frozen=True, slots=True)
class Excerpt:
    """What a run returned. Only a `current` one has its text, and who said it and when."""

    record_id: str
    version: int
    start: int | None
    end: int | None
    score: float | None
    signals: dict[str, float] | None
    status: Literal["current", "edited", "hidden", "erased"]
    text: str | None = None
    kind: Kind | None = None
    role: Role | None = None
    speaker: str | None = None
    user_id: str | None = None
    occurred_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class RunRecall:
    """A further recall that a model asked for."""

    query: str | None
    citations: list[Excerpt]
    """What it added to the model's context."""


@dataclass(frozen=True, slots=True)
class RunAsk:
    """The model's words are null where the run's query is, or a record that it saw was erased."""

    status: Literal[AnswerStatus, "failed"]
    reason: UnknownReason | None
    error: str | None
    answer: str | None
    quotes: list[Excerpt]
    further: list[RunRecall]
    model: str | None
    calls: int
    tokens: int
    cost_usd: float | None


@dataclass(frozen=True, slots=True)
class Run(RunSummary):
    parameters: dict[str, Any]
    """With `query`, the body of the same recall. Ids stand in for any `exclude.texts`."""
    searched: int
    mode: Literal["hybrid", "keywords"]
    token_count: int
    timings: dict[str, float]
    hits: list[Excerpt]
    facts: list[Excerpt]
    citations: list[Excerpt]
    omitted: list[str] = field(default_factory=list)
    """What was too large to keep: `query`, `filters`, `exclude`, or the last of its `citations`."""
    tuning: int | None = None
    """The version of the tuned weights that ordered it."""
    votes: dict[str, Rating] = field(default_factory=dict)
    """By record id."""
    ask: RunAsk | None = None
    """What the model made of it, if it was an ask."""


class FailingQuery(Input):
    """Its values may be strings, as they are in a URL."""

    days: Annotated[int, Field(ge=1, le=365)] = 7
    limit: Annotated[int, Field(ge=1, le=100)] = 20


@dataclass(frozen=True, slots=True)
class Phrasing:
    query: str
    runs: int
    run_id: str
    """The run to look into: the latest of those voted down, or else of those with records."""


@dataclass(frozen=True, slots=True)
class FailingQuestion:
    phrasings: list[Phrasing]
    """Up to ten ways in which it was put, the most common first."""
    runs: int
    empty: int
    """Runs with no hit and no fact."""
    nothing_to_search: int
    """Those of them whose user, scopes and filters left no records."""
    down_voted: int
    users: int
    last_at: datetime


@dataclass(frozen=True, slots=True)
class FailingQuestions:
    results: list[FailingQuestion]
    """The most often asked first."""
    count: int
    rightly_empty: int
    """Runs that were left out as small talk, or because their words were voted up when empty."""
    complete: bool
    """False if there were too many runs to read, so that the counts are of the latest."""


class WhyNot(Question):
    """A recall, and the record that it was expected to return."""

    record_id: RecordId


@dataclass(frozen=True, slots=True)
class Obstacle:
    rule: Rule
    message: str


@dataclass(frozen=True, slots=True)
class Diagnosis:
    record_id: str
    returned: bool
    """It is among the hits or the facts."""
    obstacles: list[Obstacle]
    """All that keeps it out."""
    in_context: bool = False
    rank: int | None = None
    """Its place, or the one it would have with no limit and no test of relevance."""
    score: float | None = None
    signals: dict[str, float] | None = None
