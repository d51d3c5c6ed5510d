"""The route for the brief that starts a session."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import briefs
from quoth.types.recall import Brief, BriefQuery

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


urlpatterns = [path("resume", Resume.as_view())]
