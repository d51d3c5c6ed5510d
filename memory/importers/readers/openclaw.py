"""OpenClaw's session files: a tree of entries, in whose prompts it has put much of its own."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from quoth.engine.imports.items import Item, Said
from quoth.types.imports import OWN_SESSION, Skip

from ..base import (
    TOOLS,
    OpenFile,
    as_dict,
    as_list,
    as_text,
    digest,
    label,
    object_in,
    role_of,
    words_in,
)
from ..json_entries import Entry

NOT_SAID = "It is OpenClaw's bookkeeping, or a prompt or reply of its automation."
REWIND_WITHIN = 1000  # Entries.

_AUTOMATED = re.compile(
    r"^(?:Read HEARTBEAT\.md|\[cron:|Pre-compaction memory flush|A new session was started via /"
    r"|\[(?:Subagent Context|Inter-session message|System Message|OpenClaw heartbeat poll)"
    r"|(?:NO_REPLY|HEARTBEAT_OK|ANNOUNCE_SKIP)\Z)",
    re.M,
)
_QUEUED = re.compile(r"^(?:\[Queued messages while agent was busy\]|---\nQueued #\d.*)$", re.M)
_CURRENT = "[Current message - respond to this]"
_ABOUT = re.compile(r"^(?:Sender|Conversation info)\b.{0,30}\n```json\n([^`]{1,5000})```", re.M)
_FROM = re.compile(r"^\[from: ([^(\]\n]{1,80})", re.M)
_CLIENT = re.compile(r"openclaw-.*|gateway-client|webchat.*|cli")
_ADDED = re.compile(
    r"""^.{0,80} (?:\(untrusted[^)\n]{0,40}\):|⟦openclaw:ctx⟧) \n
        (?:```json\n (?s:.*?) (?:^```$|\Z) | (?:.+\n?)*)
    | ^(?:Untrusted\ context\ \(metadata.*|Context:) \n (?=<active_memory)
    | ^Untrusted\ context\ \(metadata (?s:.*)
    | ^System(?:\ \(untrusted\))?:\ \[.* (?:\nSystem\b.*)*
    | ^\[(?:message_id|from|media\ attached)\b.*\]$ | ^To\ send\ an\ image\ back,\ .*
    | ^\[Replying\ to\ (?s:.*?) (?:\[/Replying\]|\Z)
    | ^<(relevant-memories|active_memory_plugin)> (?s:.*?) (?:</\1>|\Z)
    | ^<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT (?s:.*?) (?:END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)""",
    re.M | re.X,
)
_STAMP = re.compile(r"\[([^\]\n]{0,200})\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,40}\]\s*")
_IN_GROUP = re.compile(r"id:-\d|@g\.us|#\w")
_NAMED = re.compile(r"([^:(\n]{1,80}?)(?: \([^)\n]{1,60}\))?: ")
_DIRECTIVE = re.compile(r"\[\[\s*reply_to[^\]]{0,80}\]\]|</?final>|<think>.*?(?:</think>|\Z)", re.S)


def is_session(line: dict[str, Any]) -> bool:
    is_header = line.get("type") == "session" and {"id", "cwd"} <= line.keys()
    is_turn = line.get("type") == "message" and "role" in as_dict(line.get("message"))
    return is_header or (
        is_turn and {*line} - {"parentId"} == {"type", "id", "timestamp", "message"}
    )


def read(entries: Iterable[Entry], reading: OpenFile) -> Iterator[Item]:
    session: str | None = None
    path: dict[str, list[Item]] = {}  # The latest entries, which a rewind may yet abandon.
    for entry in entries:
        line = as_dict(entry.value)
        message = as_dict(line.get("message")) if line.get("type") == "message" else {}
        if line.get("type") == "session":
            session = label(line.get("id"))
        rewinds = message.get("role") == "user" or line.get("type") == "branch_summary"
        if rewinds and (parent := as_text(line.get("parentId"))) in path:
            later = [*path][[*path].index(parent) + 1 :]
            for item in [item for name in later for item in path.pop(name)]:
                yield replace(item, abandoned=True) if isinstance(item, Said) else item
        items: Iterable[Item] = [Skip(entry.place, entry.fault or NOT_SAID)]
        if message:
            session = session or _own_session(line, reading)
            items = _turn(entry.place, line, session, reading)
        path.setdefault(as_text(line.get("id")) or entry.place, []).extend(items)
        if len(path) > REWIND_WITHIN:
            yield from path.pop(next(iter(path)))
    for held in path.values():
        yield from held


def _own_session(line: dict[str, Any], reading: OpenFile) -> str:
    """A file that has lost its first line is still named for its session."""
    name = PurePosixPath(reading.name).name
    is_named = re.match(r"[0-9a-f]{8}-[0-9a-f-]{27}", name)
    return is_named[0] if is_named else OWN_SESSION + digest(line.get("id"), line.get("timestamp"))


def _turn(place: str, line: dict[str, Any], session: str, reading: OpenFile) -> Iterator[Item]:
    message = line["message"]
    role, blocks = role_of(message.get("role")), [*map(as_dict, as_list(message.get("content")))]
    text = words_in(message.get("content"))
    is_routed = as_dict(message.get("provenance")).get("kind") not in (None, "external_user")
    if role is None or is_routed:
        yield Skip(place, NOT_SAID)
        return
    said: list[tuple[str | None, str]] = [(label(message.get("toolName")), text)]
    if role == "user":
        said = [_prompt(one, reading) for one in _QUEUED.split(text) if one.strip()] or said
    elif role == "assistant":
        said = [(None, _DIRECTIVE.sub("", text).strip())]
    at = reading.times.read_if_any(message.get("timestamp"), line.get("timestamp"), place=place)
    for speaker, words in said:
        if role != "tool" and (_AUTOMATED.search(words) or (text and not words)):
            yield Skip(place, NOT_SAID)
        elif not words and any(block.get("type") == "toolCall" for block in blocks):
            yield Skip(place, TOOLS)
        else:
            yield from reading.said(
                place,
                words,
                ids="global",  # Forks and checkpoints copy turns, under other ids.
                abandoned=False,
                role=role,
                speaker=speaker,
                session_id=session,
                external_id=digest(role, words, at.timestamp() if at else line.get("id")),
                occurred_at=at,
                provenance={"tool": "openclaw", "model": message.get("model")},
            )


def _prompt(text: str, reading: OpenFile) -> tuple[str | None, str]:
    """Who wrote it, and their words alone."""
    about = {name: one for block in _ABOUT.findall(text) for name, one in object_in(block).items()}
    names = (about.get("name"), as_dict(about.get("sender")).get("name"), about.get("sender"))
    senders = filter(None, map(label, (*names, *_FROM.findall(text))))
    sender = next((one for one in senders if not _CLIENT.fullmatch(one)), None)
    is_in_group = about.get("is_group_chat") is True or _CURRENT in text
    words = _ADDED.sub("", text.rpartition(_CURRENT)[2]).strip()
    if stamp := _STAMP.match(words):
        words, is_in_group = words[stamp.end() :], is_in_group or bool(_IN_GROUP.search(stamp[1]))
    if (named := _NAMED.match(words)) and (named[1] == sender or (is_in_group and not sender)):
        sender, words = label(named[1]), words[named.end() :]
    reading.has_people = is_in_group
    return sender or ("Unknown" if is_in_group else None), words
