"""What callers send and get back when they measure recall on their own questions."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from . import limits
from .common.nulls import without_nulls
from .common.paging import Paging
from .common.validation import DryRun, Input, Name, QueryText, UserId, Whole
from .errors import InvalidInput

CASES_PER_WRITE = 10_000
FAULTS_NAMED = 200

Expected = Annotated[list[Name], Field(min_length=1, max_length=100)]
Change = Literal["better", "worse"]


class NewCase(Input):
    query: QueryText
    user_id: UserId = None
    expected: Expected
    """The records that should be returned, each by its id or its external id."""
    parameters: dict[str, Any] = {}
    """More fields of a recall, such as `scopes`, `filters` or `now`."""


class NewCases(Input):
    cases: Annotated[list[NewCase], Field(min_length=1, max_length=CASES_PER_WRITE)]
    dry_run: DryRun = False
    """Check them, and change nothing."""


class Expectation(Input):
    expected: Expected
    """The records that the run should have returned, each by its id or its external id."""


class NewEvaluation(Input):
    label: Name | None = None
    """Such as a commit, or the setting that you are trying."""
    limit: Annotated[Whole, Field(ge=1, le=limits.RESULTS)] = 10
    """An expected record counts as found within this many hits."""


class OutcomeQuery(Paging):
    only: Literal["changed", "better", "worse", "missed"] | None = None
    """`missed` means that an expected record was not found."""


class BadCases(InvalidInput):
    """Names each case that is at fault, so that one round of corrections is enough."""

    def __init__(self, faults: dict[int, str], place: str = "cases[{}]") -> None:
        self.faults = faults
        self.lines = [f"{place.format(n)}: {faults[n]}" for n in sorted(faults)[:FAULTS_NAMED]]
        if more := len(faults) - len(self.lines):
            self.lines.append(f"And {more:,} more.")
        super().__init__("\n".join(["No case was added.", *self.lines]))


@dataclass(frozen=True, slots=True)
class AddedCases:
    ids: list[str]
    added: int
    existing: int
    """These asked what a case asks already, and replaced its expected records."""
    ignored: list[str] = field(default_factory=list)
    """Columns of an uploaded file that mean nothing to a case."""


@dataclass(frozen=True, slots=True)
class ExpectedRecord:
    record_id: str
    external_id: str | None
    text: str | None
    """Its opening, or null while it is hidden."""


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    query: str
    user_id: str | None
    parameters: dict[str, Any]
    expected: list[ExpectedRecord]
    created_at: datetime

    def question(self) -> dict[str, Any]:
        """The body of the recall that it asks. An evaluation puts its own `limit` in it."""
        return without_nulls({"query": self.query, "user_id": self.user_id, **self.parameters})


@dataclass(frozen=True, slots=True)
class CasePage:
    count: int
    next: str | None
    results: list[Case]


@dataclass(frozen=True, slots=True)
class Evaluation:
    id: str
    status: Literal["pending", "running", "complete", "failed"]
    """It is pending until earlier evaluations are done, and earlier records are embedded."""
    actor: str
    label: str | None
    limit: int
    cases: int
    done: int
    mode: Literal["hybrid", "keywords"]
    """`keywords` if any case ran without embeddings."""
    recall: float | None
    """The share of a case's expected records that were found, averaged over the cases."""
    mrr: float | None
    """The mean of 1 / the rank of the first expected record, which is 0 if none was found."""
    better: int
    worse: int
    """Cases that changed since the last complete evaluation with the same limit."""
    error: str | None
    started_at: datetime
    finished_at: datetime | None


@dataclass(frozen=True, slots=True)
class EvaluationPage:
    next: str | None
    results: list[Evaluation]


@dataclass(frozen=True, slots=True)
class Outcome:
    case: Case
    recall: float
    rank: int | None
    """Of the first expected record."""
    recall_before: float | None
    """Null if the case was not in the evaluation before."""
    rank_before: int | None
    change: Change | None
    """By recall, and where that is the same, by rank."""


@dataclass(frozen=True, slots=True)
class OutcomePage:
    next: str | None
    results: list[Outcome]
