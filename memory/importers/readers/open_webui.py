"""Open WebUI's exported chats: one person's, or all of an instance's."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TextIO

from quoth.engine.imports.items import Item
from quoth.types.imports import Skip

from .. import json_entries
from ..base import (
    HIDDEN,
    NO_MESSAGES,
    REASONING,
    OpenFile,
    as_dict,
    as_list,
    as_text,
    label,
    role_of,
    titled,
    words_in,
)
from ..json_entries import Entry
from .branches import Node, in_order, own_id

# A reply that was stopped leaves its last block open.
_WORKINGS = re.compile(
    r'<details type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>\s*|\Z)'
    r"|\A\s*<think>.*?(?:</think>|\Z)",
    re.S,
)


def is_chat(value: dict[str, Any]) -> bool:
    history = as_dict(_body(value).get("history"))
    is_flat = {"models", "messages"} <= as_dict(value.get("chat")).keys()
    return is_flat or (isinstance(history.get("messages"), dict) and "currentId" in history)


def entries(file: TextIO) -> Iterator[Entry]:
    """Chats keep their accounts' ids only where there are several, so that those stay apart."""
    owners = (label(as_dict(one.value).get("user_id")) for one in json_entries.entries(file))
    named = filter(None, owners)
    first = next(named, None)
    has_several = any(owner != first for owner in named)
    for entry in json_entries.entries(file):
        yield entry if has_several else replace(entry, value=as_dict(entry.value) | {"user_id": ""})


def read(entry: Entry, reading: OpenFile) -> Iterator[Item]:
    held = as_dict(entry.value)
    chat, nodes, last = _body(held), dict[str, Node](), None
    history = as_dict(chat.get("history"))
    flat = enumerate(map(as_dict, as_list(chat.get("messages"))))
    listed = as_dict(history.get("messages")) or {label(m.get("id")) or str(n): m for n, m in flat}
    for number, (key, value) in enumerate(listed.items(), start=1):
        message = as_dict(value)
        at = reading.times.read_if_any(message.get("timestamp"), place=entry.place)
        nodes[key] = Node(key, as_text(message.get("parentId", last)), message, at, number)
        last = key
    began = reading.times.read_if_any(held.get("created_at"), chat.get("timestamp"))
    turns = in_order(nodes, as_text(history.get("currentId")), began)
    if not turns:
        yield Skip(entry.place, NO_MESSAGES)
    session = label(held.get("id")) or label(chat.get("id")) or own_id(turns, began)
    for node in turns:
        place, message = f"{entry.place}, message {node.number}", node.message
        role, written = role_of(message.get("role")), _text(message)
        text = _WORKINGS.sub("", written).strip() if role == "assistant" else written
        if role == "system" or (written.strip() and not text):
            yield Skip(place, HIDDEN if role == "system" else REASONING)
            continue
        yield from reading.said(
            place,
            text,
            role=role,
            voice=None if role else label(message.get("role")),
            user_id=label(held.get("user_id")),
            session_id=session,
            external_id=label(node.id) or str(node.number),
            occurred_at=node.at,
            abandoned=node.abandoned,
            metadata=titled(held.get("title") or chat.get("title")),
            provenance={"tool": "open-webui", "model": message.get("model")},
        )


def _body(value: dict[str, Any]) -> dict[str, Any]:
    """Old exports have the chat itself, with nothing round it."""
    return as_dict(value.get("chat")) or value


def _text(message: dict[str, Any]) -> str:
    """Newer versions leave a reply's content empty, and list what the model put out."""
    content, output = message.get("content"), map(as_dict, as_list(message.get("output")))
    said = [item.get("content") for item in output if item.get("type") == "message"]
    parts = content or [part for one in said for part in as_list(one)]
    return words_in(parts, ("text", "input_text", "output_text", None))
