"""Tell a file's format from its content, and say what a file that has none looks like."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, TextIO

from quoth.charsets import BROKEN
from quoth.engine.exports import export_format
from quoth.engine.imports.items import Item
from quoth.types.errors import InvalidInput
from quoth.types.imports import QUOTH, Skip

from . import json_chats, json_entries
from .base import OpenFile, as_dict
from .json_entries import Entry
from .readers import (
    agent_logs,
    api_dumps,
    chatgpt,
    claude_ai,
    dumps,
    gemini,
    letta,
    message_lists,
    messenger,
    open_webui,
    openclaw,
    slack,
    telegram,
    whatsapp,
)

INSTEAD = (
    "Upload a ChatGPT, Claude.ai, Gemini, Open WebUI, Slack, WhatsApp, Telegram, Messenger, Mem0, "
    "Zep, Letta, Honcho, NarratorDB or Quoth export (as JSON, not HTML), a Claude Code, Codex or "
    "OpenClaw transcript, or messages as JSON, JSON Lines, CSV or TSV."
)
NOT_HTML = "Telegram, Messenger and Google Takeout write HTML by default: export again as JSON."
LOOKED_AT, BEFORE_SETTLING = 5000, 50

Reader = Callable[[Iterable[Entry], OpenFile], Iterator[Item]]


class Sidecar(InvalidInput):
    """A file that comes with an export and holds no history. An archive's is passed over."""


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    recognizes: Callable[[dict[str, Any]], bool]
    read: Reader
    has_sidecars: bool = False
    """Its archive holds other files too, which may look like messages and are not."""
    has_people: bool = False
    """It is a chat between people, in which even a lone speaker may not be the user."""
    entries: Callable[[TextIO], Iterator[Entry]] = json_entries.entries


def _one_by_one(read: Callable[[Entry, OpenFile], Iterator[Item]]) -> Reader:
    def read_all(entries: Iterable[Entry], reading: OpenFile) -> Iterator[Item]:
        for entry in entries:
            if entry.fault:
                yield Skip(entry.place, entry.fault)
            elif not entry.is_envelope:
                yield from read(entry, reading)

    return read_all


def _having(name: str, kind: Any) -> Callable[[dict[str, Any]], bool]:
    return lambda value: isinstance(value.get(name), kind)


_among_people = partial(Format, has_sidecars=True, has_people=True)

MESSAGES = Format("Message list", message_lists.is_messages, message_lists.read)
TABLE = Format("Table of messages", message_lists.is_messages, message_lists.read)
MEM0 = Format("Mem0 dump", dumps.is_mem0, dumps.mem0)
OWN = Format(QUOTH, lambda line: line.get("format") == export_format.FORMAT, lambda *_: iter(()))
_LETTA = Format("Letta agent file", letta.is_agent_file, letta.read)
_SPECIFIC = (
    OWN,
    Format("ChatGPT export", _having("mapping", dict), _one_by_one(chatgpt.read), True),
    Format("Claude.ai export", _having("chat_messages", list), _one_by_one(claude_ai.read), True),
    Format("Claude.ai memories", claude_ai.is_memories, _one_by_one(claude_ai.memories)),
    Format(
        "Open WebUI export",
        open_webui.is_chat,
        _one_by_one(open_webui.read),
        entries=open_webui.entries,
    ),
    Format("Gemini activity", gemini.is_activity, gemini.read, True),
    _among_people("Slack export", slack.is_history, slack.read),
    Format(
        "Claude Code transcript",
        agent_logs.is_claude_code,
        partial(agent_logs.read, "claude-code"),
        True,
    ),
    Format("Codex transcript", agent_logs.is_codex, partial(agent_logs.read, "codex"), True),
    Format(
        "NarratorDB export",
        lambda line: {"source_message_id", "speaker"} <= line.keys(),
        _one_by_one(dumps.narratordb),
    ),
    MEM0,
    _LETTA,
    Format("OpenClaw session", openclaw.is_session, openclaw.read, True),
    Format("Zep dump", api_dumps.is_zep, api_dumps.zep),
    Format("Honcho dump", api_dumps.is_honcho, api_dumps.honcho),
)
# One chat of these may be too long to decode whole, so they are told from the file's head.
_WHATSAPP = _among_people("WhatsApp chat", lambda _: False, whatsapp.read, entries=whatsapp.entries)
_LONG_CHATS = (
    _among_people(
        "Telegram export",
        telegram.is_export,
        _one_by_one(telegram.read),
        entries=json_chats.entries,
    ),
    _among_people(
        "Messenger export",
        messenger.is_chat,
        _one_by_one(messenger.read),
        entries=json_chats.entries,
    ),
)

