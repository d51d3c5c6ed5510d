"""Slack's export: a folder for each channel, with a file for each day, and lists of names."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from quoth.engine.imports.items import Item
from quoth.types.imports import Skip

from ..base import (
    DELETED,
    MEDIA,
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

EDIT = "It logs an edit or a deletion. The message itself is read as it now stands."
MOST_NAMES, AT_ONCE = 1_000_000, 10_000

_DIRECTORY = re.compile(r"(^|/)((org_)?users|channels|groups|dms|mpims)\.json$")
_ID, _STAMP = re.compile(r"[UWBCGD][A-Z0-9_]+"), re.compile(r"\d{9,10}\.\d+")
_SPOKEN = """bot_message me_message thread_broadcast reply_broadcast file_share file_comment
    slackbot_response""".split()
_MARKUP = re.compile(r"<((?:[@#!]|\w+:)[^<>|\s]+)(?:\|([^<>]*))?>")


def is_history(value: dict[str, Any]) -> bool:
    """A message, or a page of them as the API gives it. Slack writes no roles."""
    message = as_dict(next(iter(as_list(value.get("messages"))), value))
    is_stamped = bool(_STAMP.fullmatch(str(message.get("ts"))[:30]))
    return message.get("type") == "message" and is_stamped and "role" not in message


def read_directory(entries: Iterable[Entry], reading: OpenFile) -> bool:
    """Whether this is one of the files that list people and channels."""
    is_listed = False
    for entry in entries if _DIRECTORY.search(reading.name) else ():
        one = as_dict(entry.value)
        own = label(one.get("id")) or ""
        if not _ID.fullmatch(own) or "messages" in one or len(reading.directory) > MOST_NAMES:
            continue
        is_listed, name = True, _name(one)
        if own[0] in "UWB":
            reading.directory[own] = {"name": name, "is_bot": one.get("is_bot") is True}
        else:  # Its folder has its name, or its id if it is a chat of two.
            is_direct = not name or name.startswith("mpdm-")
            members = [label(member) for member in as_list(one.get("members"))[: 9 * is_direct]]
            channel = {"id": own, "name": name, "members": members}
            reading.directory[own] = reading.directory[f"#{name or own}"] = channel
    return is_listed


def read(entries: Iterable[Entry], reading: OpenFile) -> Iterator[Item]:
    folder = reading.path.rpartition("/")[0].rpartition("/")[2]
    channel = reading.directory.get(f"#{folder}", {})
    people = ", ".join(_named(one or "", reading) for one in channel.get("members", []))
    session = f"slack-{channel.get('id') or folder or 'channel'}"
    messages = _messages(entries)
    while day := list(islice(messages, AT_ONCE)):
        changes = dict(_change(as_dict(entry.value)) for entry in day)
        for entry in day:
            message = as_dict(entry.value)
            stamp = label(message.get("ts"))
            if (change := changes.get(stamp)) and ("subtype" in change or "edited" not in message):
                message = message | change
            if reason := entry.fault or _why_not_said(message):
                yield Skip(entry.place, reason)
                continue
            speaker, is_bot = _speaker(message, reading)
            written = _written(message, is_bot)
            if not written and (message.get("files") or message.get("attachments")):
                yield Skip(entry.place, MEDIA)
                continue
            thread = label(message.get("thread_ts"))
            yield from reading.said(
                entry.place,
                _plain(written, reading),
                ids="global",  # A message moves to a thread's session when it gets a reply.
                role="assistant" if is_bot else "user",
                speaker=speaker,
                session_id=label(f"{session}-{thread}" if thread else session),
                external_id=f"slack-{stamp or digest(written)}",
                occurred_at=reading.times.read_if_any(stamp, place=entry.place),
                metadata=titled(people or (folder and f"#{folder}")),
                provenance={"tool": "slack"},
            )


def _messages(entries: Iterable[Entry]) -> Iterator[Entry]:
    for entry in entries:
        if page := as_list(as_dict(entry.value).get("messages")):
            yield from (Entry(f"{entry.place}, message {n}", one) for n, one in enumerate(page, 1))
        elif not entry.is_envelope:
            yield entry


def _change(logged: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """The message that a line of the edit log is about, and what it changes."""
    now, before = as_dict(logged.get("message")), as_dict(logged.get("original"))
    stamps = logged.get("original_ts"), logged.get("deleted_ts"), now.get("ts"), before.get("ts")
    stamp = next(filter(None, map(label, stamps)), None)
    if stamp and logged.get("subtype") == "message_deleted":
        return stamp, {"subtype": "tombstone"}
    text = now.get("text") or logged.get("text")
    is_edit = stamp and text and logged.get("subtype") == "message_changed"
    return (stamp, {"text": text}) if is_edit else (None, {})


def _why_not_said(message: dict[str, Any]) -> str | None:
    kind = message.get("subtype")
    if kind in ("message_changed", "message_deleted"):
        return EDIT
    if kind == "tombstone":
        return DELETED
    return NOTICE if kind and kind not in _SPOKEN else None


def _name(person: dict[str, Any]) -> str | None:
    held = as_dict(person.get("profile")) | {key: one for key, one in person.items() if one}
    return label(held.get("real_name") or held.get("display_name") or held.get("name"))


def _named(own: str, reading: OpenFile) -> str:
    return as_text(reading.directory.get(own, {}).get("name")) or own


def _speaker(message: dict[str, Any], reading: OpenFile) -> tuple[str, bool]:
    """Their name, and whether they are a bot. A person who posts through an app is none."""
    own = label(message.get("user") or as_dict(message.get("comment")).get("user")) or ""
    if own == "USLACKBOT":
        return "Slackbot", True
    listed, bot = reading.directory.get(own, {}), as_dict(message.get("bot_profile"))
    guest = _name(as_dict(message.get("user_profile")))  # From another workspace, and not listed.
    name = listed.get("name") or guest or label(message.get("username")) or _name(bot)
    is_bot = message.get("subtype") == "bot_message" or listed.get("is_bot", "bot_id" in message)
    if not name and not is_bot:
        reading.note("Some speakers have ids for names. Slack's whole zip has users.json for that.")
    return name or own or label(message.get("bot_id")) or "Unknown", is_bot


def _written(message: dict[str, Any], is_bot: bool) -> str:
    """What a person attaches is the preview of a link, or someone else's words."""
    parts = [message.get("text") or as_dict(message.get("comment")).get("comment")]
    for block in map(as_dict, () if parts[0] else as_list(message.get("blocks"))):
        pieces = [block.get("text"), *as_list(block.get("fields")), *as_list(block.get("elements"))]
        parts += [as_dict(piece).get("text") for piece in pieces]
    for card in map(as_dict, as_list(message.get("attachments")) if is_bot else ()):
        shown = [card.get(name) for name in ("pretext", "title", "text")]
        parts += [] if "from_url" in card else shown if any(shown) else [card.get("fallback")]
    return "\n".join(filter(None, map(as_text, parts)))


def _plain(written: str, reading: OpenFile) -> str:
    """Slack escapes only these three, so any other entity is what somebody typed."""
    text = _MARKUP.sub(partial(_spelled_out, reading), written)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _spelled_out(reading: OpenFile, found: re.Match[str]) -> str:
    target, shown = found[1], found[2]
    if target[0] in "@#":
        name = _named(target[1:], reading)
        return target[0] + (shown if shown and name == target[1:] else name)
    if target[0] == "!":
        return shown or f"@{target[1:].partition('^')[0]}"
    is_bare = shown and shown == re.sub(r"^\w+:(//)?", "", target)  # Slack made the link itself.
    return shown if is_bare else f"{shown} ({target})" if shown and shown != target else target
