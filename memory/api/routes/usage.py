"""Routes for usage, quotas and the request log."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services.usage import downloads, figures, quotas, request_log
from quoth.types.audit import AuditQuery, MemoryAuditQuery

from ..base import ApiView
from ..downloads import csv_route
from ..organizations.routes import ManagerView
from ..schema import describe


class Usage(ApiView):
    @describe("Get usage", query=figures.UsageQuery, reply=figures.Usage)
    def get(self, request: Request) -> Response:
        """Operations and context tokens by day, with storage and quotas."""
        return Response(figures.usage(self.caller, self.params))


class UsageByKey(ApiView):
    @describe("Get usage by key", query=figures.ShareQuery, reply=figures.SharePage)
    def get(self, request: Request) -> Response:
        return Response(figures.shares(self.caller, "key", self.params))


class UsageByUser(ApiView):
    @describe("Get usage by end user", query=figures.ShareQuery, reply=figures.SharePage)
    def get(self, request: Request) -> Response:
        return Response(figures.shares(self.caller, "user", self.params))


class Traffic(ApiView):
    @describe("Get recent traffic", query=figures.TrafficQuery, reply=figures.Traffic)
    def get(self, request: Request) -> Response:
        """Counts and recall latency by the hour or day."""
        return Response(figures.traffic(self.caller, self.params))


class Requests(ApiView):
    @describe("List requests", query=request_log.RequestQuery, reply=request_log.RequestPage)
    def get(self, request: Request) -> Response:
        return Response(request_log.search(self.caller, self.params))


class Clients(ApiView):
    @describe("List clients", reply=request_log.SeenClients)
    def get(self, request: Request) -> Response:
        """When each kind of client last called, and through which interface."""
        return Response(request_log.clients(self.caller))


class ProjectQuotas(ManagerView):
    """A project's own key cannot raise them. It reads them in its usage."""

    @describe("Get a project's quotas", reply=quotas.Quotas)
    def get(self, request: Request, slug: str) -> Response:
        return Response(quotas.get(self.manager.inside(slug)))

    @describe(
        "Change a project's quotas",
        body=quotas.Quotas,
        reply=quotas.Quotas,
        example={"recalls_per_month": 100_000},
    )
    def patch(self, request: Request, slug: str) -> Response:
        """Takes an organization key."""
        return Response(quotas.change(self.manager.inside(slug), self.body))


urlpatterns = [
    path("usage", Usage.as_view()),
    path("usage/keys", UsageByKey.as_view()),
    path("usage/users", UsageByUser.as_view()),
    path("usage/traffic", Traffic.as_view()),
    path("requests", Requests.as_view()),
    path("clients", Clients.as_view()),
    path("projects/<slug:slug>/quotas", ProjectQuotas.as_view()),
    csv_route("usage", "Download usage", downloads.UsageDownload, downloads.of_usage),
    csv_route("requests", "Download requests", request_log.RequestFilter, downloads.of_requests),
    csv_route("audit", "Download changes to memory", MemoryAuditQuery, downloads.of_memory_audit),
    csv_route(
        "audit/accounts", "Download changes to accounts", AuditQuery, downloads.of_account_audit
    ),
]
