"""The results of the shell's search box."""

from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard import navigation
from dashboard.pages import project_view, show
from memory.services import records, runs
from quoth.engine.records.search import starred
from quoth.types.errors import InvalidInput, NotFound
from quoth.types.records import Record
from quoth.types.runs import RunSummary

SHOWN = 5
FEW = 3


@project_view("read")
def search(request: HttpRequest, caller: Caller) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    pages = navigation.links(caller)
    if query:
        pages += navigation.links(caller, navigation.SETTINGS)[1:]  # The first is "Settings".
    found: dict[str, Any] = {}
    with suppress(InvalidInput):  # It is empty, or too long: either way it names nothing.
        found["records"] = records.suggest(caller, query, SHOWN)
        found["having_session"] = _having_session(found["records"], query)
        found["users"] = records.entities(caller, {"q": query, "limit": FEW})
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


def _having_session(found: list[Record], session_id: str) -> list[str | None]:
    """The users who have a session with this id."""
    return list(dict.fromkeys(one.user_id for one in found if one.session_id == session_id))


def _runs(caller: Caller, query: str) -> list[RunSummary]:
    """The run with this id, or else the latest whose queries hold these words."""
    try:
        return [runs.get(caller, query)]
    except NotFound:
        with suppress(InvalidInput):
            return runs.search(caller, {"q": query, "limit": FEW}).results
    return []


urlpatterns = [path("search/", search, name="search")]
