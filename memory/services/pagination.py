"""Keyset paging: a page costs the same wherever it is, and nothing is counted."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from django.db.models import DateTimeField, Model, Q, QuerySet

from quoth.types import limits
from quoth.types.common import clock
from quoth.types.common.paging import KeyPaging
from quoth.types.errors import InvalidInput

M = TypeVar("M", bound=Model)


def page(rows: QuerySet[M], order: str, query: KeyPaging) -> tuple[list[M], str | None]:
    """The rows with the highest `order`, a time or a whole number, and the next page's cursor."""
    is_time = isinstance(rows.model._meta.get_field(order), DateTimeField)
    if query.cursor:
        number, pk = _read(query.cursor)
        value = clock.from_micros(number) if is_time else number
        # The first test alone is the one that an index can seek to.
        rows = rows.filter(
            Q(**{f"{order}__lte": value}), Q(**{f"{order}__lt": value}) | Q(pk__lt=pk)
        )
    found = list(rows.order_by(f"-{order}", "-pk")[: query.limit + 1])
    if len(found) <= query.limit:
        return found, None
    last = found[query.limit - 1]
    value = getattr(last, order)
    return found[:-1], f"{clock.to_micros(value) if is_time else value}-{last.pk}"


def every_row(fetch: Callable[[dict[str, Any]], Any], params: Mapping[str, Any]) -> Iterator[Any]:
    """All pages of a list. The first is read now, so a refusal comes before a download starts."""
    if "limit" in params:
        only: list[Any] = fetch(dict(params)).results
        return iter(only)
    params = {**params, "limit": limits.RESULTS}

    def following(found: Any) -> Iterator[Any]:
        yield from found.results
        while found.next:
            found = fetch({**params, "cursor": found.next})
            yield from found.results

    return following(fetch(dict(params)))


def _read(cursor: str) -> tuple[int, int]:
    parts = cursor.split("-")
    if len(parts) != 2 or not all(part.isdecimal() and len(part) <= 17 for part in parts):
        raise InvalidInput("must be the `next` of an earlier page", field="cursor")
    return int(parts[0]), int(parts[1])
