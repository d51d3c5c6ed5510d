"""What the engine returns."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from .inputs import Kind, Link, Provenance, Role, Status


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    version: int
    status: Status
    kind: Kind
    text: str
    user_id: str | None
    agent_id: str | None
    workspace: str | None
    session_id: str | None
    role: Role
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


@dataclass(frozen=True, slots=True)
class Receipt:
    """The outcome of a write, with its records in the order they were sent."""

    records: list[Stored]
    embedded: bool
    """Whether they can all be found by meaning yet. They can be found by their words at once."""


@dataclass(frozen=True, slots=True)
class RecordPage:
    count: int
    next: str | None
    results: list[Record]


@dataclass(frozen=True, slots=True)
class Location:
    """Where an excerpt stands in a synced file."""

    source: str
    path: str
    start_line: int
    end_line: int
    """Lines count from 1, and this one is included."""
    content_hash: str
    """SHA-256 of the file that had those lines."""
    observed_at: datetime
    """When a sync last saw the file so."""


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
    kind: Kind
    text: str
    start: int
    end: int
    score: float
    occurred_at: datetime
    role: Role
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


FactStatus = Literal["current", "superseded", "duplicate", "ended"]


@dataclass(frozen=True, slots=True)
class Fact:
    """A fact, summary or lesson, with the words that it rests on."""

    record_id: str
    version: int
    kind: Kind
    key: str | None
    text: str
    score: float | None
    """Only in a recall."""
    status: FactStatus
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


Health = Literal["ok", "stale", "partial", "unavailable"]


@dataclass(frozen=True, slots=True)
class SourceHealth:
    name: str
    health: Health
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
    status: Literal["ok", "empty"]
    reason: EmptyReason | None
    """`no_records` means that the user, scopes and filters left nothing to search.
    `degraded_sources` means that the answer may be in a file that could not be looked at."""
    searched: int
    """How many records the caller's permitted set held."""
    mode: Literal["hybrid", "keywords"]
    hits: list[Hit]
    facts: list[Fact]
    context: str
    token_count: int
    citations: list[Citation]
    timings: dict[str, float] | None
    """With `explain`: milliseconds for each stage."""
    coverage: Coverage


@dataclass(frozen=True, slots=True)
class JobCounts:
    pending: int
    """Waiting or running."""
    failed: int


ModelStatus = Literal["off", "loading", "ready", "unavailable"]


@dataclass(frozen=True, slots=True)
class EmbeddingStatus:
    status: ModelStatus
    """Anything but `ready` means that recall runs on keywords."""
    model: str | None
    detail: str | None
    passages: int
    embedded: int
    """How many of the passages have a vector from `model`."""
    serving_model: str | None
    """The model that recall uses. It differs from `model` while vectors are rebuilt."""


@dataclass(frozen=True, slots=True)
class MemoryStatus:
    records: int
    jobs: JobCounts
    embeddings: EmbeddingStatus


@dataclass(frozen=True, slots=True)
class Summary:
    """What a memory holds."""

    users: int
    sessions: int
    scopes: list[str]
    recorded_by_day: dict[str, int]
    """Records stored on each of the last days, by ISO date in UTC."""
