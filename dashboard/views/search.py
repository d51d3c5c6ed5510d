"""The results of the shell's search box."""

from contextlib import suppress

from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard import navigation
from dashboard.pages import project_view, show
from memory.engine.errors import InvalidInput, NotFound
from memory.engine.results import Page
from memory.engine.runs import RunSummary
from memory.services import records, runs

SHOWN = 5
RUNS_SHOWN = 3


@project_view("read")
def search(request: HttpRequest, caller: Caller) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    return show(
        request,
        caller,
        "search",
        query=query,
        links=[link for link in navigation.links(caller) if query.lower() in link.label.lower()],
        of_user=_find(caller, "user_id", query),
        holding=_find(caller, "q", query),
        runs=_runs(caller, query),
    )


def _find(caller: Caller, field: str, query: str) -> Page | None:
    try:
        return records.search(caller, {field: query, "limit": SHOWN})
    except InvalidInput:  # It is empty, or cannot be an id: either way it names nothing.
        return None


def _runs(caller: Caller, query: str) -> list[RunSummary]:
    """The run with this id, or else the latest whose queries hold these words."""
    try:
        return [runs.get(caller, query)]
    except NotFound:
        with suppress(InvalidInput):
            return runs.search(caller, {"q": query, "limit": RUNS_SHOWN}).results
    return []


urlpatterns = [path("search/", search, name="search")]
