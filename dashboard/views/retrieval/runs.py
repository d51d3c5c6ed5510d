"""Look back over recalls, rate them, and save them as evaluation cases."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from accounts.access import Caller
from dashboard.forms.retrieval.runs import FeedbackForm, RunFilter, SaveCaseForm
from dashboard.listing import listing
from dashboard.pages import ACTION, FORM, go_to, htmx, project_view, show, url_of
from dashboard.questions import described
from dashboard.signal_bars import with_signals
from memory.services import evaluations, records, runs
from quoth.types.errors import Conflict, InvalidInput
from quoth.types.runs import Run

SHOWN_FOR_RECORD = 10
PERIODS = {"1": "24 hours", "7": "7 days", "30": "30 days"}
FAILING_ON_A_PAGE, FAILING_ON_A_CARD = 50, 3


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    context = listing(request, caller, RunFilter(request.GET), runs.search)
    return show(request, caller, "runs/page", **context)


@project_view("read")
def failing(request: HttpRequest, caller: Caller) -> HttpResponse:
    return show(request, caller, "runs/failing", **_failing(request, caller, FAILING_ON_A_PAGE))


@project_view("read")
def top_failing(request: HttpRequest, caller: Caller) -> HttpResponse:
    """A card that is fetched after its page, so that the page does not wait for the grouping."""
    if not htmx(request):
        return redirect(url_of(caller.project, "failing_runs"))
    return show(request, caller, "runs/top_failing", **_failing(request, caller, FAILING_ON_A_CARD))


@project_view("read")
def detail(request: HttpRequest, caller: Caller, run_id: str) -> HttpResponse:
    run = runs.get(caller, run_id)
    ranked = {each.record_id for each in (*run.hits, *run.facts)}
    return show(
        request,
        caller,
        "runs/run",
        run=run,
        **with_signals(run.hits),
        also_cited=[each for each in run.citations if each.record_id not in ranked],
        stages=[(stage, spent) for stage, spent in run.timings.items() if stage != "total"],
        parameters=described(run.parameters, but=("user_id", "all_users")),
        replay=_replay(caller, run),
        feedback=FeedbackForm(initial={"note": run.note}),
    )


@project_view("read")
def of_record(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    """A part of the record's drawer."""
    record = records.get(caller, record_id)
    if not htmx(request):
        return redirect(url_of(caller.project, "runs", record_id=record.id))
    page = runs.search(caller, {"record_id": record.id, "limit": SHOWN_FOR_RECORD})
    return show(request, caller, "records/runs", record=record, page=page)


@project_view("write", ACTION)
def rate(request: HttpRequest, caller: Caller, run_id: str) -> HttpResponse:
    run, form = runs.get(caller, run_id), FeedbackForm(request.POST)
    if form.is_valid():
        with form.catching():
            rating = runs.rate(caller, run.id, form.applied_to(run)).rating
            if htmx(request) and "note" not in request.POST:
                return show(request, caller, "runs/thumbs", run_id=run.id, rating=rating)
            messages.success(request, "Feedback saved.")
            return go_to(request, url_of(caller.project, "run", run.id))
    return show(request, caller, "runs/note", run=run, feedback=form)


@project_view("write", FORM)
def save_case(request: HttpRequest, caller: Caller, run_id: str) -> HttpResponse:
    run = runs.get(caller, run_id)
    form = SaveCaseForm(request.POST or None, auto_id="case_%s")
    form.offer(run, request.GET.get("expected", ""))
    if form.is_valid():
        with form.catching():
            if not form.expectation():
                raise InvalidInput("Choose or name at least one record, or give the answer.")
            evaluations.save_case(caller, run.id, form.expectation())
            messages.success(request, "Saved as a case.")
            return go_to(request, url_of(caller.project, "cases"))
    return show(request, caller, "runs/save_case", run=run, form=form)


@project_view("delete", FORM)
def delete(request: HttpRequest, caller: Caller, run_id: str) -> HttpResponse:
    if request.method != "POST":
        return show(request, caller, "runs/delete", run=runs.get(caller, run_id))
    runs.delete(caller, run_id)
    messages.success(request, "Run deleted.")
    return go_to(request, url_of(caller.project, "runs"))


def _replay(caller: Caller, run: Run) -> str | None:
    try:
        runs.question(caller, run.id)
    except Conflict:
        return None
    return url_of(caller.project, "lab", replay=run.id)


def _failing(request: HttpRequest, caller: Caller, limit: int) -> dict[str, Any]:
    days = request.GET["days"] if request.GET.get("days") in PERIODS else "7"
    failing = runs.failing(caller, {"days": days, "limit": limit})
    return {"failing": failing, "days": days, "period": PERIODS[days], "periods": PERIODS}


urlpatterns = [
    path("runs/", index, name="runs"),
    path("runs/failing/", failing, name="failing_runs"),
    path("runs/failing/top/", top_failing, name="top_failing_runs"),
    path("runs/<slug:run_id>/", detail, name="run"),
    path("runs/<slug:run_id>/feedback/", rate, name="rate_run"),
    path("runs/<slug:run_id>/case/", save_case, name="save_case"),
    path("runs/<slug:run_id>/delete/", delete, name="delete_run"),
    path("records/<slug:record_id>/runs/", of_record, name="record_runs"),
]
