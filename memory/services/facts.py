"""Facts, profiles, verdicts and the review queue."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.engine.served import ServedMemory
from quoth.types.records import Record
from quoth.types.selections import Changed

from .projects.files import delegate, memory_for

search = delegate("read", ServedMemory.facts)
by_user = delegate("read", ServedMemory.facts_by_user)
profile = delegate("read", ServedMemory.profile)
named = delegate("read", ServedMemory.named)
verdicts = delegate("read", ServedMemory.verdicts)
undo_verdict = delegate("write", ServedMemory.undo_verdict)
proposals = delegate("read", ServedMemory.proposals)


def review(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Record:
    with memory_for(caller, _to_review(caller)) as memory:
        return memory.review(record_id, **data)


def review_many(caller: Caller, data: Mapping[str, Any]) -> Changed:
    with memory_for(caller, _to_review(caller)) as memory:
        return memory.review_many(**data)


def _to_review(caller: Caller) -> str:
    """A key needs `admin`, or any agent that may write could approve another's proposals."""
    return "admin" if caller.key else "write"
