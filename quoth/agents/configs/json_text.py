"""Edit JSON as text, so that comments, spacing and the spelling of values survive.

json-five keeps comments too, but it reads JSON5, and so would accept files that the agents refuse.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .files import UnsafeToEdit

Route = Sequence[str | int]

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)")
_LAST_COMMAS = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}}]|[^\s\[\]{{}},:]+")


@dataclass(slots=True)
class _Node:
    lead: int
    """Where it starts, with its name if it has one."""
    start: int
    end: int
    name: str | None = None
    children: list["_Node"] = field(default_factory=list)


class JsonText:
    """A route is the names and indexes that lead to a value."""

    def __init__(self, text: str, *, comments: bool) -> None:
        self._comments = comments
        self._load(text if _blanked(_COMMENTS, text).strip() else f"{text}{_break(text)}{{}}\n")

    def get(self, route: Route, kind: type) -> Any:
        """An empty `kind` if nothing is there."""
        value = self._value
        for depth, step in enumerate(route):
            if isinstance(step, str) and not isinstance(value, dict):
                raise UnsafeToEdit(f"{_dotted(route[:depth])} is not an object")
            if isinstance(step, str) and step not in value:
                return kind()
            value = value[step]
        if not isinstance(value, kind):
            raise UnsafeToEdit(
                f"{_dotted(route)} is not {'a list' if kind is list else 'an object'}"
            )
        return value

    def set(self, route: Route, value: object) -> None:
        """Missing parents are made, and an index past a list's end appends."""
        node = self._root
        for depth, step in enumerate(route):
            if (child := _child(node, step)) is None:
                for inner in reversed(route[depth + 1 :]):
                    value = {inner: value} if isinstance(inner, str) else [value]
                self._append(node, step, value)
                return
            node = child
        if json.loads(self._strict[node.start : node.end]) != value:
            written = json.dumps(value, ensure_ascii=False)
            self._load(self.text[: node.start] + written + self.text[node.end :])

    def remove(self, route: Route) -> None:
        """Parents that are left with nothing in them, not even a comment, go too."""
        parent, node = self._find(route[:-1]), self._find(route)
        text, place = self.text, parent.children.index(node)
        start, end = len(text[: node.lead].rstrip()), node.end
        if self._bare[start - 1] == " " and not text[end:].removeprefix(",").startswith("\n"):
            start = node.lead  # The line break before it may be what ends a comment.
        comma = self._comma_after(node)
        if comma is None and place:
            comma = self._comma_after(parent.children[place - 1])
        if comma is None:
            text = text[:start] + text[end:]
        elif comma >= end:
            text = text[:start] + text[end:comma] + text[comma + 1 :]
        else:
            text = text[:comma] + text[comma + 1 : start] + text[end:]
        inside = slice(parent.start + 1, parent.end - 1 - (len(self.text) - len(text)))
        if text[inside].strip():
            self._load(text)
        elif len(route) > 1:
            self.remove(route[:-1])
        else:
            self._load(text[: inside.start] + text[inside.stop :])

    def _append(self, parent: _Node, step: str | int, value: object) -> None:
        text, last = self.text, parent.children[-1] if parent.children else None
        at = len(text[: parent.end - 1].rstrip())
        name = f"{json.dumps(step)}: " if isinstance(step, str) else ""
        closing = text[at : parent.end - 1]
        if last and "\n" not in text[parent.start : parent.end]:
            item = f" {name}{json.dumps(value, ensure_ascii=False)}"
        else:
            unit = self._margin(self._root.children[0].lead) if self._root.children else ""
            unit, outer = unit or "  ", self._margin(parent.start)
            written = f"\n{name}{json.dumps(value, ensure_ascii=False, indent=unit)}"
            item = written.replace("\n", "\n" + (self._margin(last.lead) if last else outer + unit))
            closing = closing if last or "\n" in closing else f"\n{outer}"
        head = text[:at]
        if last and self._comma_after(last) is None:
            head = f"{text[: last.end]},{text[last.end : at]}"
        elif last:
            item += ","
        self._load(head + item + closing + text[parent.end - 1 :])

    def _load(self, text: str) -> None:
        """`_bare` has no comments, and `_strict` no trailing commas either. Offsets hold."""
        self.text = self._bare = self._strict = text
        if self._comments:
            self._bare = _blanked(_COMMENTS, text)
            self._strict = _blanked(_LAST_COMMAS, self._bare)
        try:
            self._value = json.loads(self._strict)
        except (ValueError, RecursionError) as error:
            raise UnsafeToEdit(f"it is not valid JSON ({error})") from None
        self.get((), dict)
        self._root = _tree(self._strict)

    def _find(self, route: Route) -> _Node:
        node = self._root
        for step in route:
            node = _child(node, step) or node
        return node

    def _comma_after(self, node: _Node) -> int | None:
        rest = self._bare[node.end :].lstrip()
        return len(self._bare) - len(rest) if rest.startswith(",") else None

    def _margin(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip())]


def _tree(text: str) -> _Node:
    """Of JSON that is known to be valid."""
    stack = [top := _Node(0, 0, 0)]
    name: re.Match[str] | None = None
    for token in _TOKEN.finditer(text):
        if token[0] in ("}", "]"):
            stack.pop().end = token.end()
        elif name is None and stack[-1] is not top and text[stack[-1].start] == "{":
            name = token
        else:
            node = _Node((name or token).start(), *token.span(), name[0] if name else None)
            stack[-1].children.append(node)
            name = None
            if token[0] in ("{", "["):
                stack.append(node)
    return top.children[0]


def _child(node: _Node, step: str | int) -> _Node | None:
    if isinstance(step, int):
        return node.children[step] if step < len(node.children) else None
    found = [child for child in node.children if child.name and json.loads(child.name) == step]
    if len(found) > 1:
        raise UnsafeToEdit(f"it has {step} twice")
    return found[0] if found else None


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)


def _break(text: str) -> str:
    return "\n" if text and not text.endswith("\n") else ""


def _dotted(route: Route) -> str:
    return ".".join(map(str, route)) or "its top level"
