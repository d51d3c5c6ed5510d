"""What passes between a memory file and whoever computes its jobs. All of it is plain JSON."""

from typing import Annotated, Any, Literal
from uuid import uuid4

from pydantic import Field
from typing_extensions import TypedDict  # Before Python 3.12, pydantic can check only this one.

from quoth.types.automations import AutomationName
from quoth.types.common.validation import Name, Reason

COMPILE, LESSON, CONSOLIDATE = "compile", "lesson", "consolidate"
KINDS = (COMPILE, LESSON, CONSOLIDATE)
AUTOMATION: dict[str, AutomationName] = {
    COMPILE: "compiling",
    LESSON: "compiling",
    CONSOLIDATE: "consolidating",
}
CALLS = 2  # For one task: the first, and one repair.
MOST_RECORDS = 1000

Remedy = Literal["wait", "retry", "stop"]
"""Pause the compiler, use up one of the job's attempts, or fail the job now."""

Verdict = tuple[int, int, Literal["superseded", "duplicate"]]
"""The `pk` of a fact, that of the fact which displaces it, and how."""

_Count = Annotated[int, Field(ge=0, le=10**9)]


class Item(TypedDict):
    """A record that the model is shown, or a slice of one."""

    pk: int
    id: str
    stamp: str
    """Changes with the record's version, owner and scope."""
    role: str
    speaker: str | None
    said_at: str
    text: str
    start: int
    """Where `text` starts in the record."""
    resume_at: int | None
    """Where the next slice starts, if this is not the last."""
    new: bool
    """One that is not new has been worked on before, and is there for comparison."""
    key: str | None
    subject: str | None
    value: str | None


class CompileTask(TypedDict):
    """A claimed job with all that computing it takes, so that it can run far from the file."""

    job: int
    attempt: int
    kind: str
    subject: int | None
    compiler: str | None
    """A name to look up in the computing process's environment. Private mode has none."""
    timeout: float
    """Seconds, for each call."""
    owner: dict[str, Any]
    """The user, scope, agent and workspace that every item has."""
    items: list[Item]
    hints: list[Item]
    summarize: bool
    cache_key: str
    cached: dict[str, Any] | None


class TokenUsage(TypedDict):
    """One call. None means that it is not known."""

    input_tokens: _Count | None
    output_tokens: _Count | None
    cost_usd: Annotated[float, Field(ge=0, le=1e12)] | None


class CallProblem(TypedDict):
    message: Reason
    remedy: Remedy
    seconds: float | None


class Result(TypedDict):
    """Its limits are checked only when it comes from another process."""

    id: Name
    """So that a result which is delivered twice is charged once."""
    model: Name | None
    calls: Annotated[list[TokenUsage], Field(max_length=CALLS)]
    problem: CallProblem | None
    answer: dict[str, Any] | None
    """As the model gave it, for the cache."""
    records: Annotated[list[dict[str, Any]], Field(max_length=MOST_RECORDS)]
    """What passed the checks, as the fields of new records."""
    verdicts: Annotated[list[Verdict], Field(max_length=MOST_RECORDS)]
    dropped: _Count


def kinds_of(name: AutomationName) -> list[str]:
    """The kinds of job that an automation's runs are, if they are jobs."""
    return [kind for kind in KINDS if AUTOMATION[kind] == name]


def new_result(model: str | None = None) -> Result:
    return Result(
        id=str(uuid4()),
        model=model,
        calls=[],
        problem=None,
        answer=None,
        records=[],
        verdicts=[],
        dropped=0,
    )


class CompilerError(Exception):
    """Its message is stored and shown, so it holds only Quoth's own words."""

    def __init__(self, message: str, remedy: Remedy, seconds: float | None = None) -> None:
        super().__init__(message)
        self.problem = CallProblem(message=message, remedy=remedy, seconds=seconds)
