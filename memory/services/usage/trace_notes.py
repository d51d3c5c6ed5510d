"""What a request did, noted for its OpenTelemetry spans. Never text, and never an end user."""

import time
from contextvars import ContextVar
from dataclasses import dataclass, field

from accounts.access import Caller
from quoth.types.recall import Recall


@dataclass(frozen=True, slots=True)
class NotedRecall:
    ended_ns: int
    timings: dict[str, float]
    """Milliseconds for each stage in its order, and their `total`."""
    attributes: dict[str, str | int]


@dataclass(slots=True)
class Notes:
    traceparent: str = ""
    began_ns: int = field(default_factory=time.time_ns)
    tool: str = ""
    recalls: list[NotedRecall] = field(default_factory=list)


NOTES: ContextVar[Notes | None] = ContextVar("trace_notes", default=None)
"""None while traces are off."""


def note_tool(name: str, traceparent: object) -> None:
    """MCP clients send their trace in the message, and it wins over a header."""
    if notes := NOTES.get():
        notes.tool = name
        if isinstance(traceparent, str):
            notes.traceparent = traceparent


def note_recall(caller: Caller, recall: Recall, timings: dict[str, float]) -> None:
    if notes := NOTES.get():
        attributes: dict[str, str | int] = {
            "quoth.project": caller.project.slug,
            "quoth.interface": caller.interface,
            "quoth.recall.id": recall.id,
            "quoth.recall.status": recall.status,
            "quoth.recall.mode": recall.mode,
            "quoth.recall.searched": recall.searched,
            "quoth.recall.hits": len(recall.hits),
            "quoth.recall.tokens": recall.token_count,
        }
        notes.recalls.append(NotedRecall(time.time_ns(), timings, attributes))
