"""Turn a caller's filters into SQL. Whatever is not understood is an error, never a wider match."""

import math
from collections.abc import Callable
from typing import Any, get_args

import apsw

from quoth.types import limits
from quoth.types.common.clock import DAY, EARLIEST, parse_end, parse_time, to_micros
from quoth.types.common.validation import printable, storable, to_json
from quoth.types.errors import InvalidInput
from quoth.types.records import Filters, Kind, Provenance, Role

from .sql import Value, Where, either, every, negated, one_of, where

OPERATORS = ("eq", "ne", "in", "gt", "gte", "lt", "lte", "contains", "icontains")
LONGEST_PART = 1000  # After `icontains`.
_BETWEEN_PARTS = "\x00"  # No stored text or operand holds one.
_LATEST = "v.record = r.pk AND v.version = r.version"
_ORDERING = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_CHOICES = {"kind": get_args(Kind), "role": get_args(Role)}
_TIMES = {
    **{name: f"r.{name}" for name in ("occurred_at", "recorded_at", "expires_at")},
    "updated_at": f"(SELECT v.recorded_at FROM versions v WHERE {_LATEST})",
}
_NAMES = {
    **{name: f"r.{name}" for name in "id kind role speaker scope key".split()},
    **{name: f"r.{name}" for name in "agent_id workspace external_id".split()},
    **{name: f"nullif(r.{name}, '')" for name in ("user_id", "session_id")},
    **{f"provenance.{name}": f"r.provenance ->> '{name}'" for name in Provenance.__match_args__},
}
FIELDS = (*_NAMES, *_TIMES, "shared", "tags", "text", "metadata.KEY")


def compile_filters(filters: Filters) -> Where:
    return _Compiler().group(filters, "filters", depth=0) if filters else Where()


def mentions_field(filters: Any, field: str) -> bool:
    """Whether filters that have compiled test this field anywhere."""
    if isinstance(filters, list):
        return any(mentions_field(inner, field) for inner in filters)
    return field in filters or any(
        mentions_field(filters[word], field) for word in ("and", "or", "not") if word in filters
    )


def asks_for(filters: Any, field: str, values: set[str]) -> bool:
    """Whether filters that have compiled name one of the values for this field, and not to leave
    it out."""
    test = filters.get(field, {})
    named = [test.get("eq"), *test.get("in", ())] if isinstance(test, dict) else [test]
    inner = [*filters.get("and", ()), *filters.get("or", ())]
    return any(_as_stored(field, name) in values for name in named) or any(
        asks_for(group, field, values) for group in inner
    )


def add_functions(db: apsw.Connection) -> None:
    """What compiled filters need of a connection."""
    db.create_scalar_function("holds_any", _holds_any, 3, deterministic=True)


def has_tags(tags: list[str], *, at_least: int = 1) -> Where:
    return _count_tags(one_of("t.value", tags), at_least)


def _count_tags(tagged: Where, at_least: int = 1) -> Where:
    found = f"SELECT count(*) FROM versions v, json_each(v.tags) t WHERE {_LATEST} AND {tagged.sql}"
    return where(f"({found}) >= ?", *tagged.values, at_least)


class _Compiler:
    def __init__(self) -> None:
        self.conditions = 0
        self.values = 0
        self.length = 0

    def group(self, filters: Any, path: str, depth: int) -> Where:
        if not isinstance(filters, dict) or not filters:
            raise InvalidInput("must be an object with at least one condition", field=path)
        if depth > limits.FILTER_DEPTH:
            raise InvalidInput(f"must nest at most {limits.FILTER_DEPTH} levels deep", field=path)
        return every(
            self.clause(str(name), value, f"{path}.{printable(str(name))}", depth)
            for name, value in filters.items()
        )

    def clause(self, name: str, value: Any, path: str, depth: int) -> Where:
        if name == "not" and isinstance(value, dict):
            return negated(self.group(value, path, depth + 1))
        if name in ("and", "or", "not"):
            if not isinstance(value, list) or not value:
                raise InvalidInput("must be a list with at least one filter", field=path)
            groups = [self.group(item, f"{path}[{n}]", depth + 1) for n, item in enumerate(value)]
            if name == "and":
                return every(groups)
            any_of = _any_of(value, groups)
            return any_of if name == "or" else negated(any_of)
        tests = value if isinstance(value, dict) else {"eq": value}
        try:
            if not tests:
                raise ValueError(f"needs an operator: {', '.join(OPERATORS)}")
            return every(self.test(name, operator, operand) for operator, operand in tests.items())
        except ValueError as error:
            raise InvalidInput(str(error), field=path) from None

    def test(self, field: str, operator: str, operand: Any) -> Where:
        compare = _comparison(field)
        if operator not in OPERATORS:
            known = ", ".join(OPERATORS)
            raise ValueError(f"has the unknown operator {printable(str(operator))}; use {known}")
        operands = operand if operator == "in" else [operand]
        if not isinstance(operands, list) or not operands:
            raise ValueError("needs a list with at least one value after `in`")
        if operator == "in" and any(isinstance(value, list) for value in operands):
            raise ValueError("needs a list of single values after `in`")
        self.count(field, operand if isinstance(operand, list) else [operand])
        if operator in ("eq", "ne", "in"):
            equal = compare(field, "eq", operands)
            return negated(equal) if operator == "ne" else equal
        return compare(field, operator, operands)

    def count(self, field: str, values: list[Any]) -> None:
        self.conditions += 1
        self.values += len(values)
        if self.conditions > limits.FILTER_CONDITIONS or self.values > limits.FILTER_VALUES:
            raise ValueError(
                f"is past the limit of {limits.FILTER_CONDITIONS} conditions "
                f"and {limits.FILTER_VALUES:,} values"
            )
        lengths = [len(value) for value in (field, *values) if isinstance(value, str)]
        self.length += sum(lengths)
        if max(lengths) > limits.FILTER_VALUE_LENGTH or self.length > limits.FILTER_LENGTH:
            raise ValueError(
                f"is past the limit of {limits.FILTER_VALUE_LENGTH:,} characters in a value "
                f"and {limits.FILTER_LENGTH:,} in all"
            )


