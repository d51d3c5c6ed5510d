"""Who may see and change what. Every read and write of the engine takes its condition from here."""

from collections.abc import Collection
from dataclasses import dataclass
from types import EllipsisType

from quoth.types.common.clock import to_micros
from quoth.types.errors import Forbidden, InvalidInput
from quoth.types.recall import Question
from quoth.types.settings import ActorFields

from .filters import asks_for, compile_filters
from .sql import NOW, Where, every, one_of, where

SHARED = 0  # The audience of a shared record.
UNNAMED = ""  # The user_id of a record that was written with none.


@dataclass(frozen=True, slots=True, init=False)
class Actor:
    """Who is calling, and the limits on them. The default has none."""

    name: str
    user_id: str | None
    """Acts as this user alone, and may read shared records but not write them."""
    scopes: frozenset[str] | None
    is_person: bool
    """What a person writes has their own approval."""
    holder: str
    """Who stands behind it, such as the maker of a key. Each holder's approval counts once."""

    def __init__(
        self,
        name: str = "library",
        user_id: str | EllipsisType = ...,
        scopes: Collection[str] | EllipsisType = ...,
        is_person: bool = False,
        holder: str | None = None,
    ) -> None:
        """A limit that is malformed, or None by mistake, must not turn into a wider one."""
        given = {"name": name, "user_id": user_id, "scopes": scopes, "is_person": is_person}
        given["holder"] = holder or name
        for field, value in ActorFields.parse({k: v for k, v in given.items() if v is not ...}):
            object.__setattr__(self, field, value)

    @property
    def is_limited(self) -> bool:
        return self.user_id is not None or self.scopes is not None


@dataclass(frozen=True, slots=True)
class Permit:
    """The records that one recall may rank, quote and count."""

    user_id: str | None
    """Whose records. None means every user's."""
    shared: bool
    condition: Where
    """What else they must meet. It names no user, so all users share its result for shared text."""
    scopes: tuple[str, ...]
    """Those that the condition admits."""

    def of_user(self) -> Where:
        """The whole of a permit for one user, as a condition."""
        theirs = "r.audience = (SELECT pk FROM users WHERE user_id = ?)"
        shared = f" OR r.audience = {SHARED}" if self.shared else ""
        return where(theirs + shared, self.user_id) & self.condition


def permit_recall(actor: Actor, question: Question) -> Permit:
    check_all_users(actor, question.all_users, question.user_id)
    user_id = acting_user(actor, question.user_id) or UNNAMED
    scopes = sorted(set(question.scopes))
    if actor.scopes is not None and "scopes" not in question.model_fields_set:
        scopes = scopes if actor.scopes.issuperset(scopes) else sorted(actor.scopes)
    for scope in scopes:
        require_scope(actor, scope, field="scopes")

    filters = compile_filters(question.filters)  # First, as that checks them.
    conditions = [_recallable("r", question, scopes), filters]
    conditions.append(_sources_meet(_recallable("s", question, scopes)))
    if question.session_id is not None:
        conditions.append(where("r.session_id = ?", question.session_id))
    if question.all_users and not question.include_shared:
        conditions.append(where(f"r.audience != {SHARED}"))
    whose = None if question.all_users else user_id
    return Permit(whose, question.include_shared, every(conditions), tuple(scopes))


def readable(actor: Actor, table: str = "r") -> Where:
    """The records that the actor may fetch, list or count, in any state but erased."""
    return _in_reach(actor, table) & _sources_meet(_in_reach(actor, "s"), table)


def writable(actor: Actor) -> Where:
    """Of the readable records, those that the actor may also change."""
    return Where() if actor.user_id is None else where(f"r.audience != {SHARED}")


def has_status(status: str) -> Where:
    if status == "active":
        return live("r") & _sources_meet(live("s"))
    return Where() if status == "all" else where(f"{status_of('r')} = ?", status)


def live(table: str) -> Where:
    """Active and not expired, whatever has become of its sources."""
    return where(f"{table}.status = 'active' AND ifnull({table}.expires_at > {NOW}, 1)")


