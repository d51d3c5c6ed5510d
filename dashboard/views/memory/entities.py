"""Who a project remembers, and one user's page."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.forms.base import ServiceForm, id_field, text_field
from dashboard.forms.timezones import UserZoneForm
from dashboard.listing import listing
from dashboard.pages import FORM, go_to, project_view, show, url_of
from memory.services import facts, records, settings
from quoth.types.errors import InvalidInput

SHOWN_FOR_A_USER = 15

# Each type's plural, and the filter of the Records page that finds its records.
TYPES = {
    "user": ("Users", "user_id"),
    "session": ("Sessions", "session_id"),
    "agent": ("Agents", "agent_id"),
    "workspace": ("Workspaces", "workspace"),
    "scope": ("Scopes", "scope"),
}


class EntityFilter(ServiceForm):
    q = text_field("Search names", "Search for a name", type="search")
    type = forms.ChoiceField(
        required=False,
        widget=forms.HiddenInput,
        choices=[(name, plural) for name, (plural, _) in TYPES.items()],
    )
    user_id = id_field("User", "Any user")
    order = forms.ChoiceField(
        label="Sort", required=False, choices=[("", "Most recent first"), ("name", "By name")]
    )


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = EntityFilter(request.GET)
    context = listing(request, caller, form, records.entities, with_count=True)
    if "page" in context:
        noun = form.cleaned_data["type"] or "user"
        context |= {"noun": noun, "parameter": TYPES[noun][1]}
    return show(request, caller, "entities/page", **context)


@project_view("read")
def user(request: HttpRequest, caller: Caller) -> HttpResponse:
    """The id is in the query string, which is never logged, and may hold any character."""
    user_id = request.GET.get("id", "")
    theirs = {"user_id": user_id, "limit": SHOWN_FOR_A_USER}
    try:
        found = records.entities(caller, theirs).results
    except InvalidInput as error:
        raise Http404(f"The user's id {error.message}.") from None
    return show(
        request,
        caller,
        "entities/user",
        user_id=user_id,
        them=found[0] if found else None,
        sessions=records.entities(caller, theirs | {"type": "session"}),
        timeline=records.search(caller, theirs),
        facts=facts.search(caller, theirs).results,
        settings=settings.of_user(caller, {"user_id": user_id}),
    )


@project_view("write", FORM)
def user_timezone(request: HttpRequest, caller: Caller) -> HttpResponse:
    whose = {"user_id": (request.POST or request.GET).get("user_id", "")}
    try:
        current = settings.of_user(caller, whose)
    except InvalidInput as error:
        raise Http404(f"The user's id {error.message}.") from None
    form = UserZoneForm(request.POST or None, initial=whose | {"timezone": current.timezone})
    if form.is_valid():
        with form.catching():
            settings.change_user(caller, whose | {"timezone": form.given().get("timezone")})
            messages.success(request, "Time zone saved.")
            return go_to(request, url_of(caller.project, "user", id=current.user_id))
    return show(request, caller, "entities/timezone", form=form)


urlpatterns = [
    path("entities/", index, name="entities"),
    path("entities/user/", user, name="user"),
    path("entities/user/timezone/", user_timezone, name="user_timezone"),
]
