"""What one file defines, imports and calls, as its language's table finds them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property

from tree_sitter import Node, Query, QueryCursor

from . import syntax
from .languages import language_of
from .languages.table import ImportedName, Language
from .syntax import line_of, text_of

SELF = "self"
_DEFINITIONS = ("function", "class", "type", "module", "variable", "block")
_KINDS = ("call", "import", "from", "code", *_DEFINITIONS)
_DOTS = (".", "::", "?.", "optional_chain")
_LAST_WORD = re.compile(r"([\w$#]+)(?:[./]v\d+)?$")  # A module's version is not its name.
_DEEPEST_CODE = 4

Captures = dict[str, list[Node]]


@dataclass
class Symbol:
    name: str
    """Qualified, as `Session.save`."""
    kind: str
    language: Language
    spans: list[tuple[int, int]] = field(default_factory=list)
    """The first and last line of every definition of the name: overloads, getter and setter."""
    nodes: list[Node | bytes] = field(default_factory=list)
    """Their decorators and parts."""

    @property
    def line(self) -> int:
        return self.spans[0][0]

    @cached_property
    def hash(self) -> str:
        return syntax.digest(self.language, self.nodes)


@dataclass(frozen=True, slots=True)
class Call:
    caller: str
    """Empty at the top of a file."""
    callee: str
    """As written, with dots. It starts with one where the receiver is not a plain name."""
    line: int


@dataclass(frozen=True, slots=True)
class _Scope:
    node: Node
    name: str = ""
    kind: str = ""
    receiver: str = ""
    """What a method calls the value that it is called on."""
    source: str = ""
    member: str = ""
    """These two are for the imports inside it."""


class Outline:
    def __init__(self, language: Language, source: bytes) -> None:
        self.symbols: dict[str, Symbol] = {}
        self.imports: list[ImportedName] = []
        self.calls: list[Call] = []
        self._language = language
        self._group_hash = cache(lambda node: syntax.digest(language, [node]).encode())
        source = syntax.plain(source)
        root, query = syntax.parse(language, source), _query(language)
        around = [_Scope(root)]
        for node, kind, captured, pattern in _matches(language, source, root):
            while around[1:] and (
                around[-1].node.end_byte <= node.start_byte
                or (kind in _DEFINITIONS and around[-1].node == node)  # As in `var a, b int`.
            ):
                around.pop()
            outer = around[-1]
            if kind == "call":
                first, dot, rest = self._dotted(node).partition(".")
                first = SELF if dot and first and first == outer.receiver else first
                self.calls.append(Call(outer.name, first + dot + rest, line_of(node)))
            elif kind in _DEFINITIONS:
                around += self._define(node, kind, captured, outer)
            else:
                said = {name: _as_path(nodes[0]) for name, nodes in captured.items()}
                said |= {name: to or "" for name, to in query.pattern_settings(pattern).items()}
                around += self._import(node, kind, said, outer)

    def _define(self, node: Node, kind: str, captured: Captures, outer: _Scope) -> list[_Scope]:
        value = node.child_by_field_name("value")
        if kind == "variable" and value and value.type in self._language.functions:
            kind = "function"
        if kind == "variable" and outer.kind in ("function", "variable"):
            return []
        own = [as_defined(text_of(name)) for name in captured.get("name", ())]
        name = ".".join(filter(None, [outer.name, *map(_owner, captured.get("owner", ())), *own]))
        if own:
            decorators = self._decorators(node)
            symbol = self.symbols.setdefault(name, Symbol(name, kind, self._language))
            symbol.spans.append((line_of([*decorators, node][0]), node.end_point[0] + 1))
            symbol.nodes += [*decorators, *self._shared(node)]
            symbol.nodes += syntax.parts_of(self._language, node)
            symbol.nodes += map(self._group_hash, captured.get("group", ()))
        receiver = text_of(captured["self"][0]) if "self" in captured else outer.receiver
        return [_Scope(node, name, kind, receiver)]

    def _import(self, node: Node, kind: str, said: dict[str, str], outer: _Scope) -> list[_Scope]:
        source = said.get("source", outer.source)
        member = ".".join(filter(None, [outer.member, said.get("member")]))
        if kind == "from":
            return [_Scope(node, outer.name, outer.kind, outer.receiver, source, member)]
        last = _LAST_WORD.search(member or source)
        alias = said.get("alias") or (last[1] if last else "")
        if alias and (source or alias != member):
            self.imports.append(ImportedName(alias, source, member))
        return []

    def _decorators(self, node: Node) -> list[Node]:
        """Those that stand before the definition. Some grammars put them inside it."""
        found = []
        before = node.prev_named_sibling if self._language.decorators else None
        while before and (before.is_extra or before.type in self._language.decorators):
            found += [before] * (not before.is_extra)
            before = before.prev_named_sibling
        return found[::-1]

    def _shared(self, node: Node) -> list[Node]:
        """Such as `const`, or a field's modifiers and type."""
        found = []
        if node.type in self._language.declarators and node.parent:
            for part in node.parent.children:
                if part.type == node.type:
                    break
                found += [part] * (not part.is_extra)
        return found

    def _dotted(self, node: Node) -> str:
        """It reads back from the last name, as a macro's arguments have no tree to go down."""
        names, paths, generics = [], self._language.paths, self._language.generics
        at: Node | None = node
        while at:
            while at.type in paths or at.type in generics:
                at = at.children[-1 if at.type in paths else 0]
            if at.child_count:
                names.append("")
                break
            names.append(text_of(at))
            mark = _before(at)
            at = _before(mark) if mark and mark.type in _DOTS else None
        return ".".join(reversed(names))


