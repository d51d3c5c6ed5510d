"""Filters on JSON values in LangGraph's form, such as `{"size": {"$gte": 3}}`."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}
_OPERATORS = {f"${name}": name for name in ("eq", "ne", *_ORDERINGS)}
_SINGLE = ("string", "number", "boolean", "null")


@dataclass(frozen=True, slots=True)
class Condition:
    path: tuple[str, ...]
    operator: str
    operand: Any


def conditions(filter: Mapping[str, Any], path: tuple[str, ...] = ()) -> list[Condition]:
    found = []
    for name, wanted in filter.items():
        if name in _OPERATORS and path:
            found.append(Condition(path, _OPERATORS[name], wanted))
        elif name.startswith("$"):
            raise ValueError(f"Unsupported operator {name}. A field takes {', '.join(_OPERATORS)}.")
        elif isinstance(wanted, Mapping) and wanted:
            found += conditions(wanted, (*path, name))
        else:
            found.append(Condition((*path, name), "eq", wanted))
    return found


def fits(value: Any, wanted: list[Condition]) -> bool:
    return all(_holds(_at(value, condition.path), condition) for condition in wanted)


def as_filters(wanted: list[Condition], root: str) -> Iterator[dict[str, Any]]:
    """Those that the server can test, so that it ranks only what may fit."""
    for one in wanted:
        types = ("string", "number") if one.operator in _ORDERINGS else _SINGLE
        if _type(one.operand) in types and all(step and "." not in step for step in one.path):
            yield {".".join((root, *one.path)): {one.operator: one.operand}}


def _at(value: Any, path: tuple[str, ...]) -> Any:
    for step in path:
        value = value.get(step) if isinstance(value, Mapping) else None
    return value


def _holds(value: Any, condition: Condition) -> bool:
    """As on the server, numbers are compared only with numbers, and strings with strings."""
    operand = condition.operand
    operand = list(operand) if isinstance(operand, tuple) else operand
    alike = _type(value) == _type(operand)
    if compare := _ORDERINGS.get(condition.operator):
        return alike and _type(value) in ("string", "number") and compare(value, operand)
    return bool(alike and value == operand) == (condition.operator == "eq")


def _type(value: Any) -> str:
    if isinstance(value, bool | None):
        return "null" if value is None else "boolean"
    if isinstance(value, int | float):
        return "number"
    return "string" if isinstance(value, str) else "other"
