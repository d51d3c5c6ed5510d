"""Routes that refit the ranker's weights, and apply or undo the result."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import tuning
from quoth.types.common.paging import Paging
from quoth.types.tuning import NewTuning, Tuning, TuningPage

from ..base import ApiView
from ..schema import describe


class Tunings(ApiView):
    @describe(
        "Start a tuning", body=NewTuning, reply=Tuning, statuses=(202,), example={"limit": 10}
    )
    def post(self, request: Request) -> Response:
        """Fits new weights to the cases and rated runs, in the background, and changes no recall.
        Poll it until it has a `finished_at`."""
        return Response(tuning.start(self.caller, self.body), 202)

    @describe("List tunings", query=Paging, reply=TuningPage)
    def get(self, request: Request) -> Response:
        return Response(tuning.search(self.caller, self.params))


class OneTuning(ApiView):
    @describe("Get a tuning", reply=Tuning)
    def get(self, request: Request, version: str) -> Response:
        return Response(tuning.get(self.caller, version))


class ApplyTuning(ApiView):
    @describe("Apply a tuning", reply=Tuning)
    def post(self, request: Request, version: str) -> Response:
        """Only one whose gain was real, over the weights that are in use, can be applied."""
        return Response(tuning.apply(self.caller, version))


class UndoTuning(ApiView):
    @describe("Undo a tuning", reply=Tuning)
    def post(self, request: Request, version: str) -> Response:
        """Goes back to the weights that were in use before it."""
        return Response(tuning.undo(self.caller, version))


urlpatterns = [
    path("tunings", Tunings.as_view()),
    path("tunings/<str:version>", OneTuning.as_view()),
    path("tunings/<str:version>/apply", ApplyTuning.as_view()),
    path("tunings/<str:version>/undo", UndoTuning.as_view()),
]
