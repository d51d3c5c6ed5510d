"""Code decisions, and the guard's runs and overrides."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.types.decisions import (
    Decided,
    Decision,
    DecisionCounts,
    DecisionPage,
    GuardRun,
    GuardRunPage,
    Judgement,
    Surveyed,
)

from .projects.files import memory_for
from .usage import meter
from .usage.slots import Slots

_JUDGEMENTS = Slots(2)


def decide(caller: Caller, data: Mapping[str, Any]) -> Decided:
    with memory_for(caller, "write") as memory:
        meter.admit(caller, "write")
        decided = memory.decide(**data)
    meter.count_records(caller, [] if decided.duplicate else [None])
    return decided


def confirm(caller: Caller, decision_id: str, data: Mapping[str, Any]) -> Decision:
    with memory_for(caller, "write") as memory:
        return memory.confirm_decision(decision_id, **data)


def retire(caller: Caller, decision_id: str, data: Mapping[str, Any]) -> Decision:
    with memory_for(caller, "write") as memory:
        return memory.retire_decision(decision_id, **data)


def get(caller: Caller, decision_id: str) -> Decision:
    with memory_for(caller, "read") as memory:
        return memory.decision(decision_id)


def search(caller: Caller, params: Mapping[str, Any]) -> DecisionPage:
    with memory_for(caller, "read") as memory:
        return memory.decisions(**params)


def counts(caller: Caller, workspace: str | None = None) -> DecisionCounts:
    """The decisions in force, by freshness."""
    with memory_for(caller, "read") as memory:
        return memory.decision_counts(workspace=workspace)


def governing(caller: Caller, data: Mapping[str, Any]) -> DecisionPage:
    with memory_for(caller, "read") as memory:
        return memory.governing_decisions(**data)


def report_freshness(caller: Caller, data: Mapping[str, Any]) -> Surveyed:
    with memory_for(caller, "write") as memory:
        return memory.report_freshness(**data)


def guard(caller: Caller, data: Mapping[str, Any]) -> GuardRun:
    with memory_for(caller, _needed_for(data)) as memory:
        return memory.guard(**data)


def runs(caller: Caller, params: Mapping[str, Any]) -> GuardRunPage:
    with memory_for(caller, "read") as memory:
        return memory.guard_runs(**params)


def override(caller: Caller, run_id: str, data: Mapping[str, Any]) -> GuardRun:
    with memory_for(caller, "write") as memory:
        return memory.override(run_id, **data)


def judge(caller: Caller, data: Mapping[str, Any]) -> Judgement:
    """It spends the project's money, so it takes `write`."""
    with memory_for(caller, _needed_for(data)) as memory, _JUDGEMENTS.take(caller) as has_slot:
        if not has_slot:
            return Judgement("skipped", "Other changes of this project are being judged.", [], 0)
        return memory.judge(**data)


def _needed_for(data: Mapping[str, Any]) -> str:
    return "read" if data.get("dry_run") is True else "write"
