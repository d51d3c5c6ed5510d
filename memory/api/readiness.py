"""`/readyz`: whether this server can do the work of a key's project."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from ..services.projects import doctor
from .base import ApiView
from .schema import describe


class Ready(ApiView):
    @describe("Check readiness", reply=doctor.Readiness, statuses=(200, 503))
    def get(self, request: Request) -> Response:
        """Takes any key. 503 means that a check failed, and that check names its fix."""
        found = doctor.readiness(self.caller)
        return Response(found, 503 if found.status == "unready" else 200)


urlpatterns = [path("readyz", Ready.as_view())]
