"""What is done to a project as a whole, in both the control plane and its file."""

from dataclasses import dataclass

from django.db import transaction

from accounts import audit, keys, organizations
from accounts.access import Caller, Manager
from accounts.models import Project
from quoth.types.errors import StorageError

from . import files


@dataclass(frozen=True, slots=True)
class Contents:
    records: int | None
    """Revoked and other hidden ones too. Null if the project's file cannot be read."""
    keys: int


def contents(caller: Caller) -> Contents:
    """What deleting the project would take with it."""
    working = keys.listed(caller, working=True).count()
    try:
        with files.memory_for(caller, "admin") as memory:
            return Contents(memory.records(status="all", limit=1).count, working)
    except StorageError:
        return Contents(None, working)


def delete(caller: Caller, reason: str = "") -> None:
    """The row goes first, so that no request can open the file again."""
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
