"""The users, sessions, agents, workspaces and scopes that a project has records of."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.forms.base import ServiceForm, id_field, text_field
from dashboard.listing import listing
from dashboard.pages import project_view, show
from memory.services import records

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
    unnamed = forms.BooleanField(required=False, widget=forms.HiddenInput)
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


urlpatterns = [path("entities/", index, name="entities")]
