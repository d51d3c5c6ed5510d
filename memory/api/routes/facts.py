"""Routes for facts, profiles, verdicts and review."""

from dataclasses import dataclass
from typing import Any

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import facts
from quoth.types.facts import (
    FactPage,
    FactQuery,
    Named,
    Profile,
    ProfileQuery,
    ProposalPage,
    ProposalQuery,
    Review,
    Reviews,
    UserQuery,
    VerdictPage,
    VerdictQuery,
)
from quoth.types.records import Record
from quoth.types.selections import Changed, Justified

from ..base import ApiView
from ..schema import describe


@dataclass(frozen=True, slots=True)
class NamedList:
    results: list[Named]


class UserProfile(ApiView):
    @describe("Get a user's profile", query=ProfileQuery, reply=Profile)
    def get(self, request: Request) -> Response:
        """The user's current facts, and a block of them for a system prompt."""
        params: dict[str, Any] = dict(self.params)
        if "scopes" in params:
            params["scopes"] = params["scopes"].split(",")
        return Response(facts.profile(self.caller, params))


class Facts(ApiView):
    @describe("List facts", query=FactQuery, reply=FactPage)
    def get(self, request: Request) -> Response:
        """With `user_id`, `key` and `history`, it is the timeline of one key."""
        return Response(facts.search(self.caller, self.params))


class NamedInFacts(ApiView):
    @describe("List the people and things that facts name", query=UserQuery, reply=NamedList)
    def get(self, request: Request) -> Response:
        return Response(NamedList(facts.named(self.caller, self.params)))


class Verdicts(ApiView):
    @describe("List verdicts", query=VerdictQuery, reply=VerdictPage)
    def get(self, request: Request) -> Response:
        return Response(facts.verdicts(self.caller, self.params))


class UndoVerdict(ApiView):
    @describe("Undo the verdict on a fact", body=Justified, reply=Record)
    def post(self, request: Request, record_id: str) -> Response:
        return Response(facts.undo_verdict(self.caller, record_id, self.body))


class Proposals(ApiView):
    @describe("List proposals", query=ProposalQuery, reply=ProposalPage)
    def get(self, request: Request) -> Response:
        """The review queue: records that are proposed, and those that are disputed."""
        return Response(facts.proposals(self.caller, self.params))


class ReviewProposal(ApiView):
    @describe(
        "Review a proposal", body=Review, reply=Record, example={"approve": True, "reviewer": "Ana"}
    )
    def post(self, request: Request, record_id: str) -> Response:
        """Takes an `admin` key other than the one that proposed it. It settles a dispute too."""
        return Response(facts.review(self.caller, record_id, self.body))


class ReviewProposals(ApiView):
    @describe(
        "Review many proposals",
        body=Reviews,
        reply=Changed,
        example={"approve": True, "reviewer": "Ana", "user_id": "maya"},
    )
    def post(self, request: Request) -> Response:
        """Takes an `admin` key. An approval passes over what that key or the reviewer proposed."""
        return Response(facts.review_many(self.caller, self.body))


urlpatterns = [
    path("profile", UserProfile.as_view()),
    path("facts", Facts.as_view()),
    path("facts/named", NamedInFacts.as_view()),
    path("verdicts", Verdicts.as_view()),
    path("proposals", Proposals.as_view()),
    path("reviews", ReviewProposals.as_view()),
    path("records/<str:record_id>/undo-verdict", UndoVerdict.as_view()),
    path("records/<str:record_id>/review", ReviewProposal.as_view()),
]
