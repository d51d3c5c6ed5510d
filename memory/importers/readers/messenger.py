"""Messenger's chats: message_N.json of a Facebook or Instagram download, and encrypted chats."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from quoth.engine.imports.items import Item
from quoth.types.imports import Skip

from ..base import (
    DELETED,
    MEDIA,
    NO_MESSAGES,
    NOTICE,
    OpenFile,
    as_dict,
    as_list,
    as_text,
    digest,
    label,
    titled,
)
from ..json_entries import Entry
from . import messenger_notices


def is_chat(chat: dict[str, Any]) -> bool:
    """It needs Meta's own fields: other programs have a sender_name too, or a role."""
    keys = {key for one in chat.get("messages", [])[:20] for key in as_dict(one.value)}
    is_download = {"sender_name", "timestamp_ms"} <= keys or {"thread_path", "messages"} <= {*chat}
    is_encrypted = {"threadName", "messages"} <= chat.keys()
    is_metas = "participants" in chat or not {"is_geoblocked_for_viewer", "is_unsent"}.isdisjoint(
        keys
    )
    return (is_download or is_encrypted) and is_metas and "role" not in keys


def read_owner(entries: Iterable[Entry], reading: OpenFile) -> bool:
    """Whether this is the file in which a download names its account."""
    if not reading.name.endswith("autofill_information.json"):
        return False
    held = as_dict(next((entry.value for entry in entries), None))
    names = as_list(as_dict(held.get("autofill_information_v2")).get("FULL_NAME"))
    if len(names) == 1 and (name := label(_mended(names[0]))):
        reading.owner(name)
    return True


def read(entry: Entry, reading: OpenFile) -> Iterator[Item]:
    chat = entry.value
    people = {
        label(_mended(as_dict(one).get("name", one))) for one in as_list(chat.get("participants"))
    }
    title = label(
        _mended(chat.get("title")) or re.sub(r"_\d+$", "", as_text(chat.get("threadName")))
    )
    if len(people) == 2 and title in people:  # A chat with one person has that person's name.
        reading.owner((people - {title}).pop() or "")
    # A thread's path begins with its folder, such as the archive, and a name. Both can change.
    thread = re.split("[/_]", as_text(chat.get("thread_path")))[-1]
    session = label(f"messenger-{thread or digest(title, sorted(map(str, people)))}")
    if not chat["messages"]:
        yield Skip(entry.place, NO_MESSAGES)
    # A download lists the newest first, and encrypted chats the oldest.
    for one in chat["messages"] if "threadName" in chat else reversed(chat["messages"]):
        message = as_dict(one.value)
        speaker = label(_mended(message.get("sender_name") or message.get("senderName")))
        text, reason = _said(message, speaker or "")
        if reason := one.fault or reason:
            yield Skip(one.place, reason)
            continue
        stamps = message.get("timestamp_ms"), message.get("timestamp")
        at = reading.times.read_if_any(*stamps, place=one.place)
        yield from reading.said(
            one.place,
            text,
            ids="global",
            role="user",
            speaker=speaker or "Deleted account",
            session_id=session,
            external_id=reading.id_for(session, "messenger", text, at),
            occurred_at=at,
            metadata=titled(title),
            provenance={"tool": "messenger"},
        )


def _said(message: dict[str, Any], speaker: str) -> tuple[str, str | None]:
    """Its words, and the reason if they are not to be stored."""
    text = _mended(message.get("content") or message.get("text")).removesuffix(" (edited)")
    if message.get("is_unsent") is True or message.get("isUnsent") is True:
        return "", DELETED
    is_event = message.get("type") in ("Call", "Subscribe", "Unsubscribe", "placeholder")
    if is_event or "call_duration" in message or "users" in message:
        return "", NOTICE
    link = _mended(as_dict(message.get("share")).get("link"))
    if reason := messenger_notices.reason_for(text, speaker, has_share="share" in message):
        return link, None if link else reason
    return text or link, None if text or link else MEDIA


def _mended(value: Any) -> str:
    """A download escapes each byte of UTF-8 as if it were a letter. Other text fails to decode."""
    with suppress(UnicodeError):
        return as_text(value).encode("latin-1").decode()
    return as_text(value)
