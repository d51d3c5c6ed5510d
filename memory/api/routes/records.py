"""Routes that store, read, edit, revoke and move records, and list whom they belong to."""

from dataclasses import dataclass

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import erasure, records
from quoth.types.erasure import Erasure, Forgetting
from quoth.types.messages import SessionWindow
from quoth.types.records import (
    Edit,
    EntityPage,
    EntityQuery,
    History,
    HistoryQuery,
    Listing,
    Receipt,
    Record,
    RecordPage,
    Write,
)
from quoth.types.selections import Changed, Justified, Move, Rehearsable, Rollback, Selector

from ..base import ApiView
from ..schema import describe
from .erasure import receipt


class Records(ApiView):
    @describe(
        "Add records",
        body=Write,
        reply=Receipt,
        statuses=(201,),
        example={"records": [{"text": "I moved to Porto last week.", "user_id": "ana"}]},
    )
    def post(self, request: Request) -> Response:
        """Stores all of them or none. The reply comes after they are on disk."""
        return Response(records.add(self.caller, self.body), 201)

    @describe("List records", query=Listing, reply=RecordPage)
    def get(self, request: Request) -> Response:
        """With no `user_id`, covers every user."""
        return Response(records.search(self.caller, self.params))


class OneRecord(ApiView):
    @describe("Get a record", reply=Record)
    def get(self, request: Request, record_id: str) -> Response:
        return Response(records.get(self.caller, record_id))

    @describe("Edit a record", body=Edit, reply=Record, example={"text": "I moved to Braga."})
    def patch(self, request: Request, record_id: str) -> Response:
        """Adds a version. Only the latest is recalled."""
        return Response(records.edit(self.caller, record_id, self.body))

    @describe("Erase a record", body=Forgetting, reply=Erasure, statuses=(200, 202))
    def delete(self, request: Request, record_id: str) -> Response:
        """Erases every version of it, and all that was derived from it. The body is optional."""
        return receipt(erasure.forget(self.caller, record_id, self.body))


class Session(ApiView):
    @describe(
        "Sync a session",
        body=SessionWindow,
        reply=Receipt,
        example={
            "user_id": "ana",
            "messages": [{"text": "Any pets?", "role": "assistant"}, {"text": "A cat, Miso."}],
        },
    )
    def put(self, request: Request, session_id: str) -> Response:
        """Takes a whole conversation or any window of it, and stores only the new turns."""
        return Response(records.sync_session(self.caller, session_id, self.body))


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


@dataclass(frozen=True, slots=True)
class Related:
    conversation: list[Record]
    """The record among the turns before and after it."""
    derived: list[Record]


class Entities(ApiView):
    @describe(
        "List users, sessions, agents, workspaces or scopes", query=EntityQuery, reply=EntityPage
    )
    def get(self, request: Request) -> Response:
        return Response(records.entities(self.caller, self.params))


class RelatedRecords(ApiView):
    @describe("List a record's neighbours and derived records", reply=Related)
    def get(self, request: Request, record_id: str) -> Response:
        turns = records.conversation(self.caller, record_id)
        return Response(Related(turns, records.derived(self.caller, record_id)))


urlpatterns = [
    path("records", Records.as_view()),
    path("records/<str:record_id>", OneRecord.as_view()),
    path("sessions/<path:session_id>", Session.as_view()),
    path("records/<str:record_id>/versions", Versions.as_view()),
    path("records/<str:record_id>/rollback", RollBack.as_view()),
    path("records/<str:record_id>/revoke", Revoke.as_view()),
    path("records/<str:record_id>/restore", Restore.as_view()),
    path("records/<str:record_id>/abandon", Abandon.as_view()),
    path("revocations", Revocations.as_view()),
    path("restorations", Restorations.as_view()),
    path("moves", Moves.as_view()),
    path("entities", Entities.as_view()),
    path("records/<str:record_id>/related", RelatedRecords.as_view()),
]
