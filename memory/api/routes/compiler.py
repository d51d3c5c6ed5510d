"""Routes for Intelligence mode. The mode itself is a setting."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import compiler
from quoth.types.compiler import (
    Backfill,
    CompilerStatus,
    Ledger,
    LedgerQuery,
    Queued,
    Trial,
    TrialRequest,
)
from quoth.types.erasure import Erasure
from quoth.types.selections import Justified

from ..base import ApiView
from ..schema import describe
from .erasure import receipt


class Compilers(ApiView):
    @describe("List compilers", reply=compiler.Offers)
    def get(self, request: Request) -> Response:
        """Those that the operator has defined. Their addresses and keys are never given."""
        return Response(compiler.offers(self.caller))


class Status(ApiView):
    @describe("Get the compiler's status", reply=CompilerStatus)
    def get(self, request: Request) -> Response:
        return Response(compiler.status(self.caller))


class Trials(ApiView):
    @describe("Test a compiler", body=TrialRequest, reply=Trial)
    def post(self, request: Request) -> Response:
        """It is sent one invented sentence, and none of the project's memory."""
        return Response(compiler.try_out(self.caller, self.body))


class Backfills(ApiView):
    @describe("Compile earlier records", body=Backfill, reply=Queued, example={"dry_run": True})
    def post(self, request: Request) -> Response:
        return Response(compiler.backfill(self.caller, self.body))


class Consolidations(ApiView):
    @describe("Consolidate facts now", reply=Queued)
    def post(self, request: Request) -> Response:
        """Queues what the night's run would."""
        return Response(compiler.consolidate(self.caller))


class Purges(ApiView):
    @describe("Purge what compilers made", body=Justified, reply=Erasure, statuses=(200, 202))
    def post(self, request: Request) -> Response:
        """In Private mode. Raw records, and facts that callers wrote, stay."""
        return receipt(compiler.purge(self.caller, self.body))


class Costs(ApiView):
    @describe("Get model tokens and cost", query=LedgerQuery, reply=Ledger)
    def get(self, request: Request) -> Response:
        return Response(compiler.ledger(self.caller, self.params))


urlpatterns = [
    path("compilers", Compilers.as_view()),
    path("compiler", Status.as_view()),
    path("compiler/test", Trials.as_view()),
    path("compiler/backfill", Backfills.as_view()),
    path("compiler/consolidate", Consolidations.as_view()),
    path("compiler/purge", Purges.as_view()),
    path("compiler/ledger", Costs.as_view()),
]