def status_of(table: str) -> str:
    """SQL for a record's status. A derived record takes that of a source that is not active."""
    own = f"iif({{0}}.status = 'active' AND {{0}}.expires_at <= {NOW}, 'expired', {{0}}.status)"
    return f"""coalesce(
        nullif({own.format(table)}, 'active'),
        iif({table}.derived, (
            SELECT {own.format("s")} {_sources(table)} AND NOT ({live("s").sql}) LIMIT 1
        ), NULL),
        'active')"""


def has_source(condition: Where) -> Where:
    """The record rests on some `s` that meets a condition on its state, owners or scope."""
    return where(f"EXISTS (SELECT 1 {_sources('r')} AND {condition.sql})", *condition.values)


def acting_user(actor: Actor, user_id: str | None, field: str = "user_id") -> str | None:
    """The user that a request is about: the one it names, or the one the actor is bound to."""
    if actor.user_id is None:
        return user_id
    if user_id not in (None, actor.user_id):
        raise Forbidden("names another user than the one this key is bound to", field=field)
    return actor.user_id


def check_all_users(actor: Actor, all_users: bool, user_id: str | None) -> None:
    if all_users:
        require_no_user(actor, user_id, "all_users")


def require_no_user(actor: Actor, user_id: str | None, field: str) -> None:
    """For a field that takes the place of `user_id`."""
    if actor.user_id is not None:
        raise Forbidden("is not allowed for a key that is bound to a user", field=field)
    if user_id is not None:
        raise InvalidInput("cannot be combined with user_id", field=field)


def require_unlimited(actor: Actor) -> None:
    """For what reaches every user and scope of the memory."""
    if actor.is_limited:
        raise Forbidden("A key that is limited to a user or scopes cannot act on a whole project.")


def require_scope(actor: Actor, scope: str, field: str = "scope") -> None:
    if actor.scopes is not None and scope not in actor.scopes:
        allowed = ", ".join(sorted(actor.scopes))
        raise Forbidden(f"is outside this key's scopes, which are {allowed}", field=field)


def require_writable(actor: Actor, *, shared: bool, scope: str, path: str = "") -> None:
    if shared and actor.user_id is not None:
        raise Forbidden("a key bound to a user cannot write shared records", field=f"{path}shared")
    require_scope(actor, scope, field=f"{path}scope")


def _in_reach(actor: Actor, table: str) -> Where:
    conditions = [where(f"{table}.status != 'erased'")]
    if actor.user_id is not None:
        conditions.append(
            where(f"{table}.user_id = ? OR {table}.audience = {SHARED}", actor.user_id)
        )
    if actor.scopes is not None:
        conditions.append(one_of(f"{table}.scope", sorted(actor.scopes)))
    return every(conditions)


def _recallable(table: str, question: Question, scopes: list[str]) -> Where:
    column = f"{table}.scope"  # For a list, even of one, SQLite builds a table at every call.
    in_scope = where(f"{column} = ?", *scopes) if len(scopes) == 1 else one_of(column, scopes)
    conditions = [live(table), in_scope]
    for column in ("agent_id", "workspace"):
        if (value := getattr(question, column)) is not None:
            conditions.append(where(f"ifnull({table}.{column} = ?, 1)", value))
    if question.as_of is not None:
        conditions.append(where(f"{table}.occurred_at <= ?", to_micros(question.as_of)))
    if not asks_for(question.filters, "role", {"system"}):  # Those words were not for the user.
        conditions.append(where(f"{table}.role != 'system' OR {table}.kind != 'message'"))
    if table == "s":  # A source must reach everyone that its derived record reaches.
        conditions.append(where(f"s.audience IN ({SHARED}, r.audience)"))
    return every(conditions)


def _sources(table: str) -> str:
    return f"FROM ancestors a CROSS JOIN records s ON s.pk = a.ancestor WHERE a.record = {table}.pk"


def _sources_meet(condition: Where, table: str = "r") -> Where:
    """A derived record is visible only while every one of its sources is."""
    hidden_source = f"SELECT 1 {_sources(table)} AND NOT ({condition.sql})"
    return where(f"NOT {table}.derived OR NOT EXISTS ({hidden_source})", *condition.values)
