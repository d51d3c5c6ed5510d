"""Have the project's model answer a question. Every interface asks through here."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from accounts.access import Caller
from quoth.types.ask import Answer
from quoth.types.errors import Busy

from . import runs
from .jobs import idleness
from .projects.files import memory_for
from .recall import count
from .usage import meter
from .usage.slots import Slots

AT_ONCE = 32  # A project's twice as many leave it room to wait for other things.

_WAITING = Slots(AT_ONCE)


def ask(caller: Caller, data: Mapping[str, Any]) -> Answer:
    """It takes `read`, so that what only answers questions need not be able to change memory."""
    with memory_for(caller, "read") as memory, _WAITING.hold(caller) as has_slot:
        if not has_slot:
            raise Busy("Too many questions are waiting for the model. Try again in a moment.")
        meter.admit(caller, "recall")
        idleness.interrupt()
        inquiry, trace = memory.begin_ask(caller.interface, data, may_spend=caller.can("write"))
        count(caller, trace)  # Now, as its user may be erased while the model thinks.
        try:
            return inquiry.answer()
        finally:
            runs.keep(caller, replace(trace, asked=inquiry.as_kept()))


def compiler(caller: Caller) -> str | None:
    """The name of the one that would answer, if any would."""
    with memory_for(caller, "read") as memory:
        current = memory.settings()
    return current.compiler if current.mode == "intelligence" else None
