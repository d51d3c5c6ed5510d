"""The recall routes."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import ask, recall
from quoth.types.ask import Answer, AskRequest
from quoth.types.recall import Question, Recall
from quoth.types.runs import Diagnosis, WhyNot

from ..base import ApiView
from ..schema import describe


class Recalls(ApiView):
    @describe(
        "Recall",
        body=Question,
        reply=Recall,
        example={"query": "Where does Ana live?", "user_id": "ana"},
    )
    def post(self, request: Request) -> Response:
        """Dated, cited excerpts that answer the query, and a block of them for a prompt."""
        return Response(recall.recall(self.caller, self.body))


class Asks(ApiView):
    @describe(
        "Ask",
        body=AskRequest,
        reply=Answer,
        example={"query": "Where does Ana live?", "user_id": "ana"},
    )
    def post(self, request: Request) -> Response:
        """The project's model answers from a recall, with checked quotes. Private mode gives 409.

        If the model fails or a cap is reached, the error has the `recall` beside it.
        """
        return Response(ask.ask(self.caller, self.body))


class WhyNotRecalled(ApiView):
    @describe("Explain a missing record", body=WhyNot, reply=Diagnosis)
    def post(self, request: Request) -> Response:
        """Takes a recall and a `record_id`. Gives its rank and score, or what keeps it out."""
        return Response(recall.why_not(self.caller, self.body))


urlpatterns = [
    path("ask", Asks.as_view()),
    path("recall", Recalls.as_view()),
    path("recall/why-not", WhyNotRecalled.as_view()),
]
