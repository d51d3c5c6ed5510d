"""Letta's agent files. An old one is one agent, and a new one lists agents and their blocks."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from io import StringIO
from typing import Any, TextIO

from quoth.engine.imports.items import Item
from quoth.types.imports import Skip

from .. import json_entries
from ..base import (
    REASONING,
    TOOLS,
    OpenFile,
    as_dict,
    as_list,
    as_text,
    label,
    object_in,
    role_of,
    titled,
    words_in,
)
from ..json_entries import Entry

NOT_SAID = "It is the agent's prompt, or an event that Letta or another agent sent."

_EVENTS = ("heartbeat", "login", "system_alert")
_CANNED = ("[Incoming message from agent", "Bootup sequence complete.")
_REMINDER = re.compile(r"<system-reminder>.*?(?:</system-reminder>\s*|\Z)", re.S)
_NO_OFFSET = re.compile(r"[\d-]{10}[T ][\d:.]+")


def is_agent_file(value: dict[str, Any]) -> bool:
    is_new = any("messages" in as_dict(agent) for agent in as_list(value.get("agents"))[:1])
    return (is_new and "blocks" in value) or {"core_memory", "messages"} <= value.keys()


def is_quoted(head: str) -> bool:
    """Letta's own download may write the whole file as one JSON string."""
    return bool(re.match(r'\s*"\{(\\[nr]| )*\\"(agents|agent_type|core_memory)\\"', head))


def unquoted_entries(file: TextIO) -> Iterator[Entry]:
    for entry in json_entries.entries(file):
        yield from [entry] if entry.fault else json_entries.entries(StringIO(as_text(entry.value)))


def read(entries: Iterable[Entry], reading: OpenFile) -> Iterator[Item]:
    agent: dict[str, Any] = {}  # Of a long file in the old form, whose messages come one by one.
    for entry in entries:
        held = as_dict(entry.value)
        if entry.fault:
            yield Skip(entry.place, entry.fault)
        elif not is_agent_file(held):
            yield from _message(entry.place, held, agent, reading)
        else:
            for number, agent in enumerate(map(as_dict, as_list(held.get("agents")) or [held]), 1):
                for at, message in enumerate(map(as_dict, as_list(agent.get("messages"))), 1):
                    yield from _message(f"agent {number}, message {at}", message, agent, reading)
            yield from _blocks(held, reading)


def _message(
    place: str, message: dict[str, Any], agent: dict[str, Any], reading: OpenFile
) -> Iterator[Item]:
    role, kind = role_of(message.get("role")), as_text(agent.get("agent_type"))
    text, name = words_in(message.get("content") or message.get("text")), message.get("name")
    packed = object_in(text) if role == "user" else {}
    # What a sleep-time agent is sent is a copy of another agent's chat.
    is_event = packed.get("type") in _EVENTS or text.startswith(_CANNED) or "sleeptime" in kind
    if role == "system" or is_event or message.get("role") == "summary":
        yield Skip(place, NOT_SAID)
        return
    if packed.get("type") == "user_message":
        text, name = as_text(packed.get("message")), name or packed.get("name")
    calls = [as_dict(as_dict(one).get("function")) for one in as_list(message.get("tool_calls"))]
    sent = [object_in(one.get("arguments")) for one in calls if one.get("name") == "send_message"]
    if calls and (sent or kind != "letta_v1_agent"):  # Then its text is an inner monologue.
        if text.strip():
            yield Skip(place, REASONING)
        text = "\n\n".join(as_text(arguments.get("message")) for arguments in sent)
    if role in ("tool", None) or (calls and not text.strip()):
        yield Skip(place, TOOLS)
        return
    session = label(f"letta-{label(agent.get('name') or agent.get('created_at')) or 'agent'}")
    at = _time(reading, message.get("created_at"), agent.get("created_at"))
    yield from reading.said(
        place,
        _REMINDER.sub("", text) if role == "user" else text,
        ids="global" if message.get("created_at") else "session",  # Its agent may be renamed.
        role=role,
        speaker=label(name),
        session_id=session,
        external_id=reading.id_for(session, role, text, at),  # Each export numbers them afresh.
        occurred_at=at,
        metadata=titled(agent.get("name")),
        provenance={"provider": "letta", "model": role == "assistant" and message.get("model")},
    )


def _blocks(held: dict[str, Any], reading: OpenFile) -> Iterator[Item]:
    """Notes by the assistant, as it is the agent that keeps them."""
    blocks = as_list(held.get("blocks") or held.get("core_memory"))
    for number, block in enumerate(map(as_dict, blocks), start=1):
        if (name := label(block.get("label"))) == "persona":
            yield Skip(f"block {number}", NOT_SAID)
            continue
        yield from reading.said(
            f"block {number}",
            as_text(block.get("value")),
            ids="file",
            kind="note",
            role="assistant",
            external_id=label(f"letta-block-{name}"),
            occurred_at=_time(reading, block.get("updated_at"), held.get("created_at")),
            metadata=titled(name),
            provenance={"provider": "letta"},
        )
    for number, _ in enumerate(as_list(held.get("files")), start=1):
        yield Skip(f"file {number}", "It is a document of the agent's, which `quoth sync` is for.")


def _time(reading: OpenFile, *values: Any) -> datetime | None:
    """Old files write UTC with no offset."""
    stamps = (f"{one}Z" if _NO_OFFSET.fullmatch(as_text(one)) else one for one in values)
    return reading.times.read_if_any(*stamps)
