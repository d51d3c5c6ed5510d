"""Parse code, and hash it by what it says and not how it looks."""

import codecs
import hashlib
import importlib
import re
from collections.abc import Sequence
from functools import cache

import tree_sitter
from tree_sitter import Node, Parser, Range

from .languages.table import Language

_NUMBERS = {"integer", "float", "number"}
_TUPLES = {"tuple", "expression_list", "tuple_pattern", "pattern_list"}
# Formatters add and remove these marks freely here. The tree's shape keeps what they meant.
_OPTIONAL = {
    **dict.fromkeys(
        [
            *_TUPLES,
            *("parenthesized_expression", "parenthesized_type", "formal_parameters"),
            *("import_from_statement", "with_clause"),
        ],
        ("(", ")"),
    ),
    **dict.fromkeys(["object_type", "interface_body", "class_body"], (",",)),
    "union_type": ("|",),
}
_ARGUMENTS = ("argument_list", "arguments")
_CLOSERS = (")", "]", "}", ">")
_DECIMAL = re.compile(rb"([\d_]*)\.([\d_]*?)0*((?:e.+|j)?)")
_ESCAPED_QUOTE = re.compile(rb"""\\(['"])|(\\.)""", re.DOTALL)


@cache
def grammar(language: Language) -> tree_sitter.Language:
    module, function = language.grammar
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


def plain(source: bytes) -> bytes:
    return source.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def parse(language: Language, source: bytes, brackets: Node | None = None) -> Node:
    """All of it, or only what stands between the brackets."""
    parser = Parser(grammar(language))
    if brackets:
        first, last = brackets.children[0], brackets.children[-1]
        inside = Range(first.end_point, last.start_point, first.end_byte, last.start_byte)
        parser.included_ranges = [inside]
    return parser.parse(source).root_node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def digest(language: Language, nodes: Sequence[Node | bytes]) -> str:
    """Of the tokens and their nesting. Node types are left out, as grammars rename them."""
    tokens: list[bytes] = []
    waiting: list[Node | bytes] = [*reversed(nodes)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, bytes):
            tokens.append(node)
        elif (token := _token(language, node)) is not None:
            tokens.append(token)
        else:
            parts = parts_of(language, node)
            is_tuple = node.type in _TUPLES and any(part.type == "," for part in node.children)
            if len(parts) > 1 or is_tuple:
                tokens.append(b"\x03" if is_tuple else b"\x01")
                waiting.append(b"\x02")
            waiting += parts[::-1]
    return hashlib.sha256(b"\0".join(filter(None, tokens))).hexdigest()


def _token(language: Language, node: Node) -> bytes | None:
    """None for a node that is made of others."""
    kind = node.type
    if kind == "string" and node.child_count:
        return _string(language, node)
    if kind == "concatenated_string":
        return _joined([_string(language, p) for p in node.children if p.type == "string"])
    if node.child_count and kind not in language.verbatim:
        return None
    text = node.text or b""
    if kind == "property_identifier":  # A key may be written with quotes or without.
        return b'"' + text
    if kind == "jsx_text":
        return b" ".join(text.split())
    return _number(text) if kind in _NUMBERS else text


def _number(text: bytes) -> bytes:
    """`.5` is `0.50`, and `1E+3` is `1e3`."""
    text = text.lower().replace(b"e+", b"e")
    found = _DECIMAL.fullmatch(text)
    return b"%b.%b%b" % (found[1] or b"0", found[2], found[3]) if found else text


def _string(language: Language, node: Node) -> bytes:
    """Its prefix, a quote and its content, with a hash in place of any code in an f-string."""
    text, opening = node.text or b"", node.children[0].text or b""
    prefix = opening.rstrip(b"'\"").lower()

    def literal(start: int, end: int) -> bytes:
        content = text[start:end]
        if b"f" in prefix:
            content = content.replace(b"{{", b"{").replace(b"}}", b"}")
        return content if b"r" in prefix else _unescaped(content)

    pieces, at = [bytes(sorted(prefix.translate(None, b"fu"))), b'"'], len(opening)
    for code in _interpolations(node):
        pieces.append(literal(at, code.start_byte - node.start_byte))
        pieces.append(digest(language, [code]).encode())
        at = code.end_byte - node.start_byte
    return b"".join([*pieces, literal(at, len(prefix) - len(opening))])


def _interpolations(string: Node) -> list[Node]:
    return [part for part in string.children if part.type == "interpolation"]


def _joined(strings: list[bytes]) -> bytes | None:
    """Python's adjacent strings are one, and formatters split and join them."""
    parted = [string.partition(b'"') for string in strings]
    if len({prefix for prefix, _, _ in parted}) != 1:
        return None
    return strings[0] + b"".join(content for _, _, content in parted[1:])


def parts_of(language: Language, node: Node) -> list[Node]:
    kind = node.type
    if kind in ("for_statement", "empty_statement"):  # In `for (;;)` each semicolon counts.
        return [part for part in node.children if not part.is_extra]
    optional = _OPTIONAL.get(kind, ())
    if kind == "tuple" and not node.named_child_count:
        optional = ()
    parts = [p for p in node.children if p.type not in language.unseen and p.type not in optional]
    if kind == "block" and parts and _is_docstring(parts[0]):
        del parts[0]
    elif kind in ("class_definition", "new_expression"):
        parts = [p for p in parts if p.type not in _ARGUMENTS or p.named_child_count]
    elif kind == "jsx_element":
        parts = [p for p in parts if not _is_blank(p)]
    elif kind in language.unbraced:
        parts = [_without_braces(language, part) for part in parts]
    if parts and parts[-1].type == ",":
        del parts[-1]
    elif len(parts) > 2 and parts[-2].type == "," and parts[-1].type in _CLOSERS:
        is_one_tuple = kind == "subscript" and len(parts) == 5  # As in `rows[a,]`.
        if not is_one_tuple:
            del parts[-2]
    return parts


def _without_braces(language: Language, node: Node) -> Node:
    inner = parts_of(language, node) if node.type == "block" else []
    return inner[1] if len(inner) == 3 else node


def _is_docstring(node: Node) -> bool:
    inner = node.children if node.type == "expression_statement" else []
    return len(inner) == 1 and inner[0].type == "string" and not _interpolations(inner[0])


def _is_blank(node: Node) -> bool:
    if node.type == "jsx_expression":
        said = [text_of(part) for part in node.named_children if part.type != "comment"]
        return said in ([], ['" "'], ["' '"])  # Formatters write a space so at the end of a line.
    return node.type == "jsx_text" and not (node.text or b"").strip()


def _unescaped(text: bytes) -> bytes:
    return _ESCAPED_QUOTE.sub(rb"\1\2", text) if b"\\" in text else text
