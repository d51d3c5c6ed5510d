"""Turn Mem0's filters into Quoth's. Whatever is not understood is an error, never a wider match.

The engine adds a key's user and scopes round the result, so no `OR` or `*` can reach past them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from pydantic.alias_generators import to_snake

from quoth.types import limits
from quoth.types.common.validation import printable
from quoth.types.errors import InvalidInput
from quoth.types.records import Filters

from . import agents, mapping
from .mapping import ANY, IDS, IS_SET, joined

_TIMES = {
    "created_at": "occurred_at",
    "timestamp": "occurred_at",
    "updated_at": "updated_at",
    "expiration_date": "expires_at",
}
_TEXTS = ("keywords", "text", "keywords_search")
FIELDS = (*IDS, *_TIMES, "categories", "metadata", *_TEXTS, "memory_ids")


@dataclass(frozen=True, slots=True)
class Narrowed:
    """Filters in Quoth's grammar, and what is known of all that they can match."""

    filters: Filters
    users: frozenset[str] | None = None
    """Every match belongs to one of these. None if it could be anyone's."""
    bounded: bool = False
    """Every match belongs to an entity, or is a memory, that the filters name."""
    has_entity: bool = False
    """Some condition asks for an entity, perhaps with `*`."""

    def user_for(self, bound_to: str | None) -> str | None:
        """The one user to look in. A bound key that asks only for others gets one, and a 403."""
        if self.users and (len(self.users) == 1 or (bound_to and bound_to not in self.users)):
            return min(self.users)
        return bound_to


def translate(filters: Any, bound_to: str | None) -> Narrowed:
    """A key that is bound to a user names that user in every request, its adds included."""
    selection = _Translator().group(filters, "filters", depth=0)
    if bound_to:
        return selection
    return replace(selection, filters=agents.confined(selection.filters))


def narrowed(selection: Narrowed, field: str, condition: Any, *, path: str) -> Narrowed:
    """With a condition that was sent beside the filters."""
    return _every([selection, _Translator().clause(field, condition, path, depth=0)])


def _every(parts: list[Narrowed]) -> Narrowed:
    confined = [part.users for part in parts if part.users is not None]
    return Narrowed(
        joined(part.filters for part in parts),
        users=frozenset.intersection(*confined) if confined else None,
        bounded=any(part.bounded for part in parts),
        has_entity=any(part.has_entity for part in parts),
    )


def _either(parts: list[Narrowed]) -> Narrowed:
    confined = [part.users for part in parts if part.users is not None]
    return replace(
        _every(parts),
        filters=_any_of([part.filters for part in parts]),
        users=frozenset().union(*confined) if len(confined) == len(parts) else None,
        bounded=all(part.bounded for part in parts),
    )


def _any_of(parts: list[Filters]) -> Filters:
    return parts[0] if len(parts) == 1 else {"or": parts}


@dataclass
class _Translator:
    clauses: int = 0

    def group(self, filters: Any, path: str, depth: int) -> Narrowed:
        if not isinstance(filters, dict) or not filters:
            raise InvalidInput("must be an object with at least one condition", field=path)
        if depth > limits.FILTER_DEPTH:
            raise InvalidInput(f"must nest at most {limits.FILTER_DEPTH} levels deep", field=path)
        return _every(
            [
                self.clause(name, value, f"{path}.{printable(str(name))}", depth)
                for name, value in filters.items()
            ]
        )

    def clause(self, name: Any, value: Any, path: str, depth: int) -> Narrowed:
        self.clauses += 1
        if self.clauses > 2 * limits.FILTER_CONDITIONS:
            limit = f"is past the limit of {limits.FILTER_CONDITIONS} conditions"
            raise InvalidInput(limit, field=path)
        if name in ("AND", "OR", "NOT"):
            return self.logic(name, value, path, depth)
        try:
            return self.condition(name, value)
        except ValueError as error:
            raise InvalidInput(str(error), field=path) from None

    def logic(self, word: str, value: Any, path: str, depth: int) -> Narrowed:
        items = [value] if word == "NOT" and isinstance(value, dict) else value
        if not isinstance(items, list) or not items:
            raise InvalidInput("must be a list with at least one filter", field=path)
        parts = [self.group(item, f"{path}[{n}]", depth + 1) for n, item in enumerate(items)]
        if word == "NOT":
            return Narrowed({"not": [part.filters for part in parts]})
        return _every(parts) if word == "AND" else _either(parts)

    def condition(self, field: Any, condition: Any) -> Narrowed:
        if field not in FIELDS:
            meant = [name for name in (to_snake(str(field)[:99]),) if name in FIELDS]
            hint = (
                f"did you mean {meant[0]}?" if meant else f"use {', '.join(FIELDS)}, AND, OR, NOT"
            )
            raise ValueError(f"is not a field that can be filtered; {hint}")
        if field == "metadata":
            return Narrowed(_metadata(condition))
        if condition == {}:
            raise ValueError("needs an operator")
        tests = condition.items() if isinstance(condition, dict) else [(None, condition)]
        if field in IDS:
            return _every([self.entity(field, *test) for test in tests])
        test = _time if field in _TIMES else _text if field in _TEXTS else _OTHERS[field]
        return Narrowed(joined(test(field, *one) for one in tests), bounded=field == "memory_ids")

    def entity(self, field: str, operator: Any, operand: Any) -> Narrowed:
        _allow(operator, None, "eq", "ne", "in")
        names = _names(operand if operator == "in" else [operand])
        column, is_any = IDS[field], operator is None and operand == ANY
        if operator == "ne":
            return Narrowed({column: {"ne": operand}})
        filters: Filters = {column: {"in": names} if operator == "in" else operand}
        if is_any:
            filters = mapping.HAS_RUN if field == "run_id" else {column: IS_SET}
        users = frozenset(names) if field == "user_id" and not is_any else None
        return Narrowed(filters, users, bounded=not is_any, has_entity=True)


