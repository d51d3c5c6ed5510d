"""The results of the shell's search box."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard import navigation
from dashboard.pages import project_view, show
from memory.services import records, runs
from quoth.types.errors import InvalidInput, NotFound
from quoth.types.runs import RunSummary

T = TypeVar("T")

SHOWN = 5
FEW = 3


@project_view("read")
def search(request: HttpRequest, caller: Caller) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    pages = navigation.links(caller)
    if query:
        pages += navigation.links(caller, navigation.SETTINGS)[1:]  # The first is "Settings".
    return show(
        request,
        caller,
        "search/page",
        query=query,
        links=[link for link in pages if query.lower() in link.label.lower()],
        users=_find(records.entities, caller, query, FEW),
        holding=_find(records.search, caller, query, SHOWN),
        runs=_runs(caller, query),
    )


def _find(search: Callable[..., T], caller: Caller, query: str, limit: int) -> T | None:
    try:
        return search(caller, {"q": query, "limit": limit})
    except InvalidInput:  # It is empty, or too long: either way it names nothing.
        return None


def _runs(caller: Caller, query: str) -> list[RunSummary]:
    """The run with this id, or else the latest whose queries hold these words."""
    try:
        return [runs.get(caller, query)]
    except NotFound:
        with suppress(InvalidInput):
            return runs.search(caller, {"q": query, "limit": FEW}).results
    return []


urlpatterns = [path("search/", search, name="search")]
