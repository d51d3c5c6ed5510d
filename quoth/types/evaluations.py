"""What callers send and get back when they measure recall and answers on their own questions."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from . import limits
from .common.nulls import without_nulls
from .common.paging import Paging
from .common.validation import BadField, DryRun, Flag, Input, Name, Open, QueryText, UserId, Whole
from .errors import InvalidInput

CASES_PER_WRITE = 10_000
FAULTS_NAMED = 200

Change = Literal["better", "worse"]
Cause = Literal["no_model", "cap", "failure"]
Grade = Literal["correct", "missed", "misread", "ungraded"]


class Expectation(Input):
    expected: Annotated[list[Name], Field(max_length=100)] = []
    """The records that should be returned, each by its id or its external id."""
    expected_answer: QueryText | None = None
    """What the project's model should answer. A judge compares meanings, not words."""
    unanswerable: Flag = False
    """Memory holds no answer, so the right one is that it is unknown."""

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if self.expected_answer and self.unanswerable:
            raise BadField("unanswerable", "cannot be combined with an expected answer")
        if not (self.expected or self.expected_answer or self.unanswerable):
            raise BadField("expected", "is required, or expected_answer or unanswerable instead")
        return self


class NewCase(Expectation):
    query: QueryText
    user_id: UserId = None
    parameters: dict[str, Any] = {}
    """More fields of a recall, such as `scopes`, `filters` or `now`."""


class NewCases(Input):
    cases: Annotated[list[NewCase], Field(min_length=1, max_length=CASES_PER_WRITE)]
    dry_run: DryRun = False
    """Check them, and change nothing."""


class NewEvaluation(Input):
    label: Name | None = None
    """Such as a commit, or the setting that you are trying."""
    limit: Annotated[Whole, Field(ge=1, le=limits.RESULTS)] = 10
    """An expected record counts as found within this many hits."""
    answers: Flag = True
    """Ask the cases that expect an answer, and grade them. False calls no model."""


class OutcomeQuery(Paging):
    only: Literal["changed", "better", "worse", "missed", "misread", "wrong", "ungraded"] | None = (
        None
    )
    """`missed` means that an expected record was not found, or that the answer has this grade.
    `wrong` is an answer that was missed or misread."""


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
    """These asked what a case asks already, and replaced what it expects."""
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
    expected_answer: str | None = None
    unanswerable: bool = False

    def question(self) -> dict[str, Any]:
        """The body of the recall that it asks. An evaluation puts its own `limit` in it."""
        return without_nulls({"query": self.query, "user_id": self.user_id, **self.parameters})


@dataclass(frozen=True, slots=True)
class CasePage:
    count: int
    next: str | None
    results: list[Case]
    with_answers: int = 0
    """How many of all the cases expect an answer, or that there is none."""


@dataclass(frozen=True, slots=True)
class Grades:
    """How an evaluation's answers fared, so far."""

    cases: int
    """Those that expect an answer, or that there is none."""
    correct: int
    missed: int
    """Wrong, and the model had not been given the evidence."""
    misread: int
    """Wrong, though it had. Or it answered where there is no answer."""
    ungraded: int
    """Not asked or not judged. They count as neither right nor wrong."""
    cause: Open[Cause] | None
    """Why, for the latest of those. `no_model` is Private mode, or no compiler."""
    problem: str | None
    """The same in a sentence."""
    model: str | None
    tokens: int
    cost_usd: float | None
    """Of the calls whose cost is known. Null if none's is."""

    @property
    def graded(self) -> int:
        return self.correct + self.missed + self.misread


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
    """The share of a case's expected records that were found, averaged over the cases that have
    any. Null if none has."""
    mrr: float | None
    """The mean of 1 / the rank of the first expected record, which is 0 if none was found."""
    better: int
    worse: int
    """Cases that changed since the last complete evaluation with the same limit."""
    error: str | None
    started_at: datetime
    finished_at: datetime | None
    accuracy: float | None = None
    """The share of the graded answers that were correct. Null if none was graded."""
    grades: Grades | None = None
    """Null if it has no answers to grade."""


@dataclass(frozen=True, slots=True)
class EvaluationPage:
    next: str | None
    results: list[Evaluation]


@dataclass(frozen=True, slots=True)
class Outcome:
    case: Case
    recall: float | None
    """Null if the case expects no record."""
    rank: int | None
    """Of the first expected record."""
    recall_before: float | None
    """Null if the case was not in the evaluation before."""
    rank_before: int | None
    change: Change | None
    """By whether the answer is correct, then by recall, and then by rank."""
    grade: Open[Grade] | None = None
    """Null if the case expects no answer, or has not been asked yet."""
    grade_before: Open[Grade] | None = None
    """In the last evaluation with the same limit that graded it."""
    answer: str | None = None
    """Null if it was unknown, or a record that the model was shown is hidden or erased."""
    reason: str | None = None
    """Why it is right or wrong, or why it is ungraded. It is hidden and erased with the answer."""


@dataclass(frozen=True, slots=True)
class OutcomePage:
    next: str | None
    results: list[Outcome]
