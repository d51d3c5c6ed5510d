"""Routes that revoke and erase records by age."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import retention
from quoth.types.erasure import Due, DuePage, DueQuery, Retention, RetentionOrder, RetentionPlan

from ..base import ApiView
from ..schema import describe

_RULES = {"retention": [{"archive_after_days": 90, "erase_after_days": 365}]}


class RetentionStatus(ApiView):
    @describe("Get retention's state", reply=Retention)
    def get(self, request: Request) -> Response:
        """The rules, what they last took, and when they next run."""
        return Response(retention.status(self.caller))


class RetentionPreview(ApiView):
    @describe("Preview retention", body=RetentionPlan, reply=Due, example=_RULES)
    def post(self, request: Request) -> Response:
        """Counts what the rules would revoke and erase now. Settings turn them on."""
        return Response(retention.preview(self.caller, self.body))


class DueRecords(ApiView):
    @describe("List the records that are due", body=DueQuery, reply=DuePage, example=_RULES)
    def post(self, request: Request) -> Response:
        """It changes nothing."""
        return Response(retention.due_records(self.caller, self.body))


class RetentionApplication(ApiView):
    @describe("Apply retention now", body=RetentionOrder, reply=Due)
    def post(self, request: Request) -> Response:
        """The server also does this every hour. The body is optional."""
        return Response(retention.apply(self.caller, self.body))


urlpatterns = [
    path("retention", RetentionStatus.as_view()),
    path("retention/preview", RetentionPreview.as_view()),
    path("retention/records", DueRecords.as_view()),
    path("retention/apply", RetentionApplication.as_view()),
]
