"""What is done to a project as a whole, in both the control plane and its file."""

from django.db import transaction

from accounts import audit
from accounts.access import Caller
from accounts.models import Project

from . import files


def delete(caller: Caller, reason: str = "") -> None:
    """The row goes first, so that no request can open the file again."""
    caller.require("admin")
    project = caller.project.id
    with transaction.atomic():
        what = {"slug": caller.project.slug, "reason": reason}
        audit.log(caller.name, "project.deleted", caller.project, **what)
        Project.objects.filter(id=project).delete()
    files.OPEN.close_idle(only=project)
    for path in files.parts_of(project):
        path.unlink(missing_ok=True)
