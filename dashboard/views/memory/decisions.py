"""Code decisions by freshness, and the guard's runs and overrides."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.forms.base import ReasonForm
from dashboard.forms.memory.decisions import DecisionFilter, GuardRunFilter
from dashboard.listing import listing
from dashboard.pages import FORM, go_to, project_view, show, url_of
from memory.services import decisions

RUNS_OF_ONE = 5


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    context = listing(request, caller, form := DecisionFilter(request.GET), decisions.search)
    if "page" in context:
        context["counts"] = decisions.counts(caller, form.given().get("workspace"))
    return show(request, caller, "decisions/page", **context)


@project_view("read")
def guard_runs(request: HttpRequest, caller: Caller) -> HttpResponse:
    context = listing(request, caller, GuardRunFilter(request.GET), decisions.runs)
    return show(request, caller, "decisions/guard_runs", **context)


@project_view("read")
def detail(request: HttpRequest, caller: Caller, decision_id: str) -> HttpResponse:
    decision = decisions.get(caller, decision_id)
    runs = decisions.runs(caller, {"decision_id": decision.id, "limit": RUNS_OF_ONE}).results
    return show(request, caller, "decisions/decision", decision=decision, runs=runs)


@project_view("write", FORM)
def retire(request: HttpRequest, caller: Caller, decision_id: str) -> HttpResponse:
    decision = decisions.get(caller, decision_id)
    form = ReasonForm(request.POST or None, auto_id="retire_%s")
    if form.is_valid():
        with form.catching():
            decisions.retire(caller, decision_id, form.given())
            messages.success(request, "The decision is retired.")
            return go_to(request, url_of(caller.project, "decisions"))
    return show(request, caller, "decisions/retire", form=form, decision=decision)


urlpatterns = [
    path("decisions/", index, name="decisions"),
    path("decisions/runs/", guard_runs, name="guard_runs"),
    path("decisions/<slug:decision_id>/", detail, name="decision"),
    path("decisions/<slug:decision_id>/retire/", retire, name="retire_decision"),
]
