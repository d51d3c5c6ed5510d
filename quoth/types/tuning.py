"""What callers send and get back when they refit the ranker's weights to their own data."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from .common.validation import Input, Open, Whole

LEAST_QUESTIONS = 20

TuningStatus = Literal[
    "pending", "running", "offered", "no_gain", "in_use", "replaced", "undone", "stopped", "failed"
]


class NewTuning(Input):
    limit: Annotated[Whole, Field(ge=1, le=50)] = 10
    """An expected record counts as found within this many hits."""


@dataclass(frozen=True, slots=True)
class Figures:
    recall: float
    mrr: float


@dataclass(frozen=True, slots=True)
class Comparison:
    """Each case and rated run was asked with weights that were fitted without it."""

    questions: int
    """How many different ones there were. Those that are alike count as one."""
    before: Figures
    after: Figures
    better: int
    worse: int
    p_value: float
    """How often chance alone would give such a gain."""


@dataclass(frozen=True, slots=True)
class Weight:
    """A signal's four: for a question and a request, then for each when ranked by words alone."""

    signal: str
    """Its name in `explain`."""
    label: str
    default: list[float]
    tuned: list[float]


@dataclass(frozen=True, slots=True)
class Tuning:
    version: int
    status: Open[TuningStatus]
    """Only one that is `offered` or `undone` can be applied."""
    actor: str
    limit: int
    cases: int
    rated_runs: int
    progress: float
    """From 0 to 1."""
    baseline: int | None
    """The version that it was compared with, and that undo restores. Null for the defaults."""
    can_apply: bool
    """Its gain was real, and its baseline is what is in use."""
    comparison: Comparison | None
    weights: list[Weight]
    """Those that moved most come first."""
    error: str | None
    started_at: datetime
    finished_at: datetime | None
    applied_at: datetime | None


@dataclass(frozen=True, slots=True)
class TuningPage:
    in_use: int | None
    """The version that recalls go by. Null for the default weights."""
    next: str | None
    results: list[Tuning]
