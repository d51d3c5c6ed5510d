"""Routes for evaluations and their cases."""

from io import BytesIO

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import evaluations
from quoth.types.common.paging import Paging
from quoth.types.evaluations import (
    AddedCases,
    Case,
    CasePage,
    Evaluation,
    EvaluationPage,
    Expectation,
    NewCases,
    NewEvaluation,
    OutcomePage,
    OutcomeQuery,
)

from ..base import ApiView
from ..downloads import csv_route
from ..schema import describe


class Cases(ApiView):
    @describe(
        "Add cases",
        body=NewCases,
        reply=AddedCases,
        statuses=(201,),
        example={"cases": [{"query": "Where do I live?", "user_id": "ana", "expected": ["m-17"]}]},
    )
    def post(self, request: Request) -> Response:
        """Adds all of them, or names each one that is at fault."""
        return Response(evaluations.add_cases(self.caller, self.body), 201)

    @describe("List cases", query=Paging, reply=CasePage)
    def get(self, request: Request) -> Response:
        return Response(evaluations.cases(self.caller, self.params))


class CaseUpload(ApiView):
    @describe(
        "Upload cases", uploads=("text/csv", "application/jsonl"), reply=AddedCases, statuses=(201,)
    )
    def post(self, request: Request) -> Response:
        """The body is a CSV or JSON Lines file, with `query`, `user_id`, and `expected`,
        `expected_answer` or `unanswerable`."""
        return Response(evaluations.upload_cases(self.caller, BytesIO(request.body)), 201)


class OneCase(ApiView):
    @describe("Get a case", reply=Case)
    def get(self, request: Request, case_id: str) -> Response:
        return Response(evaluations.case(self.caller, case_id))

    @describe("Delete a case", reply=Case)
    def delete(self, request: Request, case_id: str) -> Response:
        return Response(evaluations.delete_case(self.caller, case_id))


class RunAsCase(ApiView):
    @describe("Save a run as a case", body=Expectation, reply=Case, statuses=(201,))
    def post(self, request: Request, run_id: str) -> Response:
        return Response(evaluations.save_case(self.caller, run_id, self.body), 201)


class Evaluations(ApiView):
    @describe(
        "Start an evaluation",
        body=NewEvaluation,
        reply=Evaluation,
        statuses=(202,),
        example={"label": "Before the upgrade"},
    )
    def post(self, request: Request) -> Response:
        """Asks every case in the background. Poll it until it has a `finished_at`."""
        return Response(evaluations.start(self.caller, self.body), 202)

    @describe("List evaluations", query=Paging, reply=EvaluationPage)
    def get(self, request: Request) -> Response:
        return Response(evaluations.search(self.caller, self.params))


class OneEvaluation(ApiView):
    @describe("Get an evaluation", reply=Evaluation)
    def get(self, request: Request, evaluation_id: str) -> Response:
        return Response(evaluations.get(self.caller, evaluation_id))


class Resumption(ApiView):
    @describe("Resume an evaluation", reply=Evaluation, statuses=(202,))
    def post(self, request: Request, evaluation_id: str) -> Response:
        """Grades the cases that a cap, a failure or Private mode left ungraded."""
        return Response(evaluations.resume(self.caller, evaluation_id), 202)


class Outcomes(ApiView):
    @describe("List an evaluation's outcomes", query=OutcomeQuery, reply=OutcomePage)
    def get(self, request: Request, evaluation_id: str) -> Response:
        """How each case fared, and how it did the time before."""
        return Response(evaluations.outcomes(self.caller, evaluation_id, self.params))


urlpatterns = [
    path("cases", Cases.as_view()),
    csv_route("cases", "Download cases", Paging, evaluations.cases_as_csv),
    path("cases/upload", CaseUpload.as_view()),
    path("cases/<str:case_id>", OneCase.as_view()),
    path("runs/<str:run_id>/case", RunAsCase.as_view()),
    path("evaluations", Evaluations.as_view()),
    path("evaluations/<str:evaluation_id>", OneEvaluation.as_view()),
    path("evaluations/<str:evaluation_id>/outcomes", Outcomes.as_view()),
    path("evaluations/<str:evaluation_id>/resume", Resumption.as_view()),
]
