"""Routes that look back over records, hide them, bring them back and move them."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import records
from quoth.types.records import History, HistoryQuery, Record
from quoth.types.selections import Changed, Justified, Move, Rehearsable, Rollback, Selector

from ..base import ApiView
from ..schema import describe

_SELECTOR = {"user_id": "ana", "session_id": "trip", "reason": "Ana asked", "dry_run": True}


class Versions(ApiView):
    @describe("List a record's versions", query=HistoryQuery, reply=History)
    def get(self, request: Request, record_id: str) -> Response:
        return Response(records.history(self.caller, record_id, self.params))


class RollBack(ApiView):
    @describe("Roll a record back", body=Rollback, reply=Record)
    def post(self, request: Request, record_id: str) -> Response:
        """Adds a version that repeats an earlier one."""
        return Response(records.roll_back(self.caller, record_id, self.body))


class Revoke(ApiView):
    @describe("Revoke a record", body=Justified, reply=Record)
    def post(self, request: Request, record_id: str) -> Response:
        """Keeps it, and what was derived from it, out of recall until it is restored."""
        return Response(records.revoke(self.caller, record_id, self.body))


class Restore(ApiView):
    @describe("Restore a record", body=Justified, reply=Record)
    def post(self, request: Request, record_id: str) -> Response:
        return Response(records.restore(self.caller, record_id, self.body))


class Abandon(ApiView):
    @describe("Abandon a branch", body=Rehearsable, reply=Changed)
    def post(self, request: Request, record_id: str) -> Response:
        """Hides this message and those after it in its session."""
        return Response(records.abandon(self.caller, record_id, self.body))


class Revocations(ApiView):
    @describe("Revoke records", body=Selector, reply=Changed, example=_SELECTOR)
    def post(self, request: Request) -> Response:
        return Response(records.revoke_many(self.caller, self.body))


class Restorations(ApiView):
    @describe("Restore records", body=Selector, reply=Changed, example=_SELECTOR)
    def post(self, request: Request) -> Response:
        return Response(records.restore_many(self.caller, self.body))


class Moves(ApiView):
    @describe(
        "Move records",
        body=Move,
        reply=Changed,
        example={"user_id": "visitor-17", "to_user_id": "ana", "reason": "Signed in"},
    )
    def post(self, request: Request) -> Response:
        """Gives them to another user, or puts them in another scope."""
        return Response(records.move(self.caller, self.body))


urlpatterns = [
    path("records/<str:record_id>/versions", Versions.as_view()),
    path("records/<str:record_id>/rollback", RollBack.as_view()),
    path("records/<str:record_id>/revoke", Revoke.as_view()),
    path("records/<str:record_id>/restore", Restore.as_view()),
    path("records/<str:record_id>/abandon", Abandon.as_view()),
    path("revocations", Revocations.as_view()),
    path("restorations", Restorations.as_view()),
    path("moves", Moves.as_view()),
]
