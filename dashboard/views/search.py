"""The results of the shell's search box."""

from django.http import HttpRequest, HttpResponse

from accounts.access import Caller
from dashboard import navigation
from dashboard.pages import project_view, show
from memory.engine.errors import InvalidInput
from memory.engine.results import Page
from memory.services import records

SHOWN = 5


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
    )


def _find(caller: Caller, field: str, query: str) -> Page | None:
    try:
        return records.search(caller, {field: query, "limit": SHOWN})
    except InvalidInput:  # It is empty, or cannot be an id: either way it names nothing.
        return None
