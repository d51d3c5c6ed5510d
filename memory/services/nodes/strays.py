"""Remove this node's copies of the projects that are not its own."""

from contextlib import suppress
from uuid import UUID

from django.conf import settings
from django.db.models import F

from accounts import nodes
from accounts.models import Move, Node
from quoth.types.errors import QuothError

from .. import siblings
from ..projects import deletion, files
from ..replica import litestream
from . import moves, peers, placement, receiving

_close_everywhere = siblings.everywhere("close deleted files", files.OPEN.close_deleted)


def clear() -> None:
    """A retired node keeps all that it has, which may hold the last writes that it took."""
    node = settings.QUOTH_NODE_ID
    if not (nodes.has_its_folder() and Node.objects.filter(id=node, retired_at=None).exists()):
        return
    for project in held() - set(nodes.own_projects().values_list("id", flat=True)):
        if not _is_expected(project) and _is_spare(project):
            with receiving.arrivals_held():
                # In this order: a move stops being expected only as the project becomes ours.
                if not (_is_expected(project) or nodes.own_projects().filter(id=project).exists()):
                    files.remove(project)
            _close_everywhere()
    for move in Move.objects.filter(origin=node, project__node=F("to")):
        file = files.path_of(move.project_id)
        if not (file.exists() or litestream.folder_of(file).exists()):
            Move.objects.filter(id=move.id).delete()


def held() -> set[UUID]:
    """The projects of which this server has any file."""
    return {UUID(path.name[:36]) for path in files.folder().glob(f"{files.ANY_ID}.db*")}


def _is_expected(project: UUID) -> bool:
    return moves.under_way().filter(project=project, to=settings.QUOTH_NODE_ID).exists()


def _is_spare(project: UUID) -> bool:
    """Only on its owner's word, since a control plane that was rolled back can be wrong."""
    if owner := placement.elsewhere(id=project):
        with suppress(QuothError):
            peers.records_in(owner, project)
            return True
        return False
    return project in deletion.gone([project])
