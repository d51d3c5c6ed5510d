"""What is done to a project as a whole, in both the control plane and its file."""

from dataclasses import dataclass

from django.db import transaction

from accounts import audit, keys
from accounts.access import Caller
from accounts.models import Project
from quoth.types.errors import StorageError

from . import files


@dataclass(frozen=True, slots=True)
class Contents:
    records: int | None
    """Null if the project's file cannot be read. It can still be deleted."""
    keys: int


def contents(caller: Caller) -> Contents:
    """What deleting the project would take with it."""
    working = keys.listed(caller, working=True).count()
    try:
        with files.memory_for(caller, "admin") as memory:
            return Contents(memory.status().records, working)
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
