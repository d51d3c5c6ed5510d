"""The tools' structured content. Some clients show it to the model, so it is kept small,
and its stored text is inside a context block."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from quoth.types.ask import AnswerStatus, Quote, UnknownReason
from quoth.types.assessments import AssessmentStatus
from quoth.types.jobs import JobCounts, ModelStatus
from quoth.types.recall import Citation, Coverage, EmptyReason, Location
from quoth.types.records import Kind, LeftOut, Record, Status, Stored


@dataclass(frozen=True, slots=True)
class Remembered(Stored):
    status: Status | None = None
    """`proposed` while it waits for review."""
    workspace: str | None = None
    closed: str | None = None


@dataclass(frozen=True, slots=True)
class Assessed:
    record_id: str
    status: Literal[AssessmentStatus, "withdrawn"] | None
    """Null if there was nothing to withdraw."""


@dataclass(frozen=True, slots=True)
class SessionRemembered:
    session_id: str
    workspace: str | None
    stored: int
    duplicates: int
    suppressed: int
    redacted: list[str]
    cut_off: int
    record_ids: list[str]
    messages: list[int | None]
    """For each record, the place of the message that it came from."""
    left_out: list[LeftOut]


@dataclass(frozen=True, slots=True)
class Recalled:
    id: str
    status: Literal["ok", "empty"]
    reason: EmptyReason | None
    searched: int
    workspace: str | None
    context: str
    token_count: int
    citations: list[Citation]
    coverage: Coverage
    left_out: list[LeftOut]


@dataclass(frozen=True, slots=True)
class Answered:
    status: AnswerStatus
    answer: str | None
    reason: UnknownReason | None
    citations: list[Quote]
    recall: Recalled


@dataclass(frozen=True, slots=True)
class Card:
    record_id: str
    kind: Kind
    occurred_at: datetime
    score: float
    text: str
    start: int
    end: int
    outdated: bool
    disputed: bool
    document: Location | None
    """The lines of the whole passage."""


@dataclass(frozen=True, slots=True)
class Cards:
    cards: list[Card]
    next_offset: int | None
    searched: int
    workspace: str | None
    coverage: Coverage


@dataclass(frozen=True, slots=True)
class Opened:
    record: Record
    """Its text is one part of a long record's."""
    length: int
    next_offset: int | None
    assessments: str
    """The latest endorsements and disputes, as a context block."""


@dataclass(frozen=True, slots=True)
class StatusReport:
    project: str
    user_id: str | None
    permissions: list[str]
    mode: str
    capture: str
    workspace: str | None
    workspace_origin: str
    records: int
    workspace_records: int | None
    embeddings: ModelStatus
    jobs: JobCounts
