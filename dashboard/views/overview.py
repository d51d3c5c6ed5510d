"""A project at a glance, and its health."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django_htmx.http import trigger_client_event

from accounts.access import Caller
from dashboard.figures import Chart
from dashboard.formatting import counted
from dashboard.health import concerns
from dashboard.pages import ACTION, go_to, project_view, show, url_of
from memory.services import records, sample, status

from .start import show_steps

PERIODS = ("7", "30", "90")
LATEST = 5


@project_view("read")
def overview(request: HttpRequest, caller: Caller) -> HttpResponse:
    state = _state(caller)
    if not state["status"].records:
        return show_steps(request, caller, **state)
    days = request.GET["days"] if request.GET.get("days") in PERIODS else "30"
    summary = status.summary(caller, int(days))
    return show(
        request,
        caller,
        "overview",
        **state,
        days=days,
        periods=PERIODS,
        summary=summary,
        stored=sum(summary.recorded_by_day.values()),
        chart=Chart.by_day({"Records": summary.recorded_by_day}),
        latest=records.search(caller, {"limit": LATEST}).results,
        questions=sample.questions() if caller.project.is_sample else [],
    )


@project_view("read")
def health(request: HttpRequest, caller: Caller) -> HttpResponse:
    return show(request, caller, "health", **_state(caller))


@project_view("read")
def attention(request: HttpRequest, caller: Caller) -> HttpResponse:
    """Polled while there are concerns. When the last one clears, the page's figures reload."""
    state = _state(caller)
    response = show(request, caller, "attention", **state)
    return response if state["concerns"] else trigger_client_event(response, "recovered")


@project_view("write", ACTION)
def retry_jobs(request: HttpRequest, caller: Caller) -> HttpResponse:
    messages.success(request, f"Queued {counted(status.retry_jobs(caller), 'job')} again.")
    return go_to(request, url_of(caller.project, "overview"))


def _state(caller: Caller) -> dict[str, Any]:
    now = status.status(caller)
    return {"status": now, "concerns": concerns(now)}
