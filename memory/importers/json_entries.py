"""Read the items of a JSON file one at a time: a list, a list in an envelope, or JSON Lines.

An item that is damaged is reported and passed, and reading goes on with the next. Streaming parsers
such as ijson give up the whole file there, and are slower. So this finds where each item starts,
and `json` decodes it.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TextIO

from quoth.types.errors import InvalidInput

from .archives import CHUNK_BYTES

ITEM_LENGTH = 128 * 1024**2
ITEM_VALUES = 4_000_000  # Decoding turns three characters such as `{},` into seventy bytes.
ENVELOPE_LENGTH = 1024**2  # An object that is longer is searched for a list to stream.
BROKEN_OFF = "It is not valid JSON, or the file was cut short here. Nothing after it was read."
LISTS = ("conversations", "results", "records", "memories", "data", "items", "chats", "sessions")

_NOT_ENVELOPES = frozenset({"role", "text", "content", "message", "mapping", "memory", "payload"})
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_BETWEEN = re.compile(r"(?:[\s,\ufeff\x00\x1a\x1e]++|(?://|#|```)[^\n]*+|/\*.*?\*/)*+", re.S)
# These two step over an escaped quote. Otherwise, in a string that was cut off, each one would
# start another search for its end.
_TOKEN = re.compile(rf'{_STRING}|\\"|["\[\]{{}},]')
_UNTIDY = re.compile(rf'({_STRING}|\\")|,(?=\s*+[\]}}])|(?://|#)[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)')
_NEXT_LINE = re.compile(r"\n(?=\ufeff?[{\[])")
_KEY = re.compile(rf"[\s,]*+({_STRING})\s*+:\s*+")
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda name: None)  # Such as NaN.
_DAMAGED = object()


@dataclass(frozen=True, slots=True)
class Entry:
    place: str
    value: Any = None
    group: int = 0
    """Items of one list share it."""
    fault: str | None = None
    is_envelope: bool = False
    """What stands round a list, such as a count. It comes before the items."""


def looks_like_json(head: str) -> bool:
    start = _next_value_at(head, 0)
    return bool(re.match(r'(\[\s*)?\{\s*(["}/]|$)|\[\s*([\[\]/]|null|$)', head[start:]))


def entries(file: TextIO) -> Iterator[Entry]:
    text, group = Window(file), 0
    while first := text.next_character():
        line = text.line()
        if first == "[":
            yield from items(text, group := group + 1)
        elif first == "{" and (head := text.enter_envelope()) is not None:
            yield Entry(f"line {line}", head, is_envelope=True)
            yield from items(text, group := group + 1)
            text.pass_item(depth=1)
        elif (value := text.line_value()) is _DAMAGED:
            yield Entry(f"line {line}", fault=_damage(text))
        elif name := _list_in(value):
            group, held = group + 1, value.pop(name)
            yield Entry(f"line {line}", value | {name: []}, is_envelope=True)
            yield from (Entry(_place(n, line), one, group) for n, one in enumerate(held, start=1))
        else:
            yield Entry(f"line {line}", value)


def items(text: "Window", group: int) -> Iterator[Entry]:
    text.at += 1
    number = 0
    while (first := text.next_character()) != "]":
        place = _place(number := number + 1, text.line())
        if not first:
            yield Entry(place, fault=_damage(text))
            return
        if (value := text.item_value()) is not _DAMAGED:
            yield Entry(place, value, group)
            continue
        yield Entry(place, fault=_damage(text))
        if not text.next_character():
            return
    text.at += 1


def _next_value_at(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at


def _place(number: int, line: int) -> str:
    return f"item {number}" if line == 1 else f"item {number} (line {line})"


def _damage(text: "Window") -> str:
    if text.next_character():
        return "It is not valid JSON."
    return BROKEN_OFF


def _list_in(value: Any) -> str | None:
    """The name of the list that this is the envelope of."""
    if not isinstance(value, dict) or not _NOT_ENVELOPES.isdisjoint(value):
        return None
    name = next((name for name in LISTS if isinstance(value.get(name), list)), None)
    first = value[name][0] if name and value[name] else {}
    is_one_chat = (
        name == "conversations" and isinstance(first, dict) and {"from", "role"} & {*first}
    )
    return None if is_one_chat or isinstance(value.get("messages"), list) else name


class Window:
    """A window on the file, from the item that is being read."""

    def __init__(self, file: TextIO) -> None:
        file.seek(0)
        self.at = 0
        self.taken = 0
        """How many characters of the file have been read."""
        self._pieces, self._held = iter(partial(file.read, CHUNK_BYTES), ""), ""
        self._line, self._counted = 1, 0

    def line(self) -> int:
        self._line += self._held.count("\n", self._counted, self.at)
        self._counted = self.at
        return self._line

    def next_character(self) -> str:
        """Past white space, commas and comments. Empty at the end."""
        while True:
            end = _next_value_at(self._held, self.at)
            if end + 3 < len(self._held) or not self._read_more():
                self.at = end
                return self._held[end : end + 1]

    def key(self) -> str | None:
        """Step over a key and its colon. None if there is no such thing here."""
        name = self._decode()
        if not isinstance(name, str) or self.next_character() != ":":
            return None
        self.at += 1
        return name

    def item_value(self) -> Any:
        if (value := self._decode()) is not _DAMAGED:
            return value
        return _tidied(self.pass_item())

    def line_value(self) -> Any:
        if (value := self._decode()) is not _DAMAGED:
            return value
        while not (found := _NEXT_LINE.search(self._held, self.at)) and self._read_more():
            pass
        return _tidied(self._take(found.end() if found else len(self._held)))

    def pass_item(self, depth: int = 0) -> str:
        """Step over an item by its brackets alone, and give its text."""
        while (end := self._end_of_item(depth)) is None and self._read_more():
            pass
        return self._take(len(self._held) if end is None else max(end, self.at + 1))

    def enter_envelope(self) -> dict[str, Any] | None:
        """If this object is long and holds a list, go to that, and give what came before it."""
        while len(self._held) - self.at < ENVELOPE_LENGTH and self._read_more():
            pass
        head: dict[str, Any] = {}
        at = self.at + 1
        with suppress(ValueError, RecursionError):
            if self._is_a_line():
                return None
            while (key := _KEY.match(self._held, at)) and _NOT_ENVELOPES.isdisjoint(head):
                name, at = key[1][1:-1], key.end()
                try:
                    head[name], at = _DECODER.raw_decode(self._held, at)
                except json.JSONDecodeError:
                    if name not in (*LISTS, "messages") or not self._held.startswith("[", at):
                        return None
                    self.at = at
                    return head | {name: []}
        return None

    def _is_a_line(self) -> bool:
        """Whether this object is whole within the window, or is damaged and has lines after it."""
        try:
            _DECODER.raw_decode(self._held, self.at)
        except json.JSONDecodeError as error:
            if self._may_go_on(error) or self._held.startswith("{\n", self.at):
                return False
            return bool(_NEXT_LINE.search(self._held, self.at))
        return True

    def _may_go_on(self, error: json.JSONDecodeError) -> bool:
        """Whether the error may only mean that the window ends within the item."""
        return error.pos > len(self._held) - 16 or "Unterminated" in error.msg

    def _decode(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._held, self.at)
            except json.JSONDecodeError as error:
                if not (self._may_go_on(error) and self._read_more()):
                    return _DAMAGED
            except (ValueError, RecursionError):
                return _DAMAGED
            else:
                if end + 2 < len(self._held) or not self._read_more():  # `1e+` may go on.
                    self.at = end
                    return value

    def _end_of_item(self, depth: int) -> int | None:
        for token in _TOKEN.finditer(self._held, self.at):
            if token[0] == '"' and self._held.find("\n", token.end()) < 0:
                return None  # The rest of the string has not been read.
            if token[0] in ("[", "{"):
                if depth and self._held[token.start() - 1] == "\n":
                    return token.start()  # It was cut off, and this line is the next.
                depth += 1
            elif token[0] in (",", "]", "}") and depth == 0:
                return token.start()
            elif token[0] in ("]", "}") and (depth := depth - 1) == 0:
                return token.end()
        return None

    def _take(self, end: int) -> str:
        taken, self.at = self._held[self.at : end], end
        return taken

    def _read_more(self) -> bool:
        """It doubles what is held, so that a long item is not decoded over and over."""
        length = len(self._held) - self.at
        is_dense = length > ITEM_VALUES and self._held.count(",", self.at) > ITEM_VALUES
        if is_dense or length > ITEM_LENGTH:
            limit = f"{ITEM_LENGTH // 1024**2} MB or {ITEM_VALUES:,} values"
            raise InvalidInput(
                f"The item at line {self.line()} is damaged, or longer than {limit}."
            )
        more, size = [], 0
        while size <= length and (piece := next(self._pieces, "")):
            more.append(piece)
            size += len(piece)
        self.taken += size
        if more:
            self.line()
            self._held, self.at, self._counted = "".join([self._held[self.at :], *more]), 0, 0
        return bool(more)


def _tidied(written: str) -> Any:
    """Without the comments and last commas that people type."""
    try:
        tidy = _UNTIDY.sub(lambda found: found[1] or "", written).strip().removesuffix("```")
        return _DECODER.decode(tidy.strip().removesuffix(","))
    except (ValueError, RecursionError):
        return _DAMAGED
