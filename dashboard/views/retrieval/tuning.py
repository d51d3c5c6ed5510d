"""Refit the ranker's weights, see what that would gain, and apply or undo it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.forms.base import ServiceForm
from dashboard.forms.retrieval.tuning import TuningForm
from dashboard.listing import paged
from dashboard.pages import FORM, go_to, project_view, show, url_of
from memory.services import evaluations, tuning
from quoth.types.signals import MEANINGS
from quoth.types.tuning import LEAST_QUESTIONS


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    page, pager = paged(request, lambda paging: tuning.search(caller, paging))
    count = evaluations.cases(caller, {"limit": 1}).count
    context = {"page": page, "pager": pager, "case_count": count, "least": LEAST_QUESTIONS}
    return show(request, caller, "tuning/page", **context)


@project_view("read")
def detail(request: HttpRequest, caller: Caller, version: str) -> HttpResponse:
    found = tuning.get(caller, version)
    weights = [
        (weight.label, MEANINGS[weight.signal][1], zip(weight.default, weight.tuned, strict=True))
        for weight in found.weights
    ]
    return show(request, caller, "tuning/version", tuning=found, weights=weights)


@project_view("read")
def progress(request: HttpRequest, caller: Caller, version: str) -> HttpResponse:
    """Polled. The page is loaded again when it has ended."""
    found = tuning.get(caller, version)
    response = show(request, caller, "tuning/progress", tuning=found)
    if found.finished_at:
        response["HX-Refresh"] = "true"
    return response


@project_view("write", FORM)
def start(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = TuningForm(request.POST if request.method == "POST" else None, auto_id="tune_%s")
    if form.is_valid():
        with form.catching():
            started = tuning.start(caller, form.given())
            return go_to(request, url_of(caller.project, "tuning", started.version))
    return show(request, caller, "tuning/start", form=form)


@project_view("admin", FORM)
def apply(request: HttpRequest, caller: Caller, version: str) -> HttpResponse:
    found = tuning.get(caller, version)
    form = ServiceForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with form.catching():
            tuning.apply(caller, version)
            messages.success(request, f"Recalls now go by version {found.version}.")
            return go_to(request, url_of(caller.project, "tuning", found.version))
    return show(request, caller, "tuning/apply", form=form, tuning=found)


@project_view("admin", FORM)
def undo(request: HttpRequest, caller: Caller, version: str) -> HttpResponse:
    found = tuning.get(caller, version)
    form = ServiceForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with form.catching():
            tuning.undo(caller, version)
            messages.success(request, f"Version {found.version} is undone.")
            return go_to(request, url_of(caller.project, "tunings"))
    return show(request, caller, "tuning/undo", form=form, tuning=found)


urlpatterns = [
    path("evaluations/tuning/", index, name="tunings"),
    path("evaluations/tuning/start/", start, name="start_tuning"),
    path("evaluations/tuning/<slug:version>/", detail, name="tuning"),
    path("evaluations/tuning/<slug:version>/progress/", progress, name="tuning_progress"),
    path("evaluations/tuning/<slug:version>/apply/", apply, name="apply_tuning"),
    path("evaluations/tuning/<slug:version>/undo/", undo, name="undo_tuning"),
]
