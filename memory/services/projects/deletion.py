"""What is done to a project as a whole, in both the control plane and its file."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from accounts import audit, keys, organizations
from accounts.access import Caller, Manager
from accounts.models import AuditEntry, Project
from quoth.types.errors import ServerError

from ..nodes import peers, placement
from . import files

DROPPED = "project.dropped"


@dataclass(frozen=True, slots=True)
class Contents:
    records: int | None
    """Revoked and other hidden ones too. Null if the project's file cannot be read."""
    keys: int


def contents(caller: Caller) -> Contents:
    """What deleting the project would take with it."""
    working = keys.listed(caller, working=True).count()
    try:
        if owner := placement.elsewhere(id=caller.project.id):
            return Contents(peers.records_in(owner, caller.project.id), working)
        with files.memory_for(caller, "admin") as memory:
            return Contents(memory.records(status="all", limit=1).count, working)
    except ServerError:
        return Contents(None, working)


def gone(among: Collection[UUID]) -> set[UUID]:
    """Those that the trail says were deleted, or dropped by a restore. No row is no proof."""
    ended = AuditEntry.objects.filter(action__in=("project.deleted", DROPPED), project_id__in=among)
    ended = ended.exclude(project_id__in=Project.objects.values("id"))
    return {project for project in ended.values_list("project_id", flat=True) if project}


def delete(caller: Caller, reason: str = "") -> None:
    """The row goes first, so that no request can open the file again.

    If the file is on another node, that one removes it.
    """
    caller.require("admin")
    project = caller.project.id
    with transaction.atomic():
        what = {"slug": caller.project.slug, "reason": reason}
        audit.log(caller.name, "project.deleted", caller.project, **what)
        Project.objects.filter(id=project).delete()
    files.OPEN.close_idle(only=project)
    files.remove(project)


def contents_of_organization(manager: Manager) -> dict[Project, Contents]:
    return {one: contents(manager.inside(one.slug)) for one in manager.organization.projects.all()}


def delete_organization(manager: Manager, reason: str = "") -> None:
    """With its projects, members and keys. People keep their accounts."""
    organizations.require_another(manager.organization)
    for project in manager.organization.projects.all():
        delete(manager.inside(project.slug), reason)
    organizations.delete(manager, reason)
