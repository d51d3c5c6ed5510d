"""Move a project to another node, and wait until it is there.

A move is a row, which the project's node acts on. The owner changes in one transaction, so a kill
at any step leaves exactly one. Whichever node is not the owner then removes its copy.
"""

import time
from typing import Literal

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet

from accounts import nodes
from accounts.access import Caller
from accounts.models import Move, Project
from quoth.types.errors import Conflict, StorageError

POLL_SECONDS = 0.1
CLEARING_SECONDS = 60

Outcome = Literal["moved", "already_there", "copy_left"]


def under_way() -> QuerySet[Move]:
    """Those that may yet change a project's owner."""
    return Move.objects.filter(error="", project__node=F("origin"))


def move(caller: Caller, name: str) -> Outcome:
    """For the operator. `copy_left` means that the old node is yet to remove its files."""
    if not settings.QUOTH_NODE:
        raise Conflict("This server stands alone. Set QUOTH_NODE to make it one of several.")
    if (begun := _begin(caller.project, name)) is None:
        return "already_there"
    try:
        while under_way().filter(id=begun.id).exists() and not _down(begun):
            time.sleep(POLL_SECONDS)
    finally:
        failure = _end_unless_arrived(begun)
    if failure:
        raise StorageError(f"The project stays on {begun.origin}. {failure}")
    deadline = time.monotonic() + CLEARING_SECONDS
    while Move.objects.filter(id=begun.id).exists():
        if _down(begun) or time.monotonic() > deadline:
            return "copy_left"
        time.sleep(POLL_SECONDS)
    return "moved"


@transaction.atomic
def _begin(project: Project, name: str) -> Move | None:
    to, origin = nodes.named(name), Project.objects.get(id=project.id).node
    if origin is None or origin == to:
        return None
    if going := under_way().filter(project=project).first():
        if going.to != to:
            raise Conflict(f"The project is moving to {going.to}. Let that finish first.")
        return going
    Move.objects.filter(project=project).delete()
    return Move.objects.create(project=project, origin=origin, to=to)


def _down(move: Move) -> str | None:
    answering = set(nodes.up().values_list("id", flat=True))
    return next((node.name for node in (move.origin, move.to) if node.id not in answering), None)


@transaction.atomic
def _end_unless_arrived(move: Move) -> str | None:
    """Why it failed, if it did. Once this has committed, the owner cannot change."""
    if Project.objects.filter(id=move.project_id, node=move.to).exists():
        return None
    error = Move.objects.filter(id=move.id).values_list("error", flat=True).first()
    Move.objects.filter(id=move.id).delete()
    return error or (f"The node {name} is down." if (name := _down(move)) else "It was called off.")
