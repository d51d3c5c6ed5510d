"""Look back over recalls, rate them, and save them as evaluation cases."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from accounts.access import Caller
from dashboard.formatting import as_json, counted
from dashboard.forms.retrieval.lab import QuestionForm
from dashboard.forms.retrieval.runs import FeedbackForm, RunFilter, SaveCaseForm
from dashboard.listing import listing
from dashboard.pages import ACTION, FORM, go_to, htmx, project_view, show, url_of
from dashboard.signal_bars import with_signals
from memory.services import evaluations, records, runs, settings
from quoth.types.common.nulls import without_nulls
from quoth.types.common.zones import in_zone
from quoth.types.errors import InvalidInput
from quoth.types.runs import Run

SHOWN_FOR_RECORD = 10
EXCLUDED = {"citations": "excerpt", "record_ids": "record", "session_ids": "session"}


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    context = listing(request, caller, RunFilter(request.GET), runs.search)
    return show(request, caller, "runs/page", **context)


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
        parameters=_parameters(run),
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
            if not form.chosen():
                raise InvalidInput("Choose or name at least one record.")
            evaluations.save_case(caller, run.id, {"expected": form.chosen()})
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


def _parameters(run: Run) -> dict[str, str]:
    """As they are shown. A hook's exclusions can run to thousands, so those are counted."""
    shown = {
        name: value if isinstance(value, str) else as_json(value)
        for name, value in run.parameters.items()
        if name not in ("user_id", "all_users", "exclude")
    }
    excluded = run.parameters.get("exclude") or {}
    counts = [counted(len(excluded[k]), noun) for k, noun in EXCLUDED.items() if excluded.get(k)]
    return shown | ({"excluded": ", ".join(counts)} if counts else {})


def _replay(caller: Caller, run: Run) -> str | None:
    """Asked at the run's own time, so that "last week" means what it meant then."""
    if not run.query or "filters" in run.omitted:
        return None
    zone = settings.of_user(caller, without_nulls({"user_id": run.user_id})).effective_timezone
    now = run.parameters.get("now") or in_zone(run.at, zone)
    question = {**run.parameters, "query": run.query, "now": now}
    return url_of(caller.project, "lab", **QuestionForm.typed(question, run.id))


urlpatterns = [
    path("runs/", index, name="runs"),
    path("runs/<slug:run_id>/", detail, name="run"),
    path("runs/<slug:run_id>/feedback/", rate, name="rate_run"),
    path("runs/<slug:run_id>/case/", save_case, name="save_case"),
    path("runs/<slug:run_id>/delete/", delete, name="delete_run"),
    path("records/<slug:record_id>/runs/", of_record, name="record_runs"),
]