def _any_of(alternatives: list[Filters], compiled: list[Where]) -> Where:
    """Those that each look for a part of one field become one test, which reads the field once."""
    others: list[Where] = []
    parts: dict[tuple[str, str], list[str]] = {}
    for filters, condition in zip(alternatives, compiled, strict=True):
        match [(field, test) for field, test in filters.items() if len(filters) == 1]:
            case [(field, {"icontains": part, **more})] if not more:
                parts.setdefault((field, "icontains"), []).append(part)
            case [("text", {"contains": part, **more})] if not more:
                parts.setdefault(("text", "contains"), []).append(part)
            case _:
                others.append(condition)
    merged = [_comparison(field)(field, how, some) for (field, how), some in parts.items()]
    return either([*others, *merged])


def _comparison(field: str) -> Callable[[str, str, list[Any]], Where]:
    if field in _NAMES:
        return _name
    if field in _TIMES:
        return _time
    if field.startswith("metadata.") and all(field.split(".")):
        return _metadata
    if comparison := {"shared": _shared, "tags": _tags, "text": _text}.get(field):
        return comparison
    raise ValueError(f"is not a field that can be filtered; use {', '.join(FIELDS)}")


def _name(field: str, operator: str, operands: list[Any]) -> Where:
    names = [None if name is None and operator == "eq" else _string(name) for name in operands]
    names = [_as_stored(field, name) for name in names]
    if field in _CHOICES and not set(names) <= set(_CHOICES[field]):
        raise ValueError(f"must be one of {', '.join(_CHOICES[field])}")
    return _compare(_NAMES[field], operator, list(names))


def _as_stored(field: str, name: str | None) -> str | None:
    return "system" if (field, name) == ("role", "developer") else name


