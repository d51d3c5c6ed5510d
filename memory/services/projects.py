"""What is done to a project as a whole, in both the control plane and its file."""

from accounts.access import Caller
from accounts.models import Project

from . import files


def delete(caller: Caller) -> None:
    """The row goes first, so that no request can open the file again."""
    caller.require("admin")
    project = caller.project.id
    Project.objects.filter(id=project).delete()
    files.OPEN.close_idle(only=project)
    for path in files.parts_of(project):
        path.unlink(missing_ok=True)
