"""Whole lists, from a `Client` or an embedded `Memory`."""

from collections.abc import Callable, Iterator
from typing import Any

PAGE = 200  # The most that one list or recall returns.


def every(lister: Callable[..., Any], **options: Any) -> Iterator[Any]:
    page = lister(**options)
    yield from page.results
    while page.next:
        page = lister(**options, cursor=page.next)
        yield from page.results
