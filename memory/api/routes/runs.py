"""Routes that read and rate past recalls."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import runs
from quoth.types.erasure import Erasure
from quoth.types.runs import (
    FailingQuery,
    FailingQuestions,
    Feedback,
    NewFeedback,
    Run,
    RunPage,
    RunQuery,
)

from ..base import ApiView
from ..schema import describe
from .erasure import receipt


class Runs(ApiView):
    @describe("List runs", query=RunQuery, reply=RunPage)
    def get(self, request: Request) -> Response:
        """Every recall, from every interface."""
        return Response(runs.search(self.caller, self.params))


class FailingRuns(ApiView):
    @describe("List failing questions", query=FailingQuery, reply=FailingQuestions)
    def get(self, request: Request) -> Response:
        """Those that most often came back empty or were voted down, grouped by meaning."""
        return Response(runs.failing(self.caller, self.params))


class OneRun(ApiView):
    @describe("Get a run", reply=Run)
    def get(self, request: Request, run_id: str) -> Response:
        """Its id is the recall's. Text that is now hidden, edited or erased is left out."""
        return Response(runs.get(self.caller, run_id))

    @describe("Delete a run", reply=Erasure, statuses=(200, 202))
    def delete(self, request: Request, run_id: str) -> Response:
        """With its feedback. The receipt counts no records, and says when the bytes are gone."""
        return receipt(runs.delete(self.caller, run_id))


class RunFeedback(ApiView):
    @describe(
        "Give feedback on a run",
        body=NewFeedback,
        reply=Feedback,
        example={"rating": "down", "note": "It missed her new address."},
    )
    def post(self, request: Request, run_id: str) -> Response:
        """Works as soon as the recall has replied."""
        return Response(runs.rate(self.caller, run_id, self.body))


urlpatterns = [
    path("runs", Runs.as_view()),
    path("runs/<str:run_id>", OneRun.as_view()),
    path("runs/<str:run_id>/feedback", RunFeedback.as_view()),
    path("failing-questions", FailingRuns.as_view()),
]
