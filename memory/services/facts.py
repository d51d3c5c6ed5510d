"""Facts, profiles, verdicts and the review queue."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from accounts import keys
from accounts.access import Caller
from quoth.engine.served import ServedMemory
from quoth.types.facts import ProposalPage
from quoth.types.records import Record
from quoth.types.selections import Changed

from .projects.files import actor_of, delegate, memory_for

search = delegate("read", ServedMemory.facts)
by_user = delegate("read", ServedMemory.facts_by_user)
profile = delegate("read", ServedMemory.profile)
named = delegate("read", ServedMemory.named)
verdicts = delegate("read", ServedMemory.verdicts)
undo_verdict = delegate("write", ServedMemory.undo_verdict)


def proposals(caller: Caller, params: Mapping[str, Any]) -> ProposalPage:
    with _as_reviewer(caller, "read") as memory:
        return memory.proposals(**params)


def approvals_required(caller: Caller) -> int:
    with memory_for(caller, "read") as memory:
        return memory.settings().approvals_required


def review(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Record:
    with _as_reviewer(caller, _to_review(caller)) as memory:
        return memory.review(record_id, **data)


def review_many(caller: Caller, data: Mapping[str, Any]) -> Changed:
    with _as_reviewer(caller, _to_review(caller)) as memory:
        return memory.review_many(**data)


@contextmanager
def _as_reviewer(caller: Caller, permission: str) -> Iterator[ServedMemory]:
    with memory_for(caller, permission) as memory:
        yield memory.acting_as(actor_of(caller, holder=keys.holder(caller)))


def _to_review(caller: Caller) -> str:
    """A key needs `admin`, or any agent that may write could approve another's proposals."""
    return "admin" if caller.key else "write"
