"""Routes that store and read records."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import erasure, records
from quoth.types.erasure import Erasure, Forgetting
from quoth.types.records import Edit, Listing, Receipt, Record, RecordPage, SessionWindow, Write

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


urlpatterns = [
    path("records", Records.as_view()),
    path("records/<str:record_id>", OneRecord.as_view()),
    path("sessions/<path:session_id>", Session.as_view()),
]
