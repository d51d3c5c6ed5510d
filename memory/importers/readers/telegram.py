"""Telegram Desktop's result.json, of one chat or of a whole account."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from quoth.engine.imports.items import Item
from quoth.types.imports import Skip

from ..base import (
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

CODES = "It is one of Telegram's login codes or security notices."

_KINDS = """personal_chat bot_chat saved_messages replies verification_codes private_group
    private_supergroup public_supergroup private_channel public_channel""".split()
_TELEGRAM_ITSELF = "777000"
_RICH_PARTS = ("title", "text", "blocks", "items", "rows", "cells", "caption")


def is_export(chat: dict[str, Any]) -> bool:
    """An account's first chat may lie beyond the head of the file, after its contacts."""
    has_contacts = "contacts" in chat and "Telegram" in as_text(chat.get("about"))
    is_account = has_contacts or {"about", "personal_information"} <= chat.keys()
    has_roles = any("role" in as_dict(one.value) for one in chat.get("messages", [])[:20])
    return is_account or ("messages" in chat and chat.get("type") in _KINDS and not has_roles)


def read(entry: Entry, reading: OpenFile) -> Iterator[Item]:
    chat = entry.value
    own = label(chat.get("id")) or digest(chat.get("type"), chat.get("name"))
    if not chat["messages"]:
        yield Skip(entry.place, NO_MESSAGES)
    for one in chat["messages"]:
        message = as_dict(one.value)
        if reason := one.fault or _why_not_said(chat, message):
            yield Skip(one.place, reason)
            continue
        sender = (label(message.get("from_id")) or "").removeprefix("user")
        name = label(message.get("from")) or (f"Deleted account {sender}" if sender else None)
        if name and _is_owner(chat, sender, name):
            reading.owner(name)
        is_forwarded = "forwarded_from" in message  # Its words are those of who first wrote it.
        if is_forwarded:
            name = label(message["forwarded_from"]) or "Deleted account"
        is_bot = chat.get("type") == "bot_chat" and sender == own and not is_forwarded
        text, at = _words(message), _time(message, reading, one.place)
        if not text.strip():
            yield Skip(one.place, MEDIA)
            continue
        yield from reading.said(
            one.place,
            text,
            role="assistant" if is_bot else "user",
            speaker=name or label(chat.get("name")) or "Deleted account",
            session_id=label(f"telegram-{own}"),
            # Each account numbers its messages for itself, so the number alone is not enough.
            external_id=digest(label(message.get("id")) or (text, at), sender),
            occurred_at=at,
            metadata=titled(chat.get("name")),
            provenance={"tool": "telegram"},
        )


def _why_not_said(chat: dict[str, Any], message: dict[str, Any]) -> str | None:
    if chat.get("type") == "verification_codes" or label(chat.get("id")) == _TELEGRAM_ITSELF:
        return CODES
    return NOTICE if message.get("type") == "service" else None


def _is_owner(chat: dict[str, Any], sender: str, name: str) -> bool:
    """A chat with one person has that person's id, so whoever else speaks in it is the owner."""
    if known := label(as_dict(chat.get("personal_information")).get("user_id")):
        return sender == known
    if chat.get("type") in ("personal_chat", "bot_chat"):
        return sender.isdigit() and sender != label(chat.get("id")) and name != chat.get("name")
    return chat.get("type") == "saved_messages"


def _time(message: dict[str, Any], reading: OpenFile, place: str) -> datetime | None:
    """`date` is the clock of the computer that exported it, and so gives the offset."""
    if (at := reading.times.read_if_any(message.get("date_unixtime"))) is None:
        return reading.times.read_if_any(message.get("date"), place=place)
    with suppress(ValueError):
        ahead = datetime.fromisoformat(as_text(message.get("date"))).replace(tzinfo=UTC) - at
        if ahead and abs(ahead) <= timedelta(hours=14) and not ahead % timedelta(minutes=15):
            return at.astimezone(timezone(ahead))
    return at


def _words(message: dict[str, Any]) -> str:
    poll, tasks = as_dict(message.get("poll")), as_dict(message.get("todo_list"))
    parts = [message.get("text") or message.get("text_entities"), message.get("rich_message")]
    parts += [poll.get("question"), tasks.get("title"), *as_list((poll or tasks).get("answers"))]
    parts += [message.get("place_name"), message.get("address")]
    return "\n".join(filter(None, map(_text, parts)))


def _text(value: Any, depth: int = 20, between: str = "") -> str:
    """Formatting cuts a sentence into pieces, which join with nothing between them."""
    if isinstance(value, list) and depth:
        return between.join(filter(None, (_text(piece, depth - 1) for piece in value)))
    if not isinstance(value, dict) or not depth:
        return as_text(value)
    parts = (_text(value.get(n), depth - 1, "" if n == "text" else "\n") for n in _RICH_PARTS)
    text, link = "\n".join(filter(None, parts)), as_text(value.get("href"))
    return f"{text} ({link})" if link and link != text else text
