"""Routes that read the audit trails."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import audit
from quoth.types.audit import AuditPage, AuditQuery, MemoryAuditQuery

from ..base import ApiView
from ..schema import describe


class MemoryAudit(ApiView):
    @describe("List changes to memory", query=MemoryAuditQuery, reply=AuditPage)
    def get(self, request: Request) -> Response:
        return Response(audit.of_memory(self.caller, self.params))


class AccountAudit(ApiView):
    @describe("List changes to keys and members", query=AuditQuery, reply=audit.AccountAuditPage)
    def get(self, request: Request) -> Response:
        return Response(audit.of_accounts(self.caller, self.params))


class AuditCheck(ApiView):
    @describe("Verify the audit trails", reply=audit.Verification)
    def get(self, request: Request) -> Response:
        return Response(audit.verify(self.caller))


urlpatterns = [
    path("audit", MemoryAudit.as_view()),
    path("audit/accounts", AccountAudit.as_view()),
    path("audit/verify", AuditCheck.as_view()),
]
