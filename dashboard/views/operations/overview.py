"""A project at a glance, and its health."""

from operator import attrgetter
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django_htmx.http import trigger_client_event

from accounts.access import Caller
from dashboard.figures import Chart
from dashboard.health import Concern, concerns
from dashboard.pages import project_view, show
from dashboard.views.operations.start import show_steps
from memory.services import records
from memory.services.nodes.fence import Elsewhere, NodeDown
from memory.services.projects import attention, sample, status
from memory.services.usage import figures

WINDOWS = {"24h": "24 hours", "7d": "7 days", "30d": "30 days"}
PLOTS = {
    "traffic": {
        "Recalls": attrgetter("counts.recalls"),
        "Requests": attrgetter("counts.requests"),
        "Records": attrgetter("counts.records"),
    },
    "latency": {"p50, ms": attrgetter("recall_p50_ms"), "p95, ms": attrgetter("recall_p95_ms")},
}
DAYS = {"24h": 1, "7d": 7, "30d": 30}
LATEST = 5
ANY_RECORD = {"status": "all", "limit": 1}


@project_view("read")
def overview(request: HttpRequest, caller: Caller) -> HttpResponse:
    state = _state(caller)
    hidden = 0 if state["status"].records else records.search(caller, ANY_RECORD).count
    if not (state["status"].records or hidden):
        return show_steps(request, caller, **state)
    window, plot = _chosen(request, "window", WINDOWS), _chosen(request, "plot", PLOTS)
    traffic = figures.traffic(caller, {"window": window})
    counts = traffic.total.counts
    return show(
        request,
        caller,
        "overview/page",
        **state,
        hidden=hidden,
        window=window,
        days=DAYS[window],
        windows=WINDOWS,
        period=WINDOWS[window],
        plot=plot,
        plots=PLOTS,
        total=traffic.total,
        empty_rate=f"{counts.empty_recalls / counts.recalls:.1%}" if counts.recalls else None,
        chart=Chart.of(traffic.points, PLOTS[plot], hourly=window == "24h"),
        latest=records.search(caller, {"limit": LATEST}).results,
        questions=sample.questions() if caller.project.is_sample else [],
    )


@project_view("read")
def health(request: HttpRequest, caller: Caller) -> HttpResponse:
    try:
        state = _state(caller)
    except (Elsewhere, NodeDown) as error:
        state = {"concerns": [Concern("bad", "Node not answering", error.message)]}
    return show(request, caller, "overview/health", **state)


@project_view("read")
def notices(request: HttpRequest, caller: Caller) -> HttpResponse:
    """Polled while there are concerns. When the last one clears, the page's figures reload."""
    state = _state(caller)
    response = show(request, caller, "overview/attention", **state)
    return response if state["concerns"] else trigger_client_event(response, "recovered")


def _state(caller: Caller) -> dict[str, Any]:
    now = status.status(caller)
    return {"status": now, "concerns": concerns(now, attention.needed(caller))}


def _chosen(request: HttpRequest, name: str, choices: dict[str, Any]) -> str:
    return request.GET[name] if request.GET.get(name) in choices else next(iter(choices))


urlpatterns = [
    path("", overview, name="overview"),
    path("health/", health, name="health"),
    path("attention/", notices, name="attention"),
]
