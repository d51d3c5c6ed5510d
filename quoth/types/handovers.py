"""Work that one agent hands to another: a to-do, with an addressee and evidence."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from .common.validation import Flag, Input, Name, RecordId, Text, UserId
from .records import DEFAULT_SCOPE

TODO, DONE = "todo", "done"  # Tags.
FOR = "for:"  # Begins the tag that names a to-do's addressee.
EVIDENCE = "evidence"  # The type of a link.
MOST_EVIDENCE = 20


def address(agent: str) -> str:
    """The tag for an agent. "Claude Code" and "claude-code" are one."""
    return FOR + re.sub(r"[\s_-]+", "-", agent.strip().casefold())


def _addressable(agent: str) -> str:
    if len(address(agent)) > 100:
        raise ValueError("is too long for an agent's name")
    return agent


class Handover(Input):
    text: Text
    """What is to be done."""
    to: Annotated[Name, AfterValidator(_addressable)]
    """The agent whose brief it leads, such as `codex`."""
    evidence: Annotated[list[RecordId], Field(max_length=MOST_EVIDENCE)] = []
    """The ids of records that the agent should read with it."""
    name: Name | None = None
    """Who hands it over."""
    user_id: UserId = None
    """Whose memory this is. Without one it belongs to the project's unnamed user."""
    workspace: Name | None = None
    scope: Name = DEFAULT_SCOPE
    shared: Flag = False
    """Let it reach that agent whichever user it works for."""
