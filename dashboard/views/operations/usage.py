"""What a project has used in a month or a day, who used it, and its quotas."""

from datetime import datetime, timedelta
from typing import Any, Literal

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.urls import path
from django.utils import timezone

from accounts.access import Caller
from dashboard.figures import Chart
from dashboard.listing import paged
from dashboard.pages import project_view, show
from memory.services import compiler
from memory.services.usage import downloads, figures, rollups
from quoth.types.errors import InvalidInput

BREAKDOWNS = {"day": "By day", "key": "By key", "user": "By end user"}


@project_view("read")
def usage(request: HttpRequest, caller: Caller) -> HttpResponse:
    query = _query(request)
    used = figures.usage(caller, {"period": query.period})
    operations = {"Operations": lambda day: day.counts.recalls + day.counts.records}
    days = {"since": query.start.date(), "until": _end(query).date()}
    return show(
        request,
        caller,
        "usage/page",
        **_neighbours(caller, query),
        **({} if query.by == "day" else _shares(request, caller, query.by, used.period)),
        query=query,
        used=used,
        ledger=compiler.ledger(caller, days),
        breakdowns=BREAKDOWNS,
        days=[day for day in reversed(used.days) if day.counts != rollups.Counts()],
        chart=Chart.of(used.days, operations),
        quotas=used.quotas,
    )


@project_view("read")
def download(request: HttpRequest, caller: Caller) -> HttpResponseBase:
    query = _query(request)
    name = f"usage-{query.period or f'{query.start:%Y-%m}'}-by-{query.by}"
    lines = downloads.of_usage(caller, query.model_dump())
    return downloads.as_attachment(caller, name, lines)


def _query(request: HttpRequest) -> downloads.UsageDownload:
    try:
        return downloads.UsageDownload.parse({n: request.GET.get(n) for n in ("period", "by")})
    except InvalidInput as error:
        raise Http404(str(error)) from None


def _shares(
    request: HttpRequest, caller: Caller, by: Literal["key", "user"], period: str
) -> dict[str, Any]:
    asked = {"period": period}
    page, pager = paged(request, lambda paging: figures.shares(caller, by, asked | paging))
    return {"shares": page.results, "pager": pager}


def _end(query: figures.UsageQuery) -> datetime:
    return query.start + rollups.STEPS[query.span]


def _neighbours(caller: Caller, query: figures.UsageQuery) -> dict[str, str | None]:
    """The periods on either side, while the project existed."""
    pattern = "%Y-%m" if query.span == "month" else "%Y-%m-%d"
    before, after = query.start - timedelta(days=1), _end(query)
    return {
        "earlier": f"{before:{pattern}}" if query.start > caller.project.created_at else None,
        "later": f"{after:{pattern}}" if after <= timezone.now() else None,
    }


urlpatterns = [
    path("usage/", usage, name="usage"),
    path("usage/csv/", download, name="usage_csv"),
]
