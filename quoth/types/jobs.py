"""Background work, and the state of a memory."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from .common.paging import Paging
from .common.validation import Input, Name, Open, Whole


class Shift(Input):
    """A worker's turn at the jobs."""

    worker: Name
    most: Annotated[Whole, Field(ge=0)] | None = None


@dataclass(frozen=True, slots=True)
class JobCounts:
    pending: int
    """Waiting or running."""
    failed: int


ModelStatus = Literal["off", "loading", "ready", "unavailable"]


@dataclass(frozen=True, slots=True)
class EmbeddingStatus:
    status: Open[ModelStatus]
    """Anything but `ready` means that recall runs on keywords."""
    model: str | None
    detail: str | None
    passages: int
    embedded: int
    """How many of the passages have a vector from `model`."""
    serving_model: str | None
    """The model that recall uses. It differs from `model` while vectors are rebuilt."""


@dataclass(frozen=True, slots=True)
class LanguageSample:
    passages: int
    """How many were read: all of a small memory's, or about 200 at random."""
    not_english: int
    """How many of those are in another language. One too short to tell is not counted."""


@dataclass(frozen=True, slots=True)
class MemoryStatus:
    records: int
    jobs: JobCounts
    embeddings: EmbeddingStatus


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "failed"] = "ok"
    detail: str | None = None
    fix: str | None = None
    project: str | None = None


@dataclass(frozen=True, slots=True)
class Work:
    """Jobs that wait for the same thing. No two of these hold each other up."""

    lane: Literal["scrub", "statements", "embed", "compile"]
    model: str | None = None
    """The model to embed with."""


JobStatus = Literal["pending", "running", "failed"]


class JobQuery(Paging):
    """Which jobs to list, oldest first. Its values may be strings, as they are in a URL."""

    status: JobStatus | None = None
    kind: Name | None = None


@dataclass(frozen=True, slots=True)
class Job:
    id: int
    kind: str
    model: str | None
    status: JobStatus
    attempts: int
    error: str | None
    """Why it waits, or why its last attempt failed."""
    created_at: datetime
    retry_at: datetime | None


@dataclass(frozen=True, slots=True)
class JobPage:
    next: str | None
    results: list[Job]
