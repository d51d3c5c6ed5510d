"""Which node has a project's file."""

from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import connection

from accounts import nodes
from accounts.models import Project

from .fence import Elsewhere, NodeDown, NodeFence, inode_of, lock_of


class Owner(NamedTuple):
    id: str
    name: str
    url: str
    is_up: bool


def elsewhere(**which: object) -> Owner | None:
    """The node that has that project, unless it is this one or there is no such project."""
    if not settings.QUOTH_NODE:
        return None
    placed = Project.objects.filter(**which, node__isnull=False).order_by()
    others = placed.exclude(node=settings.QUOTH_NODE_ID).annotate(is_up=nodes.is_up("node__"))
    found = others.values_list("node", "node__name", "node__url", "is_up")[:1]
    return next((Owner(*row) for row in found), None)


def require_here(project: UUID) -> None:
    if owner := elsewhere(id=project):
        raise Elsewhere(owner.name) if owner.is_up else NodeDown(owner.name)


def fence_for(project: UUID, file: Path) -> NodeFence | None:
    node = settings.QUOTH_NODE_ID
    return NodeFence(node, project, file, inode_of(file)) if node else None


def change(project: UUID, node: str) -> None:
    """Call it in a transaction. Until that ends, no node may write to the project."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [lock_of(project)])
    Project.objects.filter(id=project).update(node=node)
