"""The three steps from an empty project to a first recall, and the sample project."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path, reverse

from accounts import keys
from accounts.access import Caller
from dashboard.forms.base import ReasonForm
from dashboard.pages import ACTION, FORM, go_to, project_view, show, url_of
from dashboard.snippets import FIRST_QUESTION, FIRST_RECORD, Call
from memory.services import records
from memory.services.projects import deletion, sample
from quoth.types.records import Record


@project_view("read")
def start(request: HttpRequest, caller: Caller) -> HttpResponse:
    return show_steps(request, caller)


@project_view("admin", ACTION)
def create_key(request: HttpRequest, caller: Caller) -> HttpResponse:
    """The token is in this one reply and nowhere else, so there is no redirect."""
    _, token = keys.create(caller, name="Quick start")
    return show_steps(request, caller, token)


@project_view("read")
def arrival(request: HttpRequest, caller: Caller) -> HttpResponse:
    """Polled. 204 leaves the page as it is."""
    if record := _latest(caller):
        return show(request, caller, "start/arrival", record=record)
    return HttpResponse(status=204)


@project_view("admin", ACTION)
def add_sample(request: HttpRequest, caller: Caller) -> HttpResponse:
    return go_to(request, url_of(sample.create(caller), "overview"))


@project_view("admin", FORM)
def remove_sample(request: HttpRequest, caller: Caller) -> HttpResponse:
    if not caller.project.is_sample:
        raise Http404
    form = ReasonForm(request.POST or None)
    if form.is_valid():
        sample.remove(caller, reason=form.cleaned_data["reason"])
        messages.success(request, "The sample project is gone.")
        return go_to(request, reverse("dashboard:home"))
    return show(
        request,
        caller,
        "start/remove_sample",
        form=form,
        count=deletion.contents(caller).records or 0,
    )


def show_steps(
    request: HttpRequest, caller: Caller, token: str | None = None, **context: Any
) -> HttpResponse:
    return show(
        request,
        caller,
        "start/page",
        **context,
        token=token,
        write=Call.to(request, "records", {"records": [FIRST_RECORD]}).curl(token),
        recall=Call.to(request, "recall", FIRST_QUESTION).curl(token),
        record=_latest(caller),
        offer_sample=sample.can_create(caller) and not caller.project.is_sample,
    )


def _latest(caller: Caller) -> Record | None:
    return next(iter(records.search(caller, {"limit": 1}).results), None)


urlpatterns = [
    path("start/", start, name="start"),
    path("start/key/", create_key, name="start_key"),
    path("start/arrival/", arrival, name="arrival"),
    path("sample/", add_sample, name="add_sample"),
    path("sample/remove/", remove_sample, name="remove_sample"),
]
