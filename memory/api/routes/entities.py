"""Routes that list who a project remembers, and what surrounds a record."""

from dataclasses import dataclass

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import records
from quoth.types.records import EntityPage, EntityQuery, Record

from ..base import ApiView
from ..schema import describe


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
    path("entities", Entities.as_view()),
    path("records/<str:record_id>/related", RelatedRecords.as_view()),
]