def outline_of(path: str, source: bytes | None) -> Outline | None:
    language = language_of(path)
    return Outline(language, source) if language and source is not None else None


def last_word(name: str) -> str:
    return name.rpartition(".")[2]


def as_defined(written: str) -> str:
    """`exports.save` is `save`, and `Session.prototype.save` is `Session.save`."""
    name = "".join(written.split()).strip("'\"").replace(".prototype.", ".")
    if name == "module.exports":
        return "default"
    return name.removeprefix("module.").removeprefix("exports.").removeprefix("this.")


def as_meant(typed: str) -> str:
    """`Session::save`, `Session#save(String)` and `(*Session).save` are all `Session.save`."""
    name = re.sub(r"^\((?:\w+ +)?\*?(.+?)\)[. ]+", r"\1.", typed.strip())
    name = re.sub(r"<.*>|\[.*\]|\(.*\)$|!$", "", name)
    return as_defined(re.sub(r"(?::{2})+|(?<=\w)#", ".", name))


@cache
def _query(language: Language) -> Query:
    return Query(syntax.grammar(language), language.query)


def _matches(
    language: Language, source: bytes, root: Node, depth: int = 0
) -> Iterator[tuple[Node, str, Captures, int]]:
    """In the order of the file, with the outer before the inner."""
    found = []
    for pattern, captured in QueryCursor(_query(language)).matches(root):
        kind = next(kind for kind in _KINDS if kind in captured)
        found.append((captured[kind][0], kind, captured, pattern))
    done = 0
    for match in sorted(found, key=lambda match: (match[0].start_byte, -match[0].end_byte)):
        node, kind = match[:2]
        if kind != "code" and node.start_byte >= done:
            yield match
        elif kind == "code" and depth < _DEEPEST_CODE:
            inner = syntax.parse(language, source, node)
            if not inner.has_error:
                yield from _matches(language, source, inner, depth + 1)
                done = node.end_byte


def _before(node: Node) -> Node | None:
    before = node.prev_sibling
    while before and (before.is_extra or before.type == "type_arguments"):
        before = before.prev_sibling
    return before


def _owner(node: Node) -> str:
    """A type's bare name, without its pointer, its module or its parameters."""
    while inner := (
        node.child_by_field_name("type")
        or node.child_by_field_name("name")
        or (node.named_children[0] if node.named_child_count == 1 else None)
    ):
        node = inner
    return "".join(text_of(node).split())


def _as_path(node: Node) -> str:
    return "".join(text_of(node).split()).strip("'\"`").replace("::", ".").removeprefix("r#")
