"""Claude.ai's data export: its conversations, and what it remembers."""

import re
from collections.abc import Iterator
from typing import Any

from quoth.engine.imports.items import Item
from quoth.types.imports import Skip

from ..base import (
    NO_MESSAGES,
    OpenFile,
    as_dict,
    as_list,
    as_text,
    digest,
    label,
    role_of,
    titled,
    words_in,
)
from ..json_entries import Entry
from .branches import Node, in_order, own_id

_ORIGIN = {"provider": "anthropic", "tool": "claude.ai"}
_FILLER = re.compile(r"(```\s*)?This block is not supported on your current device yet\.(\s*```)?")


def read(entry: Entry, reading: OpenFile) -> Iterator[Item]:
    chat = as_dict(entry.value)
    nodes: dict[str, Node] = {}
    last = None
    for number, message in enumerate(map(as_dict, as_list(chat.get("chat_messages"))), start=1):
        at = reading.times.read_if_any(message.get("created_at"), place=entry.place)
        key = label(message.get("uuid")) or digest(number, _text(message))
        key = digest(key, number) if key in nodes else key
        nodes[key] = Node(
            key, label(message.get("parent_message_uuid")) or last, message, at, number
        )
        last = key
    turns = in_order(nodes, "", began := reading.times.read_if_any(chat.get("created_at")))
    if not turns:
        yield Skip(entry.place, NO_MESSAGES)
    session = label(chat.get("uuid")) or own_id(turns, began)
    for node in turns:
        place, message = f"{entry.place}, message {node.number}", node.message
        role = role_of(sender := message.get("sender") or message.get("role"))
        shared: dict[str, Any] = {
            "role": role,
            "speaker": None if role else label(sender),
            "session_id": session,
            "occurred_at": node.at,
            "abandoned": node.abandoned,
            "provenance": _ORIGIN,
        }
        title = titled(chat.get("name"))
        text = _text(message)
        yield from reading.said(place, text, external_id=node.id, metadata=title, **shared)
        for number, attached in enumerate(map(as_dict, as_list(message.get("attachments"))), 1):
            yield from reading.said(
                f"{place}, attachment {number}",
                as_text(attached.get("extracted_content")),
                kind="document",
                external_id=f"{node.id}/attachment-{number}",
                metadata=titled(attached.get("file_name")) or title,
                **shared,
            )


def _text(message: dict[str, Any]) -> str:
    """Its `text` may mix in reasoning, so that serves only where there are no blocks."""
    if blocks := as_list(message.get("content")):
        return words_in(blocks, ("text", "voice_note"))
    text = as_text(message.get("text")) or as_text(message.get("content"))
    return _FILLER.sub("", text).strip() if _FILLER.search(text) else text


def is_memories(value: dict[str, Any]) -> bool:
    has_files = any("path" in as_dict(file) for file in as_list(value.get("memory_files")))
    is_summary = isinstance(value.get("conversations_memory"), str)
    return has_files or is_summary or {"account_uuid", "project_memories"} <= value.keys()


def memories(entry: Entry, reading: OpenFile) -> Iterator[Item]:
    held = as_dict(entry.value)
    note: dict[str, Any] = {"kind": "note", "role": "assistant", "provenance": _ORIGIN}
    texts = {"conversations": held.get("conversations_memory")}
    for name, text in (texts | as_dict(held.get("project_memories"))).items():
        if text is not None:
            own = label(f"claude-memory-{name}")
            yield from reading.said(entry.place, as_text(text), ids="file", external_id=own, **note)
    for number, file in enumerate(map(as_dict, as_list(held.get("memory_files"))), start=1):
        place, text = f"{entry.place}, file {number}", as_text(file.get("content"))
        own = digest(held.get("account_uuid"), file.get("path") or text)
        yield from reading.said(
            place,
            text,
            external_id=f"claude-memory-{own}",
            occurred_at=reading.times.read_if_any(file.get("updated_at"), place=place),
            metadata=titled(file.get("path")),
            **note,
        )
