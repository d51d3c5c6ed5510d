"""Requests, jobs and the two audit trails: four lists with filters, paging and CSV."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import URLPattern, path

from accounts.access import Caller
from dashboard.audit_sentences import sentences
from dashboard.formatting import counted
from dashboard.forms.operations import activity as forms
from dashboard.listing import listing
from dashboard.pages import ACTION, go_to, project_view, show, url_of
from memory.services import audit
from memory.services.projects import status
from memory.services.usage import downloads, request_log

PAGE_SIZE = 50


@dataclass(frozen=True, slots=True)
class Tab:
    name: str
    """Of its URL, and of the template of its rows."""
    label: str
    address: str
    permission: str
    form: type[forms.ActivityFilter]
    fetch: Callable[[Caller, Mapping[str, Any]], Any]
    as_csv: Callable[[Caller, Mapping[str, Any]], Iterator[str]]

    @property
    def download(self) -> str:
        return f"{self.name}_csv"


TABS = (
    Tab(
        "activity",
        "Requests",
        "",
        "admin",
        forms.RequestFilter,
        request_log.search,
        downloads.of_requests,
    ),
    Tab("activity_jobs", "Jobs", "jobs/", "read", forms.JobFilter, status.jobs, downloads.of_jobs),
    Tab(
        "activity_memory",
        "Memory audit",
        "audit/",
        "admin",
        forms.MemoryAuditFilter,
        audit.of_memory,
        downloads.of_memory_audit,
    ),
    Tab(
        "activity_accounts",
        "Account audit",
        "audit/accounts/",
        "admin",
        forms.AccountAuditFilter,
        audit.of_accounts,
        downloads.of_account_audit,
    ),
)


def index(request: HttpRequest, caller: Caller, tab: Tab) -> HttpResponse:
    form = tab.form(request.GET)
    form.offer(caller)
    context = listing(request, caller, form, tab.fetch, size=PAGE_SIZE)
    context |= {"tab": tab, "tabs": [t for t in TABS if caller.can(t.permission)]}
    if page := context.pop("page", None):
        context["rows"] = page.results
        if isinstance(form, forms.AuditFilter):
            context["sentences"] = sentences(caller, page.results)
    if tab.fetch is status.jobs:
        context["failed"] = bool(status.jobs(caller, {"status": "failed", "limit": 1}).results)
    return show(request, caller, "activity/page", **context)


def download(request: HttpRequest, caller: Caller, tab: Tab) -> HttpResponseBase:
    form = tab.form(request.GET)
    if form.is_valid():
        with form.catching():
            name, lines = tab.label.lower().replace(" ", "-"), tab.as_csv(caller, form.given())
            return downloads.as_attachment(caller, name, lines)
    return go_to(request, f"{url_of(caller.project, tab.name)}?{request.GET.urlencode()}")


@project_view("admin")
def verify(request: HttpRequest, caller: Caller) -> HttpResponse:
    return show(request, caller, "activity/verified", checked=audit.verify(caller))


@project_view("write", ACTION)
def retry_jobs(request: HttpRequest, caller: Caller) -> HttpResponse:
    messages.success(request, f"Queued {counted(status.retry_jobs(caller), 'job')} again.")
    return go_to(request, url_of(caller.project, "activity_jobs"))


def _routes(tab: Tab) -> list[URLPattern]:
    guarded, given = project_view(tab.permission), {"tab": tab}
    return [
        path(f"activity/{tab.address}", guarded(index), given, name=tab.name),
        path(f"activity/{tab.address}csv/", guarded(download), given, name=tab.download),
    ]


urlpatterns = [
    *(route for tab in TABS for route in _routes(tab)),
    path("activity/audit/verify/", verify, name="verify_audit"),
    path("activity/jobs/retry/", retry_jobs, name="retry_jobs"),
]
