"""The items of a JSON file, one at a time: a list, a list in an envelope, or JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TextIO

import ijson
import regex

from quoth.types.errors import InvalidInput

from .archives import CHUNK_BYTES

ITEM_LENGTH = 128 * 1024**2
ITEM_VALUES = 4_000_000  # Decoding turns three characters such as `{},` into seventy bytes.
ITEM_DEPTH = 500
ENVELOPE_LENGTH = 1024**2  # The list in an object that is longer is streamed.
LISTS = ("conversations", "results", "records", "memories", "data", "items", "chats", "sessions")

_NOT_ENVELOPES = frozenset({"role", "text", "content", "message", "mapping", "memory", "payload"})
_DAMAGED = "It is not valid JSON."
_CUT = "It is not valid JSON, or the file was cut short here."
_LAST_OBJECT = regex.compile(r'(?r)\s*\{\s*"[^\s,:\]}]')  # No string can hold this.
_UNTIDY = r"""NaN|-?Infinity|(?<![-+.\d])-?\d{19,}+(?![.eE])|,(?=(?:\s++|//.*)*+[\]}])
    |(?://|\#|```).*|/\*(?s:.*?)(?:\*/|$)|[\ufeff\x00\x1a\x1e]++"""
_TOKENS = re.compile(
    rf"""(?x) ((?:"(?:[^"\\\x00-\x1f]++|\\(?!u[dD]).)*+" | [ \n:]++ | (?!{_UNTIDY})[^"])*+)
    ("(?:[^"\\\n]++|\\.)*+"? | {_UNTIDY} | \Z)"""
)
_DEEPER = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_DAMAGE = (ijson.JSONError, UnicodeError)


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
    return bool(re.match(r'\s*+((\[\s*)?\{\s*(["}]|$)|\[\s*([\[\]]|null|$))', _strict(head)))


def entries(text: TextIO) -> Iterator[Entry]:
    """From its start. After damage, it goes on at the next line that begins an item."""
    text.seek(0)
    lines = filter(str.strip, map(_strict, iter(partial(text.readline, 4 * 1024**2), "")))
    first = next(lines, "")
    # In one JSON text, a line that begins with a bracket follows a colon, or is within a list.
    goes_on = ":[," if first.count("[") > first.count("]") else ":["
    is_whole = first.endswith("\n") and first.rstrip()[-1] not in goes_on
    is_lines = is_whole and next(lines, "").lstrip().startswith(("{", "["))
    text.seek(0)
    return _json_lines(text) if is_lines else _document(text)


def _json_lines(text: TextIO) -> Iterator[Entry]:
    for number, line in enumerate(iter(partial(text.readline, ITEM_LENGTH + 1), ""), start=1):
        _require_short(len(line), _values_in(line), number)
        try:
            if written := _strict(line).strip().removesuffix(","):
                for value in _parse([written.encode()]):
                    yield from _opened(value, number)
        except _DAMAGE:
            yield Entry(f"line {number}", fault=_DAMAGED if line.endswith("\n") else _CUT)


def _document(text: TextIO) -> Iterator[Entry]:
    head = _strict(text.read(ENVELOPE_LENGTH))
    name, opening, before = None, "", r"\s*"
    if head.lstrip().startswith("["):
        opening, before = "[", r"\[\s*"
    elif envelope := _unfinished_envelope(head):
        name = list(envelope)[-1]
        opening, before = f'{{"{name}":[', rf'"{name}"\s*:\s*\[\s*'
        yield Entry("line 1", envelope | {name: []}, is_envelope=True)
    found, level = re.search(before, head), 2 if name else len(opening)
    feed, number, resumed = _Feed(text, head[: found.end() if found else 0]), 0, ""
    while feed.part:
        try:
            for value in _parse(feed.parts(resumed), level, name):
                line, number = feed.end_item(), number + 1
                yield from [Entry(_place(number, line), value)] if level else _opened(value, line)
        except _DAMAGE:
            line, number, resumed = feed.end_item(), number + 1, opening
            place = _place(number, line) if level else f"line {line}"
            yield Entry(place, fault=feed.pass_damage(line))


def _parse(parts: Iterable[bytes], level: int = 0, name: str | None = None) -> Iterator[Any]:
    """Not `ijson.items`, whose paths take gigabytes for a small file that is nested deeply."""
    builder, depth, key, source = ijson.ObjectBuilder(), 0, None, ijson.from_iter(iter(parts))
    for event, value in ijson.basic_parse(source, use_float=True, multiple_values=not name):
        if level and depth == 1 and event == "map_key":
            key = value
        before, depth = depth, depth + _DEEPER.get(event, 0)
        if depth > ITEM_DEPTH:
            raise ijson.JSONError
        if before >= level <= depth and key == name:
            builder.event(event, value)
            if depth == level:
                yield builder.value


def _unfinished_envelope(head: str) -> dict[str, Any] | None:
    """The first object as far as it goes, if it is too long or is damaged within its list."""
    builder, names = ijson.ObjectBuilder(), (*LISTS, "messages")
    with suppress(*_DAMAGE):
        for event, value in ijson.basic_parse(head.encode(), use_float=True):
            builder.event(event, value)
            if not builder.containers:
                return None
    fields: dict[str, Any] = builder.value
    name = next(reversed(fields), None)
    is_list = name in names and isinstance(fields[name], list)
    return fields if is_list and _NOT_ENVELOPES.isdisjoint(fields) else None


def _opened(value: Any, line: int) -> Iterator[Entry]:
    """A value that was read whole: its items if it is a list or an envelope, or else itself."""
    if name := _list_in(value):
        yield Entry(f"line {line}", value | {name: []}, is_envelope=True)
    elif not isinstance(value, list):
        yield Entry(f"line {line}", value)
        return
    for number, item in enumerate(value[name] if name else value, start=1):
        yield Entry(_place(number, line), item, group=line)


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


def _place(number: int, line: int) -> str:
    return f"item {number}" if line == 1 else f"item {number} (line {line})"


class _Feed:
    """Cuts the file before each line that is indented as its first item, to know items' lines."""

    def __init__(self, text: TextIO, before_items: str) -> None:
        indent = before_items.rpartition("\n")[2]
        indent = " ?" if indent.strip() else indent
        self._start = re.compile(rf"^(?={indent}[{{\[])", re.M)
        self._parts = (part for block in _blocks(text) for part in self._start.split(block) if part)
        self.part, self._line = next(self._parts, ""), 1
        self._item_line, self._length, self._values = before_items.count("\n") + 1, 0, 0

    def parts(self, opening: str) -> Iterator[bytes]:
        while self.part:
            if not self._item_line and self._start.match(self.part):
                self._item_line = self._line
            self._length += len(self.part)
            self._values += _values_in(self.part)
            _require_short(self._length, self._values, self._item_line or self._line)
            yield (opening + self.part).encode()
            opening = ""
            self._advance()

    def end_item(self) -> int:
        """The line on which it began."""
        line, self._item_line, self._length, self._values = self._item_line or self._line, 0, 0, 0
        return line

    def pass_damage(self, line: int) -> str:
        if not self.part:
            return _CUT
        while self.part and not (self._line > line and self._start.match(self.part)):
            self._advance()
        return _DAMAGED if self.part else "It is not valid JSON, and nothing after it was read."

    def _advance(self) -> None:
        self._line += self.part.count("\n")
        self.part = next(self._parts, "")


def _blocks(text: TextIO) -> Iterator[str]:
    text.seek(0)
    held = ""
    while piece := text.read(max(CHUNK_BYTES, len(held) // 4)):
        if found := _LAST_OBJECT.search(piece):
            yield _strict(held + piece[: found.start()])
            held = piece[found.start() :]
        elif len(held := held + piece) > ITEM_LENGTH:
            yield held  # For the feed to refuse.
    yield _strict(held)


def _strict(written: str) -> str:
    """ijson takes no comment, last comma, NaN, long id, raw tab or half of an emoji."""
    return _TOKENS.sub(lambda found: found[1] + _mended(found[2]), written)


def _mended(token: str) -> str:
    if token.startswith('"'):
        with suppress(ValueError):
            whole = re.sub("[\ud800-\udfff]", "\ufffd", json.loads(token, strict=False))
            return json.dumps(whole, ensure_ascii=False)
        return token
    if token.lstrip("-").isdigit():
        return f'"{token}"'
    return "null" if token.lstrip("-") in ("NaN", "Infinity") else "\n" * token.count("\n")


def _values_in(written: str) -> int:
    return sum(map(written.count, ",[{"))


def _require_short(length: int, values: int, line: int) -> None:
    if length > ITEM_LENGTH or values > ITEM_VALUES:
        limit = f"{ITEM_LENGTH // 1024**2} MB or {ITEM_VALUES:,} values"
        raise InvalidInput(f"The item at line {line} is damaged, or longer than {limit}.")
