"""The two audit trails: a project's memory, and accounts and keys."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from accounts import audit as account_audit
from accounts.access import Caller
from accounts.models import AuditEntry as AccountEntry
from accounts.models import Role
from quoth.engine.served import ServedMemory
from quoth.types.audit import AuditEntry, AuditPage, AuditQuery, ChainCheck
from quoth.types.common.paging import cut

from .projects.files import delegate

of_memory = delegate("admin", ServedMemory.audit)
verify_memory = delegate("admin", ServedMemory.verify_audit)


@dataclass(frozen=True, slots=True)
class Verification:
    memory: ChainCheck
    accounts_intact: bool
    """That trail spans organizations, so only the operator's command says more of it."""


def of_accounts(caller: Caller, params: Mapping[str, Any]) -> AuditPage:
    """The project's entries. An owner also sees the rest of the organization's."""
    caller.require("admin")
    query = AuditQuery.parse(params)
    visible = Q(project_id=caller.project.id)
    if caller.role == Role.OWNER and caller.project.organization_id:
        visible |= Q(organization_id=caller.project.organization_id)
    tests = {
        "action": query.action,
        "actor": query.actor,
        "at__gte": query.since,
        "at__lt": query.until,
        "seq__lt": query.cursor,
    }
    given = {test: value for test, value in tests.items() if value is not None}
    found = list(AccountEntry.objects.filter(visible, **given).order_by("-seq")[: query.limit + 1])
    kept, following = cut(found, query.limit, lambda entry: entry.seq)
    shown = [
        AuditEntry(e.seq, e.at, e.actor, e.action, None, None, e.detail, e.reason or None, e.hash)
        for e in kept
    ]
    return AuditPage(following, shown)


def verify(caller: Caller) -> Verification:
    return Verification(verify_memory(caller), verify_accounts().broken_at is None)


def verify_accounts() -> ChainCheck:
    return ChainCheck(*account_audit.verify())
