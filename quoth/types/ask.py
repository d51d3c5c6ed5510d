"""A question for the project's model to answer from memory, and its answer."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from . import limits
from .common.validation import Open, Whole
from .recall import Citation, Location, Question, Recall

AnswerStatus = Literal["answered", "unknown"]
UnknownReason = Literal["no_evidence", "not_in_evidence", "unsupported", "unreadable", "changed"]


class AskRequest(Question):
    token_budget: Annotated[Whole, Field(ge=1, le=limits.ASK_TOKEN_BUDGET)] = 1600
    """For each recall's context."""
    max_recalls: Annotated[Whole, Field(ge=1, le=limits.ASK_RECALLS)] = 3
    """With the first. The model words the others, and each takes one more call to it."""


@dataclass(frozen=True, slots=True)
class Quote:
    """Words that an answer rests on: `text[start:end]` of one version of a record."""

    record_id: str
    version: int
    external_id: str | None
    start: int
    end: int
    quote: str
    """As the record has them, whatever the model made of their case and spacing."""
    document: Location | None = None
    disputed: bool = False
    """Someone contests the record, and no reviewer has settled that."""


@dataclass(frozen=True, slots=True)
class FurtherRecall:
    query: str
    """In the model's words."""
    recall: Recall
    """Without what earlier recalls had given."""


@dataclass(frozen=True, slots=True)
class Answer:
    status: Open[AnswerStatus]
    answer: str | None
    """Null when it is unknown."""
    citations: list[Quote]
    """At least one for an answer. Each lies within an excerpt that the model was given."""
    recall: Recall
    """Of the question as it was put. Its `id` is the run's."""
    reason: Open[UnknownReason] | None = None
    """`no_evidence`: nothing was recalled. `not_in_evidence`: the model found no answer in what
    was. `unsupported`: its answer quoted nothing, or words that it was not given. `unreadable`: its
    reply was not in the form asked for. `changed`: a record was erased, hidden or edited
    meanwhile."""
    further: list[FurtherRecall] = field(default_factory=list)
    """The recalls that the model asked for."""
    model: str | None = None
    """Null if none was called."""
    calls: int = 0
    tokens: int = 0
    cost_usd: float | None = None
    """Null if it is not known."""

    @property
    def given(self) -> list[Citation]:
        """Every excerpt that the model was given."""
        recalls = [self.recall, *(one.recall for one in self.further)]
        return [cited for recall in recalls for cited in recall.citations]
