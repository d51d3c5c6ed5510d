"""One user: their profile, what has changed in it, and their conversations.

Ids are in the query string, which is never logged, and may hold any character.
"""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard import profiles
from dashboard.forms.timezones import UserZoneForm
from dashboard.listing import paged
from dashboard.pages import FORM, go_to, project_view, show, url_of
from dashboard.refusals import sentence
from memory.services import facts, records, runs, settings
from quoth.types import limits
from quoth.types.errors import InvalidInput
from quoth.types.records import Record

SHOWN = 6  # Of changes, conversations, turns and other records.
LATEST_RECORDS = 50  # Among which those outside any conversation are looked for.
TURNS_ON_A_PAGE = 100


@project_view("read")
def user(request: HttpRequest, caller: Caller) -> HttpResponse:
    user_id = None if "unnamed" in request.GET else request.GET.get("id", "")
    named: dict[str, Any] = {} if user_id is None else {"user_id": user_id}
    whose = named or {"unnamed": True}
    try:
        latest = records.search(caller, whose | {"limit": LATEST_RECORDS})
    except InvalidInput as error:
        raise Http404(sentence(error)) from None
    profile = facts.profile(caller, named)
    history = facts.search(caller, whose | {"history": True, "limit": limits.RESULTS}).results
    archived = records.count_archived(caller, whose)
    waiting = facts.proposals(caller, named | {"limit": 1}).count if named else 0
    zone = settings.of_user(caller, named) if named else None
    is_held = latest.count or archived or history or waiting or (zone and zone.timezone)
    return show(
        request,
        caller,
        "users/page",
        user_id=user_id,
        unnamed=None if named else "on",
        is_known=is_held or (named and runs.search(caller, named | {"limit": 1}).results),
        latest=latest,
        archived=archived,
        waiting=waiting,
        settings=zone,
        profile=profile,
        subjects=profiles.by_subject(profile.facts),
        has_facts=bool(history),
        changes=profiles.changes(history)[:SHOWN],
        others=[record for record in latest.results if not record.session_id][:SHOWN],
        **_conversations(caller, whose),
    )


def _conversations(caller: Caller, whose: dict[str, Any]) -> dict[str, Any]:
    """The end of the latest one, and how each earlier one began."""
    sessions = records.entities(caller, whose | {"type": "session", "limit": SHOWN})

    def turns(session_id: str | None, **how: Any) -> list[Record]:
        return records.search(caller, whose | {"session_id": session_id} | how).results

    last, earlier = sessions.results[:1], sessions.results[1:]
    return {
        "sessions": sessions,
        "turns": turns(last[0].name, order="newest", limit=SHOWN)[::-1] if last else [],
        "earlier": [(each, turns(each.name, limit=1)) for each in earlier],
    }


@project_view("read")
def conversation(request: HttpRequest, caller: Caller) -> HttpResponse:
    """Turns that are out of recall are shown too, and marked."""
    user_id, session_id = request.GET.get("user_id") or None, request.GET.get("id", "")
    whose = {"user_id": user_id} if user_id else {"unnamed": True}
    wanted = whose | {"session_id": session_id, "status": "all"}
    page, pager = paged(
        request, lambda paging: records.search(caller, wanted | paging), size=TURNS_ON_A_PAGE
    )
    return show(
        request,
        caller,
        "users/conversation",
        user_id=user_id,
        unnamed=None if user_id else "on",
        session_id=session_id,
        page=page,
        pager=pager,
    )


@project_view("write", FORM)
def user_timezone(request: HttpRequest, caller: Caller) -> HttpResponse:
    whose = {"user_id": (request.POST or request.GET).get("user_id", "")}
    try:
        current = settings.of_user(caller, whose)
    except InvalidInput as error:
        raise Http404(sentence(error)) from None
    form = UserZoneForm(request.POST or None, initial=whose | {"timezone": current.timezone})
    if form.is_valid():
        with form.catching():
            if changes := form.changes():
                settings.change_user(caller, whose | {"timezone": changes["timezone"] or None})
            messages.success(request, "Time zone saved." if changes else "Nothing was changed.")
            return go_to(request, url_of(caller.project, "user", id=current.user_id))
    return show(request, caller, "users/timezone", form=form)


urlpatterns = [
    path("entities/user/", user, name="user"),
    path("entities/user/timezone/", user_timezone, name="user_timezone"),
    path("entities/session/", conversation, name="session"),
]
