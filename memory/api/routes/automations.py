"""Routes for the work that changes memory by itself. Its budgets are settings."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import automations
from quoth.types.automations import (
    Automation,
    Automations,
    FullRunReceipt,
    RunReceiptPage,
    RunReceiptQuery,
    Stopped,
    Stopping,
    Switching,
)

from ..base import ApiView
from ..schema import describe


class AutomationList(ApiView):
    @describe("List automations", reply=Automations)
    def get(self, request: Request) -> Response:
        """Compiling, consolidating, retention and tuning, each with its state and budgets."""
        return Response(automations.listed(self.caller))


class OneAutomation(ApiView):
    @describe("Get an automation", reply=Automation)
    def get(self, request: Request, name: str) -> Response:
        return Response(automations.get(self.caller, name))


class Pauses(ApiView):
    @describe("Pause an automation", body=Switching, reply=Automation)
    def post(self, request: Request, name: str) -> Response:
        """The step in hand is finished and stored. The rest waits."""
        return Response(automations.pause(self.caller, name, self.body))


class Resumptions(ApiView):
    @describe("Resume an automation", body=Switching, reply=Automation)
    def post(self, request: Request, name: str) -> Response:
        return Response(automations.resume(self.caller, name, self.body))


class Stops(ApiView):
    @describe("Stop an automation", body=Stopping, reply=Stopped)
    def post(self, request: Request, name: str) -> Response:
        """The run in hand stores nothing more, and the automation is paused."""
        return Response(automations.stop(self.caller, name, self.body))


class RunReceipts(ApiView):
    @describe("List the receipts of automations' runs", query=RunReceiptQuery, reply=RunReceiptPage)
    def get(self, request: Request) -> Response:
        return Response(automations.receipts(self.caller, self.params))


class OneRunReceipt(ApiView):
    @describe("Get the receipt of an automation's run", reply=FullRunReceipt)
    def get(self, request: Request, receipt_id: int) -> Response:
        """With the records that it read and changed."""
        return Response(automations.receipt(self.caller, receipt_id))


urlpatterns = [
    path("automations", AutomationList.as_view()),
    path("automation-receipts", RunReceipts.as_view()),
    path("automation-receipts/<int:receipt_id>", OneRunReceipt.as_view()),
    path("automations/<str:name>", OneAutomation.as_view()),
    path("automations/<str:name>/pause", Pauses.as_view()),
    path("automations/<str:name>/resume", Resumptions.as_view()),
    path("automations/<str:name>/stop", Stops.as_view()),
]
