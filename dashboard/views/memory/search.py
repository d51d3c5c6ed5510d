"""The results of the shell's search box."""

from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from accounts.access import Caller
from dashboard import navigation
from dashboard.pages import project_view, show
from memory.services import records, runs
from quoth.engine.records.search import starred
from quoth.types.errors import InvalidInput, NotFound
from quoth.types.runs import RunSummary

SHOWN = 5
FEW = 3
SHORTEST_SESSION = 3  # Fewer characters are in most generated ids.


@project_view("read")
def search(request: HttpRequest, caller: Caller) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    pages = navigation.links(caller)
    if query:
        pages += navigation.links(caller, navigation.SETTINGS)[1:]  # The first is "Settings".
        pages += navigation.links(caller, navigation.TABS)
        account = "Your account, password and two-factor sign-in"
        pages.append(navigation.Link("", account, reverse("dashboard:account"), "user"))
    found: dict[str, Any] = {}
    with suppress(InvalidInput):  # It is empty, or too long: either way it names nothing.
        found["records"] = records.suggest(caller, query, SHOWN)
        found["users"] = records.entities(caller, {"q": query, "limit": FEW})
        if len(query) >= SHORTEST_SESSION:
            wanted = {"type": "session", "q": query, "limit": FEW}
            found["sessions"] = records.entities(caller, wanted)
    return show(
        request,
        caller,
        "search/page",
        query=query,
        words=starred(query),
        links=[link for link in pages if query.lower() in link.label.lower()],
        runs=_runs(caller, query),
        **found,
    )


def _runs(caller: Caller, query: str) -> list[RunSummary]:
    """The run with this id, or else the latest whose queries hold these words."""
    try:
        return [runs.get(caller, query)]
    except NotFound:
        with suppress(InvalidInput):
            return runs.search(caller, {"q": query, "limit": FEW}).results
    return []


urlpatterns = [path("search/", search, name="search")]
