"""What one file defines, imports and calls."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from tree_sitter import Node, Query, QueryCursor

from . import syntax
from .syntax import PYTHON, line_of, text_of

EVERYTHING = "*"

_PYTHON = """
(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @class
(expression_statement (assignment left: (identifier) @name) @variable)
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @type
[(import_statement) (import_from_statement)] @import
(call function: [(identifier) (attribute)] @call)
(decorator [(identifier) (attribute)] @call)
"""
_SCRIPT = """
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(class_declaration name: (_) @name) @class
(variable_declarator name: (identifier) @name) @variable
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
(expression_statement (assignment_expression left: (member_expression) @name
  right: [(arrow_function) (function_expression) (class)]) @function)
(export_statement "default" @name value: [(arrow_function) (function_expression) (class) (object)
  (call_expression)]) @function
[(import_statement) (export_statement)] @import
(variable_declarator value: (call_expression function: (identifier) @f (#eq? @f "require"))) @import
(call_expression function: [(identifier) (member_expression)] @call)
(new_expression constructor: [(identifier) (member_expression)] @call)
(decorator [(identifier) (member_expression)] @call)
"""
_TYPES = """
(abstract_class_declaration name: (_) @name) @class
(public_field_definition name: (_) @name) @variable
(function_signature name: (_) @name) @function
(method_signature name: (_) @name) @function
(abstract_method_signature name: (_) @name) @function
(interface_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(internal_module name: (_) @name) @type
"""
_JSX = """
(jsx_opening_element name: (_) @call (#match? @call "^[A-Z]"))
(jsx_self_closing_element name: (_) @call (#match? @call "^[A-Z]"))
"""
_QUERIES = {
    PYTHON: _PYTHON,
    "javascript": _SCRIPT + _JSX + "(field_definition property: (_) @name) @variable",
    "typescript": _SCRIPT + _TYPES,
    "tsx": _SCRIPT + _TYPES + _JSX,
}
_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")


@dataclass
class Symbol:
    name: str
    """Qualified, as `Session.save`."""
    kind: str
    line: int
    end: int
    nodes: list[Node]
    """Its decorators and parts, for every definition of the name: overloads, getter and setter."""

    @cached_property
    def hash(self) -> str:
        return syntax.digest(self.nodes)


@dataclass(frozen=True, slots=True)
class ImportedName:
    alias: str
    """What this file calls it."""
    module: str
    """As written. It is empty where a file exports its own symbol under another name."""
    name: str
    """Empty for the module itself."""


@dataclass(frozen=True, slots=True)
class Call:
    caller: str
    """Empty at the top of a file."""
    callee: str
    """As written. It starts with a dot where the receiver is not a plain name."""
    line: int


class Outline:
    def __init__(self, language: str, source: bytes) -> None:
        self.symbols: dict[str, Symbol] = {}
        self.imports: list[ImportedName] = []
        self.calls: list[Call] = []
        self._around: list[tuple[int, Symbol]] = []  # Enclosing definitions, and where each ends.
        found = []
        for _, captured in QueryCursor(_query(language)).matches(syntax.parse(language, source)):
            kind = next(name for name in captured if name not in ("name", "f"))
            found.append((captured[kind][0], kind, captured.get("name")))
        found.sort(key=lambda match: (match[0].start_byte, -match[0].end_byte))
        for node, kind, name in found:
            while self._around and self._around[-1][0] <= node.start_byte:
                self._around.pop()
            outer = self._around[-1][1] if self._around else None
            if kind == "call":
                self.calls.append(Call(outer.name if outer else "", _dotted(node), line_of(node)))
            elif kind == "import":
                self.imports += (_python_imports if language == PYTHON else _script_imports)(node)
            elif name:
                self._define(node, kind, as_defined(text_of(name[0])), outer)

    def _define(self, node: Node, kind: str, name: str, outer: Symbol | None) -> None:
        value = node.child_by_field_name("value")
        if kind == "variable" and value and value.type in _FUNCTIONS:
            kind = "function"
        if kind == "variable" and (_is_required(value) or (outer and outer.kind != "class")):
            return
        decorators = _decorators(node)
        name = f"{outer.name}.{name}" if outer else name
        first = line_of(decorators[0] if decorators else node)
        symbol = self.symbols.setdefault(name, Symbol(name, kind, first, first, []))
        symbol.end = node.end_point[0] + 1
        symbol.nodes += [*decorators, *_keyword(node), *syntax.parts_of(node)]
        self._around.append((node.end_byte, symbol))


def outline_of(path: str, source: bytes | None) -> Outline | None:
    language = syntax.language_of(path)
    return Outline(language, source) if language and source is not None else None


def last_word(name: str) -> str:
    return name.rpartition(".")[2]


@cache
def _query(language: str) -> Query:
    return Query(syntax.grammar(language), _QUERIES[language])


def as_defined(written: str) -> str:
    """`exports.save` is `save`, and `Session.prototype.save` is `Session.save`."""
    name = "".join(written.split()).strip("'\"").replace(".prototype.", ".")
    if name == "module.exports":
        return "default"
    return name.removeprefix("module.").removeprefix("exports.").removeprefix("this.")


def _decorators(node: Node) -> list[Node]:
    """Those that stand before the definition. Some grammars put them inside it."""
    found = []
    before = node.prev_named_sibling
    while before and before.type in ("decorator", "comment"):
        found += [before] * (before.type == "decorator")
        before = before.prev_named_sibling
    return found[::-1]


def _keyword(node: Node) -> list[Node]:
    """`const`, `let` or `var`."""
    return node.parent.children[:1] if node.parent and node.type == "variable_declarator" else []


def _is_required(value: Node | None) -> bool:
    return bool(value and text_of(value.child_by_field_name("function")) == "require")


def _dotted(node: Node) -> str:
    names = []
    at: Node | None = node
    while at and at.type in ("attribute", "member_expression"):
        names.append(text_of(at.named_children[-1]))
        at = at.child_by_field_name("object")
    return ".".join([text_of(at) if at and not at.child_count else "", *names[::-1]])


def _python_imports(node: Node) -> Iterator[ImportedName]:
    module = text_of(node.child_by_field_name("module_name"))
    if node.children[-1].type == "wildcard_import":
        yield ImportedName(EVERYTHING, module, "")
    for one in node.children_by_field_name("name"):
        name = text_of(one.child_by_field_name("name") or one)
        alias = text_of(one.child_by_field_name("alias")) or name
        yield ImportedName(alias, module, name) if module else ImportedName(alias, name, "")


def _script_imports(node: Node) -> Iterator[ImportedName]:
    if node.type == "variable_declarator":
        yield from _required(node)
        return
    module = text_of(node.child_by_field_name("source"))[1:-1]
    marks = [part.type for part in node.children]
    if "*" in marks:
        yield ImportedName(EVERYTHING, module, "")
    if "default" in marks:
        declared = node.child_by_field_name("declaration")
        named = declared.child_by_field_name("name") if declared else node.named_children[-1]
        if named and not named.child_count:
            yield ImportedName("default", "", text_of(named))
        return
    waiting = [*node.named_children]
    for part in waiting:
        if part.type in ("import_clause", "named_imports", "export_clause"):
            waiting += part.named_children
        elif part.type in ("namespace_import", "namespace_export"):
            yield ImportedName(text_of(part.children[-1]), module, "")
        elif part.type == "identifier":
            yield ImportedName(text_of(part), module, "default")
        elif part.type in ("import_specifier", "export_specifier"):
            name = text_of(part.child_by_field_name("name"))
            alias = text_of(part.child_by_field_name("alias")) or name
            if module or alias != name:
                yield ImportedName(alias, module, name)


def _required(node: Node) -> Iterator[ImportedName]:
    target, call = node.named_children[0], node.named_children[-1]
    module = text_of(call.child_by_field_name("arguments")).strip("() \t\n,")[1:-1]
    if target.type == "identifier":
        yield ImportedName(text_of(target), module, "")
    for part in target.named_children:
        name = text_of(part.child_by_field_name("key") or part)
        yield ImportedName(text_of(part.child_by_field_name("value") or part), module, name)