_IN_THE_EXPORT = "Upload the export's zip, or its conversations.json."
# The keys of files that people upload by mistake.
_MISTAKES = {
    "data_files": "This is the manifest of a Claude.ai export, which lists downloads and holds no "
    "chats. Follow its links, and upload the conversations zip.",
    "format files counts": "This is the manifest of a NarratorDB export. Upload messages.jsonl, "
    "which lies beside it.",
    "email": f"This looks like an account's details, with no chats. {_IN_THE_EXPORT}",
    "email_address": f"This looks like an account's details, with no chats. {_IN_THE_EXPORT}",
    "conversation_id is_anonymous": f"This lists links to shared chats. {_IN_THE_EXPORT}",
    "conversation_id rating": f"This is ChatGPT's list of ratings. {_IN_THE_EXPORT}",
    "prompt_template docs": f"This is Claude.ai's list of projects. {_IN_THE_EXPORT}",
    "versions shared": "This is part of a Quoth export, without its first line. Upload all of it.",
    "type thread_id": "This is the output of `codex exec --json`. Upload the session's file from "
    "~/.codex/sessions.",
}


def of_head(head: str) -> Format | None:
    if whatsapp.is_chat(head):
        return _WHATSAPP
    if letta.is_quoted(head):
        return replace(_LETTA, entries=letta.unquoted_entries)
    chat = json_chats.first_in(head) if re.search('"(messages|about)"', head) else {}
    return next((one for one in _LONG_CHATS if one.recognizes(chat)), None)


def require_no_directory(entries: Iterable[Entry], reading: OpenFile) -> None:
    """A list of people or channels holds no history, but gives names to the files after it."""
    if slack.read_directory(entries, reading) or messenger.read_owner(entries, reading):
        raise Sidecar("This lists people or channels, and no messages. Upload the export's zip.")


def of_json(entries: Iterable[Entry], *, is_text_chosen: bool) -> Format:
    """Not from the first item alone, which may be an empty shell or a line of bookkeeping."""
    first: Entry | None = None
    has_messages = is_text_chosen
    for number, entry in enumerate(islice(entries, LOOKED_AT)):
        value = as_dict(entry.value)
        if found := next((one for one in _SPECIFIC if one.recognizes(value)), None):
            return found
        if entry.is_envelope and number == 0 and "data_files" not in value:
            continue
        first = first or entry
        has_messages = has_messages or MESSAGES.recognizes(entry.value)
        if has_messages and number >= BEFORE_SETTLING:
            break
    keys = as_dict(first and first.value).keys()
    if has_messages and not ({"conversation_id", "rating"} <= keys and "role" not in keys):
        return MESSAGES
    raise _about_json(first)


def _mistake(value: Any) -> str | None:
    held = as_dict(value).keys()
    return next((said for keys, said in _MISTAKES.items() if {*keys.split()} <= held), None)


def _about_json(first: Entry | None) -> InvalidInput:
    if first is None:
        return Sidecar("It is JSON, but its list is empty. Export it again.")
    if first.fault:
        return InvalidInput(f"It looks like JSON, but {first.place} is damaged or cut short.")
    if mistake := _mistake(first.value):
        return Sidecar(mistake)
    wanted = "Each needs a field such as text or content, or one that `columns` names as the text."
    return InvalidInput(f"It is JSON, but holds no messages. {wanted} {INSTEAD}")


def about_text(head: str) -> str:
    """For a file that is not JSON, and in which no table's header was found."""
    lines = [line for line in head.splitlines() if line.strip()]
    if not lines:
        return "The file is empty. Export it again."
    if re.search(rf"[\x00-\x08{BROKEN}]", head):
        return f"It is not text. {INSTEAD}"
    if re.match(r"\s*<(!doctype html|html|head|meta)", head, re.I):
        return f"It is a web page. {NOT_HTML} If it is chat.html from ChatGPT: {_IN_THE_EXPORT}"
    if re.match(r"\s*(<|\{\\rtf)", head):
        return f"It is XML or rich text. {INSTEAD}"
    if re.match(r"\s*+\[?\s*+\{\s*['\w]", head):
        return "It looks like printed Python or JavaScript, not JSON. Save it with json.dump."
    if re.match(r'\s*(\[\s*["\d-]|"[^\n]*"\s*$)', head):
        return f"It is a list of plain values, with no messages. {INSTEAD}"
    if any(all(mark in line for line in lines[:3]) for mark in ",;\t") and lines[1:]:
        return (
            "It looks like a table, but no row near its top names a column text, content or "
            "message. Add a header such as role,text,timestamp."
        )
    return f"It looks like a document or plain text, which `quoth sync` is for. {INSTEAD}"
