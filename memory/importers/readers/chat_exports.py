"""The data exports of ChatGPT and Claude.ai. A conversation in either is a tree of edits."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from quoth.engine.imports.items import Item
from quoth.types.imports import OWN_SESSION, Skip

from ..base import (
    NO_MESSAGES,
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

REASONING = "It is the model's reasoning."
HIDDEN = "It was hidden in the chat, as system prompts and custom instructions are."

_NEVER = datetime.min.replace(tzinfo=UTC)
_CITATION = re.compile(
    r"【[^【】†]{0,40}†[^【】]{0,200}】|\ue200([^\ue200\ue201]*)\ue201|[\ue203-\ue206]"
)
_FILLER = re.compile(r"(```\s*)?This block is not supported on your current device yet\.(\s*```)?")


@dataclass(slots=True)
class _Node:
    id: str
    parent: str | None
    message: dict[str, Any]
    at: datetime | None
    number: int
    depth: int = 0
    abandoned: bool | None = None


def chatgpt(entry: Entry, reading: OpenFile) -> Iterator[Item]:
    chat = as_dict(entry.value)
    if chat.get("is_do_not_remember") is True:
        yield Skip(entry.place, "The conversation was marked in ChatGPT not to be remembered.")
        return
    nodes = {}
    for number, (key, node) in enumerate(as_dict(chat.get("mapping")).items(), start=1):
        message = as_dict(as_dict(node).get("message"))
        at = reading.times.read_if_any(message.get("create_time"), place=entry.place)
        nodes[key] = _Node(key, as_text(as_dict(node).get("parent")), message, at, number)
    for key, node in as_dict(chat.get("mapping")).items():
        for child in map(as_text, as_list(as_dict(node).get("children"))):
            if child in nodes and not nodes[child].parent:
                nodes[child].parent = key
    began = reading.times.read_if_any(chat.get("create_time"), chat.get("update_time"))
    turns = [n for n in _in_order(nodes, as_text(chat.get("current_node")), began) if n.message]
    if not turns:
        yield Skip(entry.place, NO_MESSAGES)
    session = label(chat.get("conversation_id")) or label(chat.get("id")) or _own_id(turns, began)
    for node in turns:
        place, message = f"{entry.place}, node {node.number}", node.message
        author, content = as_dict(message.get("author")), message.get("content")
        role, text = role_of(author.get("role") or message.get("role")), _chatgpt_text(content)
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
            speaker=label(author.get("name")),
            session_id=session,
            external_id=label(node.id) or digest(text),
            occurred_at=node.at,
            abandoned=node.abandoned,
            metadata=titled(chat.get("title")),
            provenance={"provider": "openai", "tool": "chatgpt", "model": model},
        )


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


def _chatgpt_text(content: Any) -> str:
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


def claude(entry: Entry, reading: OpenFile) -> Iterator[Item]:
    chat = as_dict(entry.value)
    nodes: dict[str, _Node] = {}
    last = None
    for number, message in enumerate(map(as_dict, as_list(chat.get("chat_messages"))), start=1):
        at = reading.times.read_if_any(message.get("created_at"), place=entry.place)
        key = label(message.get("uuid")) or digest(number, _claude_text(message))
        key = digest(key, number) if key in nodes else key
        nodes[key] = _Node(
            key, label(message.get("parent_message_uuid")) or last, message, at, number
        )
        last = key
    turns = _in_order(nodes, "", began := reading.times.read_if_any(chat.get("created_at")))
    if not turns:
        yield Skip(entry.place, NO_MESSAGES)
    session = label(chat.get("uuid")) or _own_id(turns, began)
    for node in turns:
        place, message = f"{entry.place}, message {node.number}", node.message
        role = role_of(sender := message.get("sender") or message.get("role"))
        shared: dict[str, Any] = {
            "role": role,
            "speaker": None if role else label(sender),
            "session_id": session,
            "occurred_at": node.at,
            "abandoned": node.abandoned,
            "provenance": {"provider": "anthropic", "tool": "claude.ai"},
        }
        title = titled(chat.get("name"))
        text = _claude_text(message)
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


def _claude_text(message: dict[str, Any]) -> str:
    """Its `text` may mix in reasoning, so that serves only where there are no blocks."""
    if blocks := [as_dict(block) for block in as_list(message.get("content"))]:
        said = (block for block in blocks if block.get("type") in ("text", "voice_note"))
        return "\n\n".join(text for block in said if (text := as_text(block.get("text"))).strip())
    text = as_text(message.get("text")) or as_text(message.get("content"))
    return _FILLER.sub("", text).strip() if _FILLER.search(text) else text


def claude_memories(entry: Entry, reading: OpenFile) -> Iterator[Item]:
    held = as_dict(entry.value)
    texts = {
        "conversations": held.get("conversations_memory"),
        **as_dict(held.get("project_memories")),
    }
    for name, text in texts.items():
        yield from reading.said(
            entry.place,
            as_text(text),
            ids="file",
            kind="note",
            role="assistant",
            external_id=label(f"claude-memory-{name}"),
            provenance={"provider": "anthropic", "tool": "claude.ai"},
        )


def _in_order(nodes: dict[str, _Node], current: str, began: datetime | None) -> list[_Node]:
    """By time. Those off the path to the current one, or else to the newest, are abandoned."""
    placed: set[str] = set()
    for start in nodes.values():
        for node in reversed(_path(nodes, start.id, placed)):
            parent = nodes.get(node.parent or "")
            node.depth = parent.depth + 1 if parent else 0
            node.at = node.at or (parent and parent.at) or began
            placed.add(node.id)
    ordered = sorted(nodes.values(), key=lambda node: (node.at or _NEVER, node.depth, node.number))
    parents = {node.parent for node in ordered}
    leaves = [node.id for node in ordered if node.id not in parents]
    if len(leaves) > 1 and any(parents):
        shown = _shown(nodes, ordered, current if current in nodes else leaves[-1])
        for node in ordered:
            node.abandoned = node.id not in shown
    return ordered


def _shown(nodes: dict[str, _Node], ordered: list[_Node], current: str) -> set[str]:
    """The path to the current node. Where a parent is missing, the thread goes on from before."""
    shown: set[str] = set()
    places = {node.id: place for place, node in enumerate(ordered)}
    while path := _path(nodes, current, shown):
        shown.update(node.id for node in path)
        top = path[-1]
        is_root = not top.parent or top.parent.startswith("00000000-") or top.parent in nodes
        if is_root or not places[top.id] or top.parent == ordered[0].parent:
            break
        current = ordered[places[top.id] - 1].id
    return shown


def _path(nodes: dict[str, _Node], start: str | None, known: set[str]) -> list[_Node]:
    """Upwards, as far as one that is known. A cycle ends it too."""
    path: dict[str, _Node] = {}
    while start is not None and start in nodes and start not in known and start not in path:
        path[start] = nodes[start]
        start = nodes[start].parent
    return list(path.values())


def _own_id(turns: list[_Node], began: datetime | None) -> str:
    first = turns and (turns[0].id, turns[0].message.get("content"))
    return OWN_SESSION + digest(began and began.timestamp(), first)
