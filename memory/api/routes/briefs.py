"""Routes for the brief that starts a session, and for work that is handed over in it."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import briefs
from quoth.types.handovers import Handover
from quoth.types.recall import Brief, BriefQuery
from quoth.types.records import Stored

from ..base import ApiView
from ..schema import describe


class Resume(ApiView):
    @describe(
        "Resume work",
        body=BriefQuery,
        reply=Brief,
        example={"user_id": "ana", "workspace": "example.com/acme/shop"},
    )
    def post(self, request: Request) -> Response:
        """Open to-dos, lessons, decisions, facts and recent work, in a block for a prompt."""
        return Response(briefs.resume(self.caller, self.body))


class HandOver(ApiView):
    @describe(
        "Hand work to another agent",
        body=Handover,
        reply=Stored,
        example={"text": "Add the missing index.", "to": "codex", "name": "claude-code"},
    )
    def post(self, request: Request) -> Response:
        """A to-do that leads that agent's brief, with its evidence, until it is tagged `done`."""
        return Response(briefs.hand_over(self.caller, self.body)[0])


urlpatterns = [path("resume", Resume.as_view()), path("handovers", HandOver.as_view())]
