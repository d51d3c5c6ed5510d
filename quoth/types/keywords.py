"""Methods' keyword arguments, for type checkers. `make format` writes this file."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, Required, TypedDict

Object = Any
"""A dictionary, or the input or result that has its fields."""


class Assessor(TypedDict, total=False):
    name: str | None
    user_id: str


class Backfill(TypedDict, total=False):
    dry_run: bool


class BriefQuery(TypedDict, total=False):
    user_id: str
    agent_id: str | None
    for_agent: str | None
    workspace: str | None
    scopes: Sequence[str] | None
    include_shared: bool
    topic: str | None
    token_budget: int


class Confirmation(TypedDict, total=False):
    anchor: Required[Object]
    reason: str | None


class Documents(TypedDict, total=False):
    files: Sequence[Object]
    problems: Sequence[Object]


class Edit(TypedDict, total=False):
    text: str | None
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    expires_at: date | str | None
    reason: str | None
    version: int | None


class Expectation(TypedDict, total=False):
    expected: Sequence[str]
    expected_answer: str | None
    unanswerable: bool


class Explained(TypedDict, total=False):
    reason: str | None


class ExportRequest(TypedDict, total=False):
    user_id: str
    reason: str | None


class Forgetting(TypedDict, total=False):
    reason: str | None
    tombstone: bool


class Handover(TypedDict, total=False):
    to: Required[str]
    evidence: Sequence[str]
    name: str | None
    user_id: str
    workspace: str | None
    scope: str
    shared: bool


class HistoryQuery(TypedDict, total=False):
    limit: int
    cursor: str | None


class JudgeRequest(TypedDict, total=False):
    decisions: Required[Sequence[Object]]
    hunks: Required[Sequence[Object]]
    dry_run: bool


class Justified(TypedDict, total=False):
    reason: Required[str]


class LedgerQuery(TypedDict, total=False):
    since: date | None
    until: date | None


class Lookup(TypedDict, total=False):
    workspaces: Required[Sequence[str]]
    history: bool


class NewCases(TypedDict, total=False):
    cases: Required[Sequence[Object]]
    dry_run: bool


class NewDecision(TypedDict, total=False):
    text: Required[str]
    rationale: str | None
    workspace: Required[str]
    anchor: Required[Object]
    rules: Sequence[Object]
    supersedes: str | None
    author: str | None
    scope: str
    shared: bool | None


class NewEvaluation(TypedDict, total=False):
    label: str | None
    limit: int
    answers: bool


class NewFeedback(TypedDict, total=False):
    rating: Required[Literal["up", "down"] | None]
    note: str | None
    record_ids: Sequence[str] | None


class NewGuardRun(TypedDict, total=False):
    workspace: Required[str]
    branch: str | None
    change: Required[str]
    files: Required[int]
    findings: Sequence[Object]
    dry_run: bool


class NewOverride(TypedDict, total=False):
    by: Required[str]
    reason: Required[str]


class NewRecord(TypedDict, total=False):
    kind: Literal["message", "note", "document", "code", "fact", "summary", "lesson", "decision"]
    user_id: str
    agent_id: str | None
    workspace: str | None
    session_id: str | None
    role: Literal["user", "assistant", "system", "tool", "developer"]
    speaker: str | None
    occurred_at: date | str | None
    external_id: str | None
    scope: str
    shared: bool
    tags: Sequence[str]
    metadata: Mapping[str, Any]
    provenance: Object | None
    links: Sequence[Object]
    citations: Sequence[Object]
    expires_at: date | str | None
    key: str | None


class NewTuning(TypedDict, total=False):
    limit: int


class OneUser(TypedDict, total=False):
    user_id: str


class ProfileQuery(TypedDict, total=False):
    user_id: str
    agent_id: str | None
    workspace: str | None
    scopes: Sequence[str] | None
    include_shared: bool
    as_of: date | str | None
    token_budget: int


class Question(TypedDict, total=False):
    messages: Sequence[Object] | None
    profile: bool | None
    user_id: str
    all_users: bool
    include_shared: bool
    agent_id: str | None
    workspace: str | None
    session_id: str | None
    scopes: Sequence[str]
    filters: Mapping[str, Any]
    limit: int
    token_budget: int
    context: bool
    min_score: float | None
    now: date | str | None
    as_of: date | str | None
    exclude: Object | None
    rerank: bool
    explain: bool
    keep_query: Literal["default", "if_captured", "never"]


class RetentionOrder(TypedDict, total=False):
    at: date | str | None
    expect: str


class RetentionPlan(TypedDict, total=False):
    retention: Sequence[Object] | None


class Review(TypedDict, total=False):
    approve: Required[bool]
    reviewer: str | None
    text: str | None
    tags: Sequence[str] | None
    version: int | None
    reason: str | None


class Reviews(TypedDict, total=False):
    approve: Required[bool]
    reviewer: str | None
    ids: Sequence[str]
    user_id: str
    all_users: bool
    reason: str | None
    dry_run: bool
    expect: str


class SessionWindow(TypedDict, total=False):
    user_id: str
    wait: bool


class SourceName(TypedDict, total=False):
    name: Required[str]
    user_id: str


class Survey(TypedDict, total=False):
    branch: Required[str]
    commit: Required[str]
    committed_at: Required[date | str]
    sightings: Required[Sequence[Object]]


class Switching(TypedDict, total=False):
    reason: str | None


class TrialRequest(TypedDict, total=False):
    compiler: str | None


class UserQuery(TypedDict, total=False):
    user_id: str


class AskRequest(Question, total=False):
    max_recalls: int


class NewAssessment(Assessor, total=False):
    reason: Required[str]
    version: int | None


class NewSync(SourceName, total=False):
    files: Required[Sequence[Object]]
    problems: Sequence[Object]
    shared: bool | None
    scope: str | None
    workspace: str | None
    checkout: str | None
    include: Sequence[str] | None
    exclude: Sequence[str] | None
    stale_after_days: int | None
    folder: str | None
    force: bool


class Outage(SourceName, total=False):
    detail: Required[str]


class Paging(TypedDict, total=False):
    limit: int
    cursor: str | None


class Rehearsable(Justified, total=False):
    dry_run: bool
    expect: str


class Rollback(Justified, total=False):
    to_version: Required[int]
    version: int | None


class SettingsChange(TypedDict, total=False):
    embedding_model: str
    timezone: str
    mode: Literal["private", "intelligence"]
    compiler: str | None
    spending_cap_usd: float | None
    token_cap: int | None
    capture: Literal["manual", "preferences", "sessions"]
    require_approval: bool
    approvals_required: int
    redact_secrets: bool
    redact_personal: bool
    retention: Sequence[Object]
    retention_limit: int | None
    tuning_limit: int
    keep_query_text: bool
    keep_runs_days: int
    keep_logs_days: int
    reason: str | None
    derived: Literal["keep", "purge"] | None


class Stopping(Switching, total=False):
    clear_queue: bool


class UserChange(OneUser, total=False):
    timezone: str | None


class WhyNot(Question, total=False):
    query: str
    record_id: Required[str]


class AssessmentQuery(Paging, total=False):
    user_id: str


class DecisionQuery(TypedDict, total=False):
    limit: int
    cursor: str | None
    workspace: str | None
    status: Literal["active", "superseded", "retired", "proposed"] | Literal["all"]
    freshness: Literal["fresh", "stale", "orphaned"] | Literal["unchecked"] | None
    q: str | None


class EntityQuery(TypedDict, total=False):
    limit: int
    cursor: str | None
    type: Literal["user", "session", "agent", "workspace", "scope"]
    user_id: str
    unnamed: bool
    q: str | None
    order: Literal["recent", "name"]


class FactQuery(TypedDict, total=False):
    limit: int
    cursor: str | None
    user_id: str
    unnamed: bool
    kind: Literal["fact", "lesson", "summary"]
    key: str | None
    entity: str | None
    q: str | None
    history: bool


class FileQuery(Paging, total=False):
    q: str | None


class GuardRunQuery(Paging, total=False):
    workspace: str | None
    verdict: Literal["clear", "advised", "blocked", "overridden"] | None
    decision_id: str | None


class JobQuery(Paging, total=False):
    status: Literal["pending", "running", "failed"] | None
    kind: str | None


class Listing(TypedDict, total=False):
    limit: int
    cursor: str | None
    user_id: str
    unnamed: bool
    agent_id: str | None
    workspace: str | None
    session_id: str | None
    external_id: str | None
    kind: (
        Literal["message", "note", "document", "code", "fact", "summary", "lesson", "decision"]
        | None
    )
    role: Literal["user", "assistant", "system", "tool", "developer"] | None
    scope: str | None
    tag: str | None
    shared: bool | None
    status: (
        Literal["active", "revoked", "abandoned", "expired", "outdated", "proposed", "rejected"]
        | Literal["all"]
    )
    since: date | str | None
    until: date | str | None
    q: str | None
    loose: bool
    order: Literal["newest", "oldest"] | None


class OutcomeQuery(Paging, total=False):
    only: Literal["changed", "better", "worse", "missed", "misread", "wrong", "ungraded"] | None


class RunQuery(Paging, total=False):
    user_id: str
    record_id: str | None
    empty: bool
    slow: bool
    rating: Literal["up", "down"] | None
    interface: str | None
    q: str | None


class RunReceiptQuery(Paging, total=False):
    automation: Literal["compiling", "consolidating", "retention", "tuning"] | None
    outcome: (
        Literal[
            "running", "done", "limited", "paused", "stopped", "discarded", "failed", "interrupted"
        ]
        | None
    )


class Selector(Rehearsable, total=False):
    user_id: str
    session_id: str
    ids: Sequence[str]
    all_users: bool
    filters: Mapping[str, Any]
    q: str
    loose: bool
    status: (
        Literal["active", "revoked", "abandoned", "expired", "outdated", "proposed", "rejected"]
        | Literal["all"]
    )


class SourceQuery(Paging, total=False):
    user_id: str
    name: str | None
    degraded: bool


class DueQuery(Paging, total=False):
    retention: Sequence[Object] | None
    at: date | str | None


class MemoryAuditQuery(Paging, total=False):
    action: str | None
    actor: str | None
    since: date | str | None
    until: date | str | None
    user_id: str
    record_id: str | None


class Move(Selector, total=False):
    to_user_id: str
    to_scope: str | None


class ProposalQuery(UserQuery, total=False):
    limit: int
    cursor: str | None
    record_id: str | None


class VerdictQuery(UserQuery, total=False):
    limit: int
    cursor: str | None
