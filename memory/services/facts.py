"""Facts, profiles, verdicts and the review queue."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.types.facts import FactPage, Named, Profile, ProposalPage, VerdictPage
from quoth.types.records import Record

from .projects.files import memory_for


def search(caller: Caller, params: Mapping[str, Any]) -> FactPage:
    with memory_for(caller, "read") as memory:
        return memory.facts(**params)


def profile(caller: Caller, params: Mapping[str, Any]) -> Profile:
    with memory_for(caller, "read") as memory:
        return memory.profile(**params)


def named(caller: Caller, params: Mapping[str, Any]) -> list[Named]:
    with memory_for(caller, "read") as memory:
        return memory.named(**params)


def verdicts(caller: Caller, params: Mapping[str, Any]) -> VerdictPage:
    with memory_for(caller, "read") as memory:
        return memory.verdicts(**params)


def undo_verdict(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Record:
    with memory_for(caller, "write") as memory:
        return memory.undo_verdict(record_id, **data)


def proposals(caller: Caller, params: Mapping[str, Any]) -> ProposalPage:
    with memory_for(caller, "read") as memory:
        return memory.proposals(**params)


def review(caller: Caller, record_id: str, data: Mapping[str, Any]) -> Record:
    """A key needs `admin`, or any agent that may write could approve another's proposals."""
    with memory_for(caller, "admin" if caller.key else "write") as memory:
        return memory.review(record_id, **data)
