"""Routes that erase records."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import erasure
from quoth.types.erasure import Erasure
from quoth.types.selections import Selector

from ..base import ApiView
from ..schema import describe


def receipt(erased: Erasure) -> Response:
    if erased.status == "scrubbing":
        return Response(erased, 202, headers={"Location": f"/api/v1/erasures/{erased.id}"})
    return Response(erased)


class Erasures(ApiView):
    @describe(
        "Erase records",
        body=Selector,
        reply=Erasure,
        statuses=(200, 202),
        example={"user_id": "ana", "reason": "Ana asked", "dry_run": True},
    )
    def post(self, request: Request) -> Response:
        """200 once the bytes are gone. 202 if that takes longer: they are hidden already."""
        return receipt(erasure.erase(self.caller, self.body))


class OneErasure(ApiView):
    @describe("Get an erasure's receipt", reply=Erasure)
    def get(self, request: Request, erasure_id: str) -> Response:
        return Response(erasure.receipt(self.caller, erasure_id))


urlpatterns = [
    path("erasures", Erasures.as_view()),
    path("erasures/<str:erasure_id>", OneErasure.as_view()),
]
