"""Read the chats of a JSON file whose one object may hold gigabytes of them, however nested."""

from collections.abc import Generator, Iterator
from io import StringIO
from typing import Any, TextIO

from .base import as_dict
from .json_entries import BROKEN_OFF, Entry, Window, items

PART_LENGTH = 16 * 1024**2
DEPTH = 5

_HOLDERS = ("chats", "left_chats", "list")

Walk = Generator[Entry, None, bool]
"""It returns whether reading can go on."""


def entries(file: TextIO) -> Iterator[Entry]:
    """Each value has a chat's fields, those of the objects round it, and `messages` as entries.

    A chat that is longer than `PART_LENGTH` comes in several parts.
    """
    text = Window(file)
    while text.next_character() and (yield from _value(text, {}, DEPTH)):
        pass


def first_in(head: str) -> dict[str, Any]:
    """As much of the first chat as the head of a file holds. With none, the file's own fields."""
    text = Window(StringIO(head))
    text.at += text.next_character() == "["
    fields: dict[str, Any] = {}
    first = next(_object(text, fields, DEPTH), None) if text.next_character() == "{" else None
    return as_dict(first and first.value) or fields


def _value(text: Window, outer: dict[str, Any], depth: int) -> Walk:
    first = text.next_character()
    if depth and first == "{":
        return (yield from _object(text, dict(outer), depth))
    if depth and first == "[":
        text.at += 1
        while text.next_character() != "]":
            if not (yield from _value(text, outer, depth - 1)):
                return False
        text.at += 1
        return True
    yield Entry(f"line {text.line()}", fault=BROKEN_OFF)
    return False


def _object(text: Window, fields: dict[str, Any], depth: int) -> Walk:
    place, messages = f"line {text.line()}", None
    text.at += 1
    while text.next_character() != "}" and (name := text.key()) is not None:
        first = text.next_character()
        if name == "messages" and first == "[":
            messages, start = [], text.taken
            for message in items(text, group=0):
                messages.append(message)
                if text.taken - start > PART_LENGTH:
                    yield Entry(place, fields | {name: messages})
                    messages, start = [], text.taken
        elif name in _HOLDERS and first in ("{", "[") and depth > 1:
            if not (yield from _value(text, fields, depth - 1)):
                return False
        elif name == "messages":
            text.pass_item()
        else:
            fields[name] = text.item_value()
    if messages is not None:
        yield Entry(place, fields | {"messages": messages})
    if text.next_character() == "}":
        text.at += 1
        return True
    if text.next_character() or not (messages and messages[-1].fault):  # Else that says so.
        yield Entry(f"line {text.line()}", fault=BROKEN_OFF)
    return False