def _time(field: str, operator: str, operands: list[Any]) -> Where:
    _allow(operator, "eq", *_ORDERING)
    column = _TIMES[field]
    if operator != "eq":
        parse = parse_end if operator in ("gt", "lte") else parse_time
        return _compare(column, operator, [to_micros(parse(operands[0]))])
    moments: list[Value] = [None] * (None in operands)
    days: list[int] = []
    for time in operands:
        if time is not None:
            first = to_micros(parse_time(time))
            (moments if first == to_micros(parse_end(time)) else days).append(first)
    tests = [_compare(column, operator, moments)] if moments else []
    if days:  # The range lets SQLite use an index.
        within = where(f"{column} BETWEEN ? AND ?", min(days), max(days) + DAY - 1)
        numbers = [(day - EARLIEST) // DAY for day in days]
        tests.append(within & one_of(f"({column} + {-EARLIEST}) / {DAY}", numbers))
    return either(tests)


def _shared(field: str, operator: str, operands: list[Any]) -> Where:
    _allow(operator, "eq")
    if not all(isinstance(operand, bool) for operand in operands):
        raise ValueError("must be true or false")
    return one_of("(r.audience = 0)", operands)


def _tags(field: str, operator: str, operands: list[Any]) -> Where:
    _allow(operator, "eq", "contains", "icontains")
    if operator == "icontains":
        return _count_tags(_compare("t.value", operator, [_string(part) for part in operands]))
    if operator == "eq" and operands == [None]:
        return negated(_count_tags(Where()))
    if len(operands) == 1 and isinstance(operands[0], list) and operands[0]:
        wanted = sorted(set(map(_string, operands[0])))
        return has_tags(wanted, at_least=len(wanted))
    return has_tags([_string(tag) for tag in operands])


def _text(field: str, operator: str, operands: list[Any]) -> Where:
    _allow(operator, "eq", "contains", "icontains")
    test = _compare("v.text", operator, [_string(operand) for operand in operands])
    return where(f"EXISTS (SELECT 1 FROM versions v WHERE {_LATEST} AND {test.sql})", *test.values)


def _metadata(field: str, operator: str, operands: list[Any]) -> Where:
    """Numbers are compared only with numbers, and strings with strings."""
    path = "$" + "".join(f".{to_json(step)}" for step in storable(field).split(".")[1:])
    by_type: dict[str, list[Value]] = {}
    for operand in operands:
        by_type.setdefault(_json_types(operand, operator), []).append(operand)
    tests = []
    for types, values in by_type.items():
        if operator == "contains":  # An item of a list, or a part of a string.
            item = f"SELECT 1 FROM json_each(m.whole) e WHERE e.type IN ({types}) AND e.atom IS ?"
            tests.append(where(f"CASE m.type WHEN 'array' THEN EXISTS ({item}) END", *values))
            if isinstance(values[0], str):
                tests.append(where("m.type = 'text'") & _compare("m.atom", operator, values))
        else:
            tests.append(where(f"m.type IN ({types})") & _compare("m.atom", operator, values))
    test = either(tests)
    return where(
        f"""EXISTS (SELECT 1 FROM (
            SELECT ifnull(json_type(v.metadata, ?), 'null') AS type, v.metadata ->> ? AS atom,
                v.metadata -> ? AS whole
            FROM versions v WHERE {_LATEST}
        ) m WHERE {test.sql})""",
        *(path, path, path, *test.values),
    )


def _json_types(operand: Any, operator: str) -> str:
    if operator == "icontains":
        operand = _string(operand)
    if isinstance(operand, str):
        if operator == "contains" and not operand:
            raise ValueError("needs a string that is not empty after `contains`")
        storable(operand)
        return "'text'"
    if isinstance(operand, bool | None):
        if operator in _ORDERING:
            raise ValueError(f"needs a number or a string after `{operator}`")
        return "'null'" if operand is None else "'true', 'false'"
    if isinstance(operand, int | float):
        if not (math.isfinite(operand) if isinstance(operand, float) else abs(operand) < 2**63):
            raise ValueError("has a number that is too large to compare")
        return "'integer', 'real'"
    raise ValueError("must be a string, a number, true, false or null; use `in` for a list")


def _compare(column: str, operator: str, values: list[Value]) -> Where:
    if operator in ("contains", "icontains"):
        return _holding(column, [str(part) for part in values], any_case=operator == "icontains")
    if operator in _ORDERING:
        return where(f"{column} {_ORDERING[operator]} ?", *values)
    if len(values) == 1:
        return where(f"{column} IS ?", *values)
    return either([one_of(column, values), *([where(f"{column} IS NULL")] * (None in values))])


def _holding(column: str, parts: list[str], *, any_case: bool) -> Where:
    """A call into Python waits for the GIL, so SQLite does alone what it can: it looks for one
    part at a time, and knows the cases of ASCII."""
    if any_case and max(map(len, parts)) > LONGEST_PART:
        raise ValueError(f"needs at most {LONGEST_PART:,} characters after `icontains`")
    wanted = _BETWEEN_PARTS.join(map(_folded, parts) if any_case else parts)
    in_python = f"holds_any({column}, ?, {any_case})"
    if len(parts) > 1:
        return where(in_python, wanted)
    if not any_case:
        return where(f"instr({column}, ?) > 0", wanted)
    is_ascii = f"length({column}) = octet_length({column})"
    return where(f"iif({is_ascii}, instr(lower({column}), ?) > 0, {in_python})", wanted, wanted)


def _holds_any(*arguments: Any) -> bool:
    text, parts, any_case = arguments
    if not isinstance(text, str):
        return False
    text = _folded(text) if any_case else text
    return any(part in text for part in parts.split(_BETWEEN_PARTS))


def _folded(text: str) -> str:
    """By way of capitals, so that Turkish's dotless i meets its own."""
    return text.upper().casefold()


def _string(operand: Any) -> str:
    if not isinstance(operand, str) or not operand:
        raise ValueError("must be a string that is not empty; use `in` for a list")
    return storable(operand)


def _allow(operator: str, *allowed: str) -> None:
    if operator not in allowed:
        raise ValueError(f"cannot be compared with `{operator}`")
