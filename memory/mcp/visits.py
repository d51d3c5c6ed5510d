"""Who is calling a tool, and the user and workspace that their connection supplies."""

from dataclasses import dataclass, field, replace
from typing import Any

from accounts.access import Caller

from ..engine import Forbidden
from .arguments import GLOBAL, ForUser, InWorkspace


@dataclass(frozen=True, slots=True)
class Visit:
    caller: Caller
    user_agent: str
    defaults: InWorkspace
    origin: str
    """Of the default workspace, as `quoth.workspace.find` names it."""
    wants_brief: bool
    reply_headers: dict[str, str] = field(default_factory=dict)

    def user_id(self, given: ForUser) -> str | None:
        return given.user_id or self.defaults.user_id

    def workspace(self, given: InWorkspace) -> str | None:
        named = given.workspace or self.defaults.workspace
        return None if named is None or named.lower() == GLOBAL else named

    def fields(self, given: InWorkspace, *leave_out: str) -> dict[str, Any]:
        """The arguments under the same names, as a service takes them."""
        owner = {"user_id": self.user_id(given), "workspace": self.workspace(given)}
        fields = given.model_dump(exclude=set(leave_out)) | owner
        return {name: value for name, value in fields.items() if value is not None}

    def as_user(self, given: ForUser) -> Caller:
        """For a service that takes no `user_id`: the caller, bound to the user that was named."""
        user_id = self.user_id(given) or self.caller.user_id
        if self.caller.user_id not in (None, user_id):
            raise Forbidden("names another user than the one this key is bound to", field="user_id")
        return replace(self.caller, user_id=user_id)
