"""What the tools take. Every word of a description is sent with each of an agent's prompts."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema

from quoth.types import limits
from quoth.types.common.validation import (
    BadField,
    Flag,
    Input,
    Name,
    Pointer,
    Prompt,
    Reason,
    RecordId,
    Tags,
    Text,
    Whole,
)
from quoth.types.messages import Message
from quoth.types.records import Filters, Kind, NewRecord, Offset, Role
from quoth.types.settings import CapturePolicy, Days, Mode, RetentionRules

TAGGED_KINDS = ("todo", "mistake")  # These are notes, marked with a tag of that name.

Budget = Annotated[Whole, Field(ge=1, le=limits.TOKEN_BUDGET)]


class ForUser(Input):
    user_id: Name | None = None


class InWorkspace(ForUser):
    workspace: Name | None = None
    """Omit, or "global"."""


class Remember(InWorkspace):
    text: Text
    kind: Literal["note", "todo", "decision", "mistake"] = "note"
    tags: Tags = []
    closes: RecordId | None = None
    """A to-do that this finishes."""
    scope: Name | None = None


class HandOver(InWorkspace):
    text: Text
    to: Name
    """E.g. codex, claude-code"""
    evidence: list[RecordId] = []
    scope: Name | None = None


class Assess(ForUser):
    record_id: RecordId
    action: Literal["endorse", "dispute", "withdraw"]
    reason: Reason | None = None


_TURN_FIELDS = {
    "role": {"type": "string", "enum": [*get_args(Role), "developer"]},
    **{name: {"type": "string"} for name in ("text", "speaker", "occurred_at")},
}


def _with_no_owner(turn: Any) -> Any:
    """Whose a turn is, and who may see it, are the connection's to say."""
    for name in turn if isinstance(turn, dict) else ():
        if name in NewRecord.model_fields and name not in _TURN_FIELDS and turn[name] is not None:
            raise BadField(name, "is not a field of a turn")
    return turn


# A host may pass an SDK's messages as they are. A model is shown only the plain form.
Turn = Annotated[
    Message,
    BeforeValidator(_with_no_owner),
    WithJsonSchema({"type": "object", "properties": _TURN_FIELDS, "additionalProperties": True}),
]


class RememberSession(InWorkspace):
    session_id: Name
    messages: Annotated[
        list[Turn], Field(min_length=1, max_length=limits.RECORDS_PER_WRITE, fail_fast=True)
    ]
    scope: Name | None = None


class Scoped(InWorkspace):
    scopes: list[Name] | None = None


class Recall(Scoped):
    query: Prompt | None = None
    messages: Annotated[list[Turn], Field(max_length=limits.CHAT_MESSAGES, fail_fast=True)] = []
    """The chat so far, in place of query."""
    profile: Flag | None = None
    """Begin with the user's profile."""
    token_budget: Budget = 1600
    session_id: Name | None = None
    filters: Filters | None = None
    """E.g. {"tags": "x", "occurred_at": {"gte": DATE}}"""


class Ask(Scoped):
    query: Prompt
    filters: Filters | None = None


class Resume(Scoped):
    topic: str | None = None
    token_budget: Budget = 1200


class Search(Scoped):
    query: Prompt
    kind: Literal[Kind, "todo", "mistake"] | None = None
    limit: Annotated[Whole, Field(ge=1, le=50)] = 10
    offset: Annotated[Whole, Field(ge=0, lt=limits.RESULTS)] = 0


class Open(ForUser):
    record_id: RecordId
    offset: Offset = 0


class Forget(ForUser):
    record_id: RecordId
    confirm: Flag = False
    reason: Reason | None = None


class Configure(Input):
    # Listed one by one, so that no setting which names an address can ever be among them.
    mode: Mode | None = None
    """intelligence sends memory to the compiler's provider."""
    compiler: Name | None = None
    """A name that the server offers."""
    derived: Literal["keep", "purge"] | None = None
    """Compiled facts, on leaving intelligence."""
    spending_cap_usd: Annotated[float, Field(strict=True)] | None = None
    token_cap: Whole | None = None
    capture: CapturePolicy | None = None
    """What hooks store unasked."""
    require_approval: Flag | None = None
    approvals_required: Whole | None = None
    redact_secrets: Flag | None = None
    redact_personal: Flag | None = None
    embedding_model: Pointer | None = None
    timezone: Name | None = None
    retention: RetentionRules | None = None
    retention_limit: Whole | None = None
    tuning_limit: Whole | None = None
    keep_query_text: Flag | None = None
    keep_runs_days: Days | None = None
    keep_logs_days: Days | None = None
    reason: Reason | None = None
