"""A project's compiler: its state, its costs, and the work that it is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from accounts.access import Caller
from quoth.engine.compiler.providers import endpoints
from quoth.engine.compiler.providers.endpoints import CompilerOffer
from quoth.engine.memory import Memory
from quoth.engine.served import ServedMemory
from quoth.types.compiler import Trial
from quoth.types.errors import Busy, InvalidInput

from .projects.files import delegate, in_every_memory, memory_for
from .usage.slots import Slots

status = delegate("admin", ServedMemory.compiler_status)
ledger = delegate("read", ServedMemory.ledger)
backfill = delegate("admin", ServedMemory.backfill)
consolidate = delegate("admin", ServedMemory.consolidate)
purge = delegate("admin", ServedMemory.purge)

_TESTS = Slots(2)


@dataclass(frozen=True, slots=True)
class Offers:
    results: list[CompilerOffer]


def offers(caller: Caller) -> Offers:
    caller.require("admin")
    return Offers(endpoints.offers())


def require_offered(name: object) -> None:
    if name is not None and name not in (offered := endpoints.names()):
        choice = f"one of {', '.join(offered)}" if offered else "defined first"
        message = f"must be {choice}. The server's operator defines compilers in QUOTH_COMPILERS"
        raise InvalidInput(message, field="compiler")


def try_out(caller: Caller, data: Mapping[str, Any]) -> Trial:
    with memory_for(caller, "admin") as memory, _TESTS.take(caller) as has_slot:
        require_offered(data.get("compiler"))
        if not has_slot:
            raise Busy("Other tests of compilers are under way. Try again in a moment.")
        return memory.try_compiler(**data)


def consolidate_everywhere() -> None:
    in_every_memory("consolidation", partial(Memory.consolidate, nightly=True))


CHORES: dict[Callable[[], object], float] = {consolidate_everywhere: 3600}
