"""A filtered list, one page at a time."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest

from accounts.access import Caller

from .figures import Pager
from .forms.base import ServiceForm

PAGE_SIZE = 25


def listing(
    request: HttpRequest, caller: Caller, form: ServiceForm, search: Callable[..., Any]
) -> dict[str, Any]:
    """The template's `form`, and its `page` and `pager` unless the filters are refused."""
    if form.is_valid():
        with form.catching():
            paging = {"limit": PAGE_SIZE, "cursor": Pager.cursor(request)}
            page = search(caller, paging | form.given())
            shown = len(page.results)
            pager = Pager.of(request, size=PAGE_SIZE, shown=shown, next_cursor=page.next)
            return {"form": form, "page": page, "pager": pager}
    return {"form": form}
