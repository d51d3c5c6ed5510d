"""The route that agents' hooks write through. The project's policy decides what is kept."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services.capture import Captured, NewCapture, capture

from ..base import ApiView
from ..schema import describe


class Capture(ApiView):
    @describe(
        "Capture turns",
        body=NewCapture,
        reply=Captured,
        example={"records": [{"text": "I prefer tabs.", "session_id": "s1", "external_id": "1"}]},
    )
    def post(self, request: Request) -> Response:
        """Stores what the `capture` setting allows: every record, stated preferences, or none.

        A record with no `workspace` goes to `~`. For every workspace, name `global`.
        """
        return Response(capture(self.caller, self.body))


urlpatterns = [path("capture", Capture.as_view())]
