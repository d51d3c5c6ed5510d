"""Routes that endorse and dispute a record."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import assessments
from quoth.types.assessments import (
    Assessment,
    AssessmentPage,
    AssessmentQuery,
    Assessor,
    NewAssessment,
)
from quoth.types.selections import Changed

from ..base import ApiView
from ..schema import describe


class Endorse(ApiView):
    @describe(
        "Endorse a record",
        body=NewAssessment,
        reply=Assessment,
        example={"name": "codex", "reason": "The deploy log agrees."},
    )
    def post(self, request: Request, record_id: str) -> Response:
        """It replaces whatever this key said of the record before, under this name."""
        return Response(assessments.endorse(self.caller, record_id, self.body))


class Dispute(ApiView):
    @describe(
        "Dispute a record",
        body=NewAssessment,
        reply=Assessment,
        example={"name": "codex", "reason": "The deploy log names another host."},
    )
    def post(self, request: Request, record_id: str) -> Response:
        """Recall marks the record, and it waits in the review queue."""
        return Response(assessments.dispute(self.caller, record_id, self.body))


class Withdraw(ApiView):
    @describe(
        "Withdraw an endorsement or a dispute",
        body=Assessor,
        reply=Changed,
        example={"name": "codex"},
    )
    def post(self, request: Request, record_id: str) -> Response:
        """Only what this key said, under this name, and no reviewer has settled."""
        return Response(assessments.withdraw(self.caller, record_id, self.body))


class Assessments(ApiView):
    @describe(
        "List a record's endorsements and disputes", query=AssessmentQuery, reply=AssessmentPage
    )
    def get(self, request: Request, record_id: str) -> Response:
        return Response(assessments.search(self.caller, record_id, self.params))


urlpatterns = [
    path("records/<str:record_id>/endorse", Endorse.as_view()),
    path("records/<str:record_id>/dispute", Dispute.as_view()),
    path("records/<str:record_id>/withdraw", Withdraw.as_view()),
    path("records/<str:record_id>/assessments", Assessments.as_view()),
]
