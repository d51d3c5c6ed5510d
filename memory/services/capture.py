"""Store what agents' hooks send, as far as the project's policy allows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import model_validator

from accounts.access import Caller
from quoth.engine.records.workspaces import GLOBAL, HOME, unless_global
from quoth.engine.sessions.rewinds import Rewind
from quoth.engine.statements.certainty import states_something
from quoth.types.common.validation import Input
from quoth.types.messages import Window, left_out_of
from quoth.types.records import LeftOut, NewRecord, Stored
from quoth.types.settings import CapturePolicy

from . import records
from .projects.files import memory_for


class NewCapture(Input):
    records: Window | None = None
    rewind: Rewind | None = None
    """Turns that the user went back on. They are abandoned before `records` are stored."""

    @model_validator(mode="after")
    def _has_something(self) -> Self:
        if not (self.records or self.rewind):
            raise ValueError("needs records or a rewind")
        return self


@dataclass(frozen=True, slots=True)
class Captured:
    capture: CapturePolicy
    records: list[Stored]
    """Those that the policy kept, in the order they were sent."""
    left_out: list[LeftOut]


def capture(caller: Caller, data: Mapping[str, Any]) -> Captured:
    with memory_for(caller, "write") as memory:
        policy = memory.settings().capture
        given = NewCapture.parse(data)
        if given.rewind:
            memory.rewind(given.rewind)
    offered = given.records or []
    said = [(at, record) for at, message in enumerate(offered) for record in message.records()]
    kept = [(at, _placed(record)) for at, record in said if _is_wanted(record, policy)]
    stored = records.add(caller, {"records": [one for _, one in kept]}).records if kept else []
    placed = [replace(one, message=at) for (at, _), one in zip(kept, stored, strict=True)]
    return Captured(policy, placed, left_out_of(offered, when_stored=True))


def _placed(record: NewRecord) -> NewRecord:
    """A chat is global only if it says so. The mark keeps it global through an export."""
    if record.workspace is None:
        return record.model_copy(update={"workspace": HOME})
    if unless_global(record.workspace):
        return record
    marked = record.metadata | {GLOBAL: True}
    return record.model_copy(update={"workspace": None, "metadata": marked})


def _is_wanted(record: NewRecord, policy: CapturePolicy) -> bool:
    if policy == "preferences":
        return record.role == "user" and states_something(record.text)
    return policy == "sessions"
