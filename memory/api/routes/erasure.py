"""Routes that erase records, on request and by age."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import erasure
from quoth.types.erasure import Due, Erasure, RetentionPlan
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


class RetentionPreview(ApiView):
    @describe(
        "Preview retention",
        body=RetentionPlan,
        reply=Due,
        example={"retention": [{"archive_after_days": 90, "erase_after_days": 365}]},
    )
    def post(self, request: Request) -> Response:
        """Counts what the rules would revoke and erase now. Settings turn them on."""
        return Response(erasure.preview_retention(self.caller, self.body))


class RetentionRun(ApiView):
    @describe("Apply retention now", reply=Due)
    def post(self, request: Request) -> Response:
        """The server also does this every hour."""
        return Response(erasure.apply_retention(self.caller))


urlpatterns = [
    path("erasures", Erasures.as_view()),
    path("erasures/<str:erasure_id>", OneErasure.as_view()),
    path("retention/preview", RetentionPreview.as_view()),
    path("retention/apply", RetentionRun.as_view()),
]
