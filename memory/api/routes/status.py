"""Routes for a project's state: its status, its jobs and what needs attention."""

from dataclasses import dataclass

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services.projects import attention, status
from memory.services.usage import downloads
from quoth.types.jobs import JobPage, JobQuery

from ..base import ApiView
from ..downloads import csv_route
from ..schema import describe


@dataclass(frozen=True, slots=True)
class Retried:
    retried: int


class Status(ApiView):
    @describe("Get the status", reply=status.ProjectStatus)
    def get(self, request: Request) -> Response:
        """How many records the key can see, and how background work is going."""
        return Response(status.status(self.caller))


class Attention(ApiView):
    @describe("See what needs attention", reply=attention.Attention)
    def get(self, request: Request) -> Response:
        """What waits for a person, quotas and keys that are about to end, and what is failing."""
        return Response(attention.needed(self.caller))


class Jobs(ApiView):
    @describe("List jobs", query=JobQuery, reply=JobPage)
    def get(self, request: Request) -> Response:
        """Those that are waiting, running or failed. A finished job is not kept."""
        return Response(status.jobs(self.caller, self.params))


class JobRetry(ApiView):
    @describe("Retry failed jobs", reply=Retried)
    def post(self, request: Request) -> Response:
        return Response(Retried(status.retry_jobs(self.caller)))


urlpatterns = [
    path("status", Status.as_view()),
    path("attention", Attention.as_view()),
    path("jobs", Jobs.as_view()),
    path("jobs/retry", JobRetry.as_view()),
    csv_route("jobs", "Download jobs", JobQuery, downloads.of_jobs),
]
