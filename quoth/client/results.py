"""What the client returns: the fields of the embedded `Memory`'s results.

A field that a later server adds is passed over, and a status or kind is any string, so that an
upgrade of the server breaks no client.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(frozen=True, slots=True)
class Provenance:
    provider: str | None
    model: str | None
    tool: str | None
    source: str | None


@dataclass(frozen=True, slots=True)
class Link:
    type: str
    record_id: str


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    version: int
    status: str
    kind: str
    text: str
    user_id: str | None
    agent_id: str | None
    workspace: str | None
    session_id: str | None
    role: str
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
    id: str
    version: int
    external_id: str | None
    duplicate: bool
    suppressed: bool
    redacted: list[str]
    cut_off: int = 0


@dataclass(frozen=True, slots=True)
class Receipt:
    records: list[Stored]
    embedded: bool


@dataclass(frozen=True, slots=True)
class RecordPage:
    count: int
    next: str | None
    results: list[Record]


@dataclass(frozen=True, slots=True)
class Location:
    source: str
    path: str
    start_line: int
    end_line: int
    content_hash: str
    observed_at: datetime


@dataclass(frozen=True, slots=True)
class Citation:
    record_id: str
    version: int
    external_id: str | None
    start: int
    end: int
    document: Location | None = None


@dataclass(frozen=True, slots=True)
class Hit:
    record_id: str
    version: int
    external_id: str | None
    kind: str
    text: str
    start: int
    end: int
    score: float
    occurred_at: datetime
    role: str
    speaker: str | None
    user_id: str | None
    session_id: str | None
    tags: list[str]
    metadata: dict[str, Any]
    signals: dict[str, float] | None
    replaced_by: list[str]
    document: Location | None = None


@dataclass(frozen=True, slots=True)
class Fact:
    record_id: str
    version: int
    kind: str
    key: str | None
    text: str
    score: float | None
    status: str
    replaced_by: str | None
    occurred_at: datetime
    user_id: str | None
    speaker: str | None
    metadata: dict[str, Any]
    citations: list[Citation]
    quotes: list[str]


@dataclass(frozen=True, slots=True)
class SourceHealth:
    name: str
    health: str
    detail: str | None
    synced_at: datetime | None


@dataclass(frozen=True, slots=True)
class Coverage:
    complete: bool
    sources: list[SourceHealth]
    degraded: list[str]
    awaiting_embedding: int


@dataclass(frozen=True, slots=True)
class Recall:
    id: str
    status: str
    reason: str | None
    searched: int
    mode: str
    hits: list[Hit]
    facts: list[Fact]
    context: str
    token_count: int
    citations: list[Citation]
    timings: dict[str, float] | None
    coverage: Coverage


@dataclass(frozen=True, slots=True)
class FactPage:
    next: str | None
    results: list[Fact]


@dataclass(frozen=True, slots=True)
class Profile:
    facts: list[Fact]
    context: str
    token_count: int
    citations: list[Citation]
    complete: bool


@dataclass(frozen=True, slots=True)
class BriefItem:
    section: str
    record_id: str
    occurred_at: datetime


@dataclass(frozen=True, slots=True)
class Brief:
    status: str
    context: str
    token_count: int
    citations: list[Citation]
    items: list[BriefItem]
    open_todos: int


@dataclass(frozen=True, slots=True)
class Entity:
    type: str
    name: str | None
    user_id: str | None
    records: int
    hidden: int
    last_at: datetime


@dataclass(frozen=True, slots=True)
class EntityPage:
    count: int
    next: str | None
    results: list[Entity]


@dataclass(frozen=True, slots=True)
class Difference:
    change: str
    text: str


@dataclass(frozen=True, slots=True)
class Version:
    version: int
    origin: str
    recorded_at: datetime
    text: str
    tags: list[str]
    metadata: dict[str, Any]
    diff: list[Difference]


@dataclass(frozen=True, slots=True)
class History:
    next: str | None
    results: list[Version]


@dataclass(frozen=True, slots=True)
class Changed:
    changed: int
    dry_run: bool


@dataclass(frozen=True, slots=True)
class Erasure:
    id: str | None
    status: str
    erased: int
    erased_derived: int
    requested_at: datetime | None
    completed_at: datetime | None
    audit_seq: int | None
    echoes: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Feedback:
    rating: str | None
    note: str | None


@dataclass(frozen=True, slots=True)
class JobCounts:
    pending: int
    failed: int


@dataclass(frozen=True, slots=True)
class EmbeddingStatus:
    status: str
    model: str | None
    detail: str | None
    passages: int
    embedded: int
    serving_model: str | None


@dataclass(frozen=True, slots=True)
class MemoryStatus:
    records: int
    jobs: JobCounts
    embeddings: EmbeddingStatus


@dataclass(frozen=True, slots=True)
class UserSettings:
    user_id: str | None
    timezone: str | None
    """None while they follow the project's."""
    effective_timezone: str
