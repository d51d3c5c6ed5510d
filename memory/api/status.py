"""The status route."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from ..engine import MemoryStatus
from ..services import status
from .base import ApiView
from .schema import describe


class Status(ApiView):
    @describe("Get the status", reply=MemoryStatus)
    def get(self, request: Request) -> Response:
        """How many records the key can see, and how background work is going."""
        return Response(status.status(self.caller))


urlpatterns = [path("status", Status.as_view())]
