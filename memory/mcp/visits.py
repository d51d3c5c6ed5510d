"""Who is calling a tool, and what their connection sets.

The host sets the headers and the model writes the arguments, so no argument gets past a header.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from accounts.access import Caller
from quoth.engine.records.workspaces import GLOBAL, HOME, unless_global
from quoth.types.common.nulls import without_nulls
from quoth.types.errors import Forbidden

from ..services import briefs
from .arguments import ForUser, InWorkspace

_KEEP_QUERY = {None: "default", "on": "if_captured", "off": "never"}


@dataclass(frozen=True, slots=True)
class Visit:
    caller: Caller
    user_agent: str
    host: InWorkspace
    """The user and workspace of the headers."""
    origin: str
    """Of the host's workspace, as `quoth.workspace.find` names it."""
    wants_brief: bool
    capture: str | None
    """`on` or `off` for a coding agent, whose queries may repeat its user's prompts."""
    agent: str | None
    """What the host calls its agent. Work is handed to it, and it signs, under that name."""
    reply_headers: dict[str, str] = field(default_factory=dict)

    def user_id(self, given: ForUser) -> str | None:
        if self.host.user_id and given.user_id not in (None, self.host.user_id):
            raise Forbidden(
                "names another user than the one this connection is for; leave it out",
                field="user_id",
            )
        return given.user_id or self.host.user_id

    def as_user(self, given: ForUser) -> Caller:
        """For a service that takes no `user_id`: the caller, bound to the user that was named."""
        user_id = self.user_id(given) or self.caller.user_id
        if self.caller.user_id not in (None, user_id):
            raise Forbidden("names another user than the one this key is bound to", field="user_id")
        return replace(self.caller, user_id=user_id)

    @property
    def signature(self) -> str | None:
        """Without a name from its host, an agent goes by that of its key."""
        return self.agent or (self.caller.key.name if self.caller.key else None)

    @property
    def confined_to(self) -> str | None:
        return unless_global(self.host.workspace)

    def workspace(self, given: InWorkspace) -> str | None:
        """The one that was named. `GLOBAL` is kept, as a read of it finds global memory alone."""
        if (named := given.workspace or self.host.workspace) is None:
            return None
        named = unless_global(named) or GLOBAL
        if self.confined_to and named not in (self.confined_to, GLOBAL):
            raise Forbidden(
                'is not the one this connection is for; leave it out, or say "global"',
                field="workspace",
            )
        return named

    def to_store_in(self, given: InWorkspace, *, is_chat: bool) -> str | None:
        """A chat, and whatever is said in the home folder, is global only on request."""
        if (named := self.workspace(given)) is None and (is_chat or self.origin == "home"):
            return HOME
        return unless_global(named)

    def to_search(self, given: InWorkspace) -> str | None:
        """None covers all of a user's workspaces, which a confined connection never does."""
        named = self.workspace(given)
        return named if self.confined_to else unless_global(named)

    def require_in_reach(self, given: ForUser, record_id: str, permission: str) -> None:
        if self.confined_to:
            briefs.require_in_workspace(
                self.as_user(given), permission, record_id, self.confined_to
            )

    def fields(self, given: InWorkspace, *leave_out: str, workspace: str | None) -> dict[str, Any]:
        """The arguments under the same names, as a service takes them."""
        owner = {"user_id": self.user_id(given), "workspace": workspace}
        return without_nulls(given.model_dump(exclude=set(leave_out)) | owner)

    def question(self, given: InWorkspace, *leave_out: str) -> dict[str, Any]:
        fields = self.fields(given, *leave_out, workspace=self.to_search(given))
        return fields | {"keep_query": _KEEP_QUERY[self.capture]}
