"""A list, one page at a time."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.http import Http404, HttpRequest

from accounts.access import Caller
from quoth.types.errors import InvalidInput

from .figures import Pager
from .forms.base import ServiceForm

T = TypeVar("T")
Search = Callable[[Caller, dict[str, Any]], Any]

PAGE_SIZE = 25


def listing(
    request: HttpRequest,
    caller: Caller,
    form: ServiceForm,
    search: Search,
    *,
    size: int = PAGE_SIZE,
    with_count: bool = False,
) -> dict[str, Any]:
    """The template's `form`, and its `page` and `pager` unless the filters are refused."""
    if form.is_valid():
        with form.catching():
            page = search(caller, _paging(request, size) | form.given())
            return {"form": form, "page": page, "pager": _pager(request, page, size, with_count)}
    return {"form": form}


def paged(
    request: HttpRequest, read: Callable[[dict[str, Any]], T], *, size: int = PAGE_SIZE
) -> tuple[T, Pager]:
    """For a list with no form, where a refusal means that the address itself is wrong."""
    try:
        page = read(_paging(request, size))
    except InvalidInput as error:
        raise Http404(str(error)) from None
    return page, _pager(request, page, size, with_count=False)


def _paging(request: HttpRequest, size: int) -> dict[str, Any]:
    return {"limit": size, "cursor": Pager.cursor(request)}


def _pager(request: HttpRequest, page: Any, size: int, with_count: bool) -> Pager:
    count = page.count if with_count else None
    return Pager.of(request, size=size, shown=len(page.results), count=count, next_cursor=page.next)