def _time(field: str, operator: Any, operand: Any) -> Filters:
    _allow(operator, None, "gt", "gte", "lt", "lte", "ne", "in")
    column = _TIMES[field]
    if operator is None and operand == ANY:
        return {column: IS_SET}
    if operator == "in":
        return _any_of([_time(field, None, value) for value in _listed(operand)])
    start, end = mapping.span_of(operand)
    if column == "expires_at":  # A day's memories expire after it starts, and as it ends.
        start = mapping.later(
            start.replace(hour=0, minute=0, second=0, microsecond=0), mapping.INSTANT
        )
        end = mapping.later(start, mapping.DAY)
    first, beyond = start.isoformat(), end.isoformat()
    bounds = {
        "gt": {"gte": beyond},
        "gte": {"gte": first},
        "lt": {"lt": first},
        "lte": {"lt": beyond},
    }
    within: Filters = {column: bounds.get(operator, {"gte": first, "lt": beyond})}
    return {"not": within} if operator == "ne" else within


def _text(field: str, operator: Any, operand: Any) -> Filters:
    _allow(operator, None, "contains", "icontains")
    if operator is None and operand == ANY:
        return {"id": IS_SET}
    return {"text": {operator or "icontains": _names([operand])[0]}}


def _categories(field: str, operator: Any, operand: Any) -> Filters:
    if operator is None and operand == ANY:
        return {"tags": IS_SET}
    _allow(operator, "in", "contains")
    if operator == "in":
        return {"tags": {"in": _names(operand)}}
    return {"tags": {"icontains": _names([operand])[0]}}


def _memory_ids(field: str, operator: Any, operand: Any) -> Filters:
    _allow(operator, None, "in")
    return {"id": {"in": [name.lower() for name in _names(operand)]}}


_OTHERS: dict[str, Callable[[str, Any, Any], Filters]] = {
    "categories": _categories,
    "memory_ids": _memory_ids,
}


def _metadata(condition: Any) -> Filters:
    """The engine checks the operators and values. It has all of Mem0's, and ranges too."""
    if not isinstance(condition, dict) or not condition:
        raise ValueError('must be an object such as {"source": "chat"}')
    if not all(isinstance(key, str) and key and "." not in key for key in condition):
        raise ValueError("can test only top-level keys that have no dot in them")
    return {f"metadata.{key}": IS_SET if test == ANY else test for key, test in condition.items()}


def _listed(operand: Any) -> list[Any]:
    if not isinstance(operand, list) or not 0 < len(operand) <= limits.FILTER_VALUES:
        raise ValueError(f"needs a list of 1 to {limits.FILTER_VALUES:,} values")
    return operand


def _names(operand: Any) -> list[str]:
    if not all(isinstance(name, str) and name for name in _listed(operand)):
        raise ValueError("needs a string that is not empty; use `in` for a list")
    return list(operand)


def _allow(operator: Any, *allowed: str | None) -> None:
    if operator not in allowed:
        known = ", ".join(name or "a bare value" for name in allowed)
        given = "a bare value" if operator is None else f"`{printable(str(operator))}`"
        raise ValueError(f"cannot be compared with {given}; use {known}")
