"""The keyword arguments of each verb, for type checkers. The server checks their values."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, Required, TypedDict

from .results import Citation

Time = date | str
Kind = Literal["message", "note", "document", "code", "fact", "summary", "lesson", "decision"]
Role = Literal["user", "assistant", "system", "developer", "tool"]
Status = Literal["active", "revoked", "abandoned", "expired", "outdated", "proposed", "rejected"]


class Once(TypedDict, total=False):
    idempotency_key: str | None
    """Each call makes its own. Give one to carry the promise across a restart of your program."""


class Waiting(Once, total=False):
    wait: bool


class Owner(TypedDict, total=False):
    user_id: str


class UserChange(Owner, total=False):
    timezone: str | None


class Place(Owner, total=False):
    agent_id: str | None
    workspace: str | None


class Paging(TypedDict, total=False):
    limit: int
    cursor: str | None


class Fields(Place, total=False):
    kind: Kind
    session_id: str | None
    role: Role
    speaker: str | None
    occurred_at: Time | None
    external_id: str | None
    scope: str
    shared: bool
    tags: Sequence[str]
    metadata: Mapping[str, Any]
    provenance: Mapping[str, str] | None
    links: Sequence[Mapping[str, str]]
    citations: Sequence[Citation | Mapping[str, Any]]
    expires_at: Time | None
    key: str | None


class Remember(Fields, Waiting, total=False):
    pass


class Window(Owner, Waiting, total=False):
    pass


class Question(Place, total=False):
    all_users: bool
    include_shared: bool
    session_id: str | None
    scopes: Sequence[str]
    filters: Mapping[str, Any]
    limit: int
    token_budget: int
    min_score: float | None
    now: Time | None
    as_of: Time | None
    exclude: Mapping[str, Sequence[Any]] | None
    rerank: bool
    explain: bool
    keep_query: Literal["default", "if_captured", "never"]


class Listing(Place, Paging, total=False):
    unnamed: bool
    session_id: str | None
    external_id: str | None
    kind: Kind | None
    role: Role | None
    scope: str | None
    tag: str | None
    shared: bool | None
    status: Status | Literal["all"]
    since: Time | None
    until: Time | None
    q: str | None
    order: Literal["newest", "oldest"] | None


class EntityQuery(Owner, Paging, total=False):
    type: Literal["user", "session", "agent", "workspace", "scope"]
    q: str | None
    order: Literal["recent", "name"]


class FactQuery(Owner, Paging, total=False):
    unnamed: bool
    kind: Literal["fact", "lesson", "summary"]
    key: str | None
    entity: str | None
    q: str | None
    history: bool


class ProfileQuery(Place, total=False):
    scopes: Sequence[str] | None
    include_shared: bool
    as_of: Time | None
    token_budget: int


class BriefQuery(Place, total=False):
    scopes: Sequence[str] | None
    include_shared: bool
    topic: str | None
    token_budget: int


class Edit(Once, total=False):
    text: str | None
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    expires_at: Time | None
    reason: str | None
    version: int | None


class Forgetting(Once, total=False):
    reason: str | None
    tombstone: bool


class Justified(Once, total=False):
    reason: Required[str]


class Rollback(Justified, total=False):
    to_version: Required[int]
    version: int | None


class Rehearsable(Justified, total=False):
    dry_run: bool


class Selector(Rehearsable, total=False):
    user_id: str
    session_id: str
    ids: Sequence[str]
    all_users: bool
    filters: Mapping[str, Any]
    q: str
    status: Status | Literal["all"]


class Move(Selector, total=False):
    to_user_id: str
    to_scope: str | None


class Feedback(TypedDict, total=False):
    rating: Required[Literal["up", "down"] | None]
    note: str | None
