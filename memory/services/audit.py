"""The two audit trails: a project's memory, and accounts and keys."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q

from accounts import audit as account_audit
from accounts.access import Caller
from accounts.models import ApiKey, OrganizationKey, Project, Role
from accounts.models import AuditEntry as AccountEntry
from quoth.engine.served import ServedMemory
from quoth.types.audit import AuditEntry, AuditQuery, ChainCheck
from quoth.types.common.paging import cut

from .projects.files import delegate

of_memory = delegate("admin", ServedMemory.audit)
verify_memory = delegate("admin", ServedMemory.verify_audit)


@dataclass(frozen=True, slots=True)
class Verification:
    memory: ChainCheck
    accounts_intact: bool
    """That trail spans organizations, so only the operator's command says more of it."""


@dataclass(frozen=True, slots=True)
class AccountAuditEntry(AuditEntry):
    project: str | None
    """Its name, or its slug once it is deleted. Null for a change to the organization."""


@dataclass(frozen=True, slots=True)
class AccountAuditPage:
    next: str | None
    results: list[AccountAuditEntry]


def of_accounts(caller: Caller, params: Mapping[str, Any]) -> AccountAuditPage:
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
    projects = _project_names({entry.project_id for entry in kept if entry.project_id})
    return AccountAuditPage(following, [_shown(e, projects.get(e.project_id)) for e in kept])


def key_names(caller: Caller, prefixes: Collection[str]) -> dict[str, str]:
    """The trails know a key by its prefix. These are the names of those that entries can hold."""
    caller.require("admin")
    ours, organization = Q(project=caller.project), caller.project.organization_id
    if organization and caller.role == Role.OWNER:
        ours |= Q(project__organization=organization)
    keys = ApiKey.objects.filter(ours), OrganizationKey.objects.filter(organization=organization)
    return {key.prefix: str(key) for kind in keys for key in kind.filter(prefix__in=prefixes)}


def verify(caller: Caller) -> Verification:
    return Verification(verify_memory(caller), verify_accounts().broken_at is None)


def verify_accounts() -> ChainCheck:
    return ChainCheck(*account_audit.verify())


def _shown(e: AccountEntry, project: str | None) -> AccountAuditEntry:
    what = (e.seq, e.at, e.actor, e.action, None, None, e.detail, e.reason or None, e.hash)
    return AccountAuditEntry(*what, project)


def _project_names(ids: set[UUID]) -> dict[UUID | None, str]:
    deleted = AccountEntry.objects.filter(project_id__in=ids, action="project.deleted")
    names = {entry.project_id: entry.detail["slug"] for entry in deleted}
    return names | dict(Project.objects.filter(id__in=ids).values_list("id", "name"))
