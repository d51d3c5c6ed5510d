"""Answer a question from memory. Every interface recalls through here."""

from collections.abc import Mapping
from typing import Any

from accounts.access import Caller
from quoth.engine.runs.traces import Trace
from quoth.types.recall import Recall
from quoth.types.runs import Diagnosis

from . import runs
from .jobs import idleness
from .projects.files import memory_for
from .usage import meter, trace_notes


def recall(caller: Caller, data: Mapping[str, Any]) -> Recall:
    with memory_for(caller, "read") as memory:
        meter.admit(caller, "recall")
        idleness.interrupt()
        trace = memory.trace(caller.interface, **data)
    runs.keep(caller, trace)
    count(caller, trace)
    return trace.recall


def count(caller: Caller, trace: Trace) -> None:
    trace_notes.note_recall(caller, trace.recall, trace.timings)
    meter.count_recall(caller, trace.user_id or None, trace.recall, trace.timings["total"])


def why_not(caller: Caller, data: Mapping[str, Any]) -> Diagnosis:
    """It is held to the quota of recalls, but is neither counted nor kept as a run."""
    with memory_for(caller, "read") as memory:
        meter.admit(caller, "recall")
        return memory.why_not(**data)
