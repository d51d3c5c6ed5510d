"""ChatGPT's data export."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from quoth.engine.imports.items import Item
from quoth.types.imports import Skip

from ..base import (
    HIDDEN,
    NO_MESSAGES,
    REASONING,
    TOOLS,
    OpenFile,
    as_dict,
    as_list,
    as_text,
    digest,
    label,
    role_of,
    titled,
)
from ..json_entries import Entry
from .branches import Node, in_order, own_id

_CITATION = re.compile(
    r"【[^【】†]{0,40}†[^【】]{0,200}】|\ue200([^\ue200\ue201]*)\ue201|[\ue203-\ue206]"
)


def read(entry: Entry, reading: OpenFile) -> Iterator[Item]:
    chat = as_dict(entry.value)
    if chat.get("is_do_not_remember") is True:
        yield Skip(entry.place, "The conversation was marked in ChatGPT not to be remembered.")
        return
    nodes = {}
    for number, (key, node) in enumerate(as_dict(chat.get("mapping")).items(), start=1):
        message = as_dict(as_dict(node).get("message"))
        # Hidden context may be stamped long after the turns below it, and must not move them.
        stamp = None if _why_not_said(message, _role(message)) else message.get("create_time")
        at = reading.times.read_if_any(stamp, place=entry.place)
        nodes[key] = Node(key, as_text(as_dict(node).get("parent")), message, at, number)
    for key, node in as_dict(chat.get("mapping")).items():
        for child in map(as_text, as_list(as_dict(node).get("children"))):
            if child in nodes and not nodes[child].parent:
                nodes[child].parent = key
    began = reading.times.read_if_any(chat.get("create_time"), chat.get("update_time"))
    turns = [n for n in in_order(nodes, as_text(chat.get("current_node")), began) if n.message]
    if not turns:
        yield Skip(entry.place, NO_MESSAGES)
    session = label(chat.get("conversation_id")) or label(chat.get("id")) or own_id(turns, began)
    for node in turns:
        place, message = f"{entry.place}, node {node.number}", node.message
        role, text = _role(message), _text(message.get("content"))
        if role == "system" and not text.strip():
            continue  # Every conversation opens with one.
        if reason := _why_not_said(message, role):
            yield Skip(place, reason)
            continue
        model = role == "assistant" and as_dict(message.get("metadata")).get("model_slug")
        yield from reading.said(
            place,
            _CITATION.sub(_cited, text) if role == "assistant" else text,
            role=role,
            speaker=label(as_dict(message.get("author")).get("name")),
            session_id=session,
            external_id=label(node.id) or digest(text),
            occurred_at=node.at,
            abandoned=node.abandoned,
            metadata=titled(chat.get("title")),
            provenance={"provider": "openai", "tool": "chatgpt", "model": model},
        )


def _role(message: dict[str, Any]) -> str | None:
    return role_of(as_dict(message.get("author")).get("role") or message.get("role"))


def _why_not_said(message: dict[str, Any], role: str | None) -> str | None:
    kind = as_dict(message.get("content")).get("content_type")
    is_hidden = as_dict(message.get("metadata")).get("is_visually_hidden_from_conversation")
    if kind in ("thoughts", "reasoning_recap") or message.get("channel") == "analysis":
        return REASONING
    if role == "tool" or message.get("recipient") not in (None, "", "all"):
        return TOOLS
    if is_hidden or role == "system" or kind in ("user_editable_context", "model_editable_context"):
        return HIDDEN
    if role is None:
        return "Its author is neither the user nor the assistant."
    is_speech = kind in (None, "text", "multimodal_text") or role == "user"
    return None if is_speech or as_dict(message.get("content")).get("parts") else TOOLS


def _text(content: Any) -> str:
    """A voice chat's words are in parts that are objects."""
    parts = as_dict(content).get("parts") or as_dict(content).get("text") or as_text(content)
    texts = (as_text(part) or as_text(as_dict(part).get("text")) for part in as_list(parts))
    return as_text(parts) or "\n\n".join(filter(None, texts))


def _cited(found: re.Match[str]) -> str:
    """Most markers stand for a footnote, but some for a name in the sentence."""
    kind, _, rest = (found[1] or "").partition("\ue202")
    with suppress(ValueError, RecursionError, LookupError):
        if kind in ("entity", "product_entity"):
            return as_text(as_list(json.loads(rest))[1])
    return rest.partition("\ue202")[0] if kind in ("link", "link_title", "url", "video") else ""
