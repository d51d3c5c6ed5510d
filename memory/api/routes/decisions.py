"""Routes for code decisions. `quoth code` calls them from a checkout."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import decisions
from quoth.types.decisions import (
    Confirmation,
    Decided,
    Decision,
    DecisionPage,
    DecisionQuery,
    GuardRun,
    GuardRunPage,
    GuardRunQuery,
    Judgement,
    JudgeRequest,
    Lookup,
    NewDecision,
    NewGuardRun,
    NewOverride,
    Survey,
    Surveyed,
)
from quoth.types.selections import Justified

from ..base import ApiView
from ..schema import describe


class Decisions(ApiView):
    @describe("List code decisions", query=DecisionQuery, reply=DecisionPage)
    def get(self, request: Request) -> Response:
        return Response(decisions.search(self.caller, self.params))

    @describe("Make a code decision", body=NewDecision, reply=Decided, statuses=(201,))
    def post(self, request: Request) -> Response:
        """With `supersedes`, it takes another's place."""
        return Response(decisions.decide(self.caller, self.body), status=201)


class OneDecision(ApiView):
    @describe("Get a code decision", reply=Decision)
    def get(self, request: Request, decision_id: str) -> Response:
        return Response(decisions.get(self.caller, decision_id))


class ConfirmDecision(ApiView):
    @describe("Confirm a code decision", body=Confirmation, reply=Decision)
    def post(self, request: Request, decision_id: str) -> Response:
        return Response(decisions.confirm(self.caller, decision_id, self.body))


class RetireDecision(ApiView):
    @describe("Retire a code decision", body=Justified, reply=Decision)
    def post(self, request: Request, decision_id: str) -> Response:
        return Response(decisions.retire(self.caller, decision_id, self.body))


class Lookups(ApiView):
    @describe("Find the decisions that govern a repository", body=Lookup, reply=DecisionPage)
    def post(self, request: Request) -> Response:
        """The team's and the key's own user's, all in one page."""
        return Response(decisions.governing(self.caller, self.body))


class Surveys(ApiView):
    @describe("Report freshness on the default branch", body=Survey, reply=Surveyed)
    def post(self, request: Request) -> Response:
        return Response(decisions.report_freshness(self.caller, self.body))


class GuardRuns(ApiView):
    @describe("List guard runs", query=GuardRunQuery, reply=GuardRunPage)
    def get(self, request: Request) -> Response:
        return Response(decisions.runs(self.caller, self.params))

    @describe("Record a guard run", body=NewGuardRun, reply=GuardRun)
    def post(self, request: Request) -> Response:
        """The reply's verdict counts any override of the same change."""
        return Response(decisions.guard(self.caller, self.body))


class Overrides(ApiView):
    @describe("Override a guard run", body=NewOverride, reply=GuardRun)
    def post(self, request: Request, run_id: str) -> Response:
        return Response(decisions.override(self.caller, run_id, self.body))


class Judgements(ApiView):
    @describe("Have a model judge a change", body=JudgeRequest, reply=Judgement)
    def post(self, request: Request) -> Response:
        """In Intelligence mode. A provider's failure is a `status`, and never an error."""
        return Response(decisions.judge(self.caller, self.body))


urlpatterns = [
    path("code/decisions", Decisions.as_view()),
    path("code/decisions/<str:decision_id>", OneDecision.as_view()),
    path("code/decisions/<str:decision_id>/confirm", ConfirmDecision.as_view()),
    path("code/decisions/<str:decision_id>/retire", RetireDecision.as_view()),
    path("code/lookup", Lookups.as_view()),
    path("code/freshness", Surveys.as_view()),
    path("code/runs", GuardRuns.as_view()),
    path("code/runs/<str:run_id>/override", Overrides.as_view()),
    path("code/judgements", Judgements.as_view()),
]
