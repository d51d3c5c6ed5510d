"""Code decisions, and the guard's runs and overrides."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.engine.served import ServedMemory
from quoth.types.decisions import (
    Decided,
    DecisionCounts,
    GuardRun,
    Judgement,
)

from .projects.files import delegate, memory_for
from .usage import meter
from .usage.slots import Slots

confirm = delegate("write", ServedMemory.confirm_decision)
retire = delegate("write", ServedMemory.retire_decision)
get = delegate("read", ServedMemory.decision)
search = delegate("read", ServedMemory.decisions)
governing = delegate("read", ServedMemory.governing_decisions)
report_freshness = delegate("write", ServedMemory.report_freshness)
runs = delegate("read", ServedMemory.guard_runs)
override = delegate("write", ServedMemory.override)

_JUDGEMENTS = Slots(2)


def decide(caller: Caller, data: Mapping[str, Any]) -> Decided:
    with memory_for(caller, "write") as memory:
        meter.admit(caller, "write")
        decided = memory.decide(**data)
    meter.count_records(caller, [] if decided.duplicate else [None])
    return decided


def counts(caller: Caller, workspace: str | None = None) -> DecisionCounts:
    """The decisions in force, by freshness."""
    with memory_for(caller, "read") as memory:
        return memory.decision_counts(workspace=workspace)


def guard(caller: Caller, data: Mapping[str, Any]) -> GuardRun:
    with memory_for(caller, _needed_for(data)) as memory:
        return memory.guard(**data)


def judge(caller: Caller, data: Mapping[str, Any]) -> Judgement:
    """It spends the project's money, so it takes `write`."""
    with memory_for(caller, _needed_for(data)) as memory, _JUDGEMENTS.take(caller) as has_slot:
        if not has_slot:
            return Judgement("skipped", "Other changes of this project are being judged.", [], 0)
        return memory.judge(**data)


def _needed_for(data: Mapping[str, Any]) -> str:
    return "read" if data.get("dry_run") is True else "write"
