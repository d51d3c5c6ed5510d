"""What a restore keeps as it is today: the nodes, and which installation this is.

A restore is all or nothing on one disk, so every project comes to this node, and then moves back.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from uuid import UUID

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections, transaction

from accounts import audit, nodes
from accounts.models import Installation, Move, Node, Project
from memory.services.nodes import placement
from memory.services.nodes.fence import RESTORE_LOCK
from memory.services.nodes.placement import Owner
from memory.services.projects import deletion


@dataclass(frozen=True, slots=True)
class Surroundings:
    installation: UUID | None = None
    """None if it has held no project, as when the folder is new."""
    nodes: list[Node] = field(default_factory=list)
    projects: list[Project] = field(default_factory=list)
    elsewhere: dict[UUID, Owner] = field(default_factory=dict)


@contextmanager
def other_nodes_held() -> Iterator[None]:
    """They write nothing meanwhile, so the restore misses none of their erasures."""
    if not settings.QUOTH_NODE:
        yield
        return
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as own, own.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [RESTORE_LOCK])
        yield


def read() -> Surroundings:
    projects = list(Project.objects.all())
    owners = {project.id: placement.elsewhere(id=project.id) for project in projects}
    return Surroundings(
        Installation.objects.get().id if projects else None,
        list(Node.objects.all()) if settings.QUOTH_NODE else [],
        projects,
        {project: owner for project, owner in owners.items() if owner},
    )


@transaction.atomic
def keep(today: Surroundings) -> None:
    """In the restored control plane. A project goes back to today's node, or else the backup's."""
    if today.installation:
        Installation.objects.update(id=today.installation)
    homes = dict(Project.objects.values_list("id", "node__name"))
    homes |= {project: owner.name for project, owner in today.elsewhere.items()}
    homes |= {
        one.id: settings.QUOTH_NODE for one in today.projects if one.id not in today.elsewhere
    }
    Project.objects.update(node=None)
    Node.objects.all().delete()
    Node.objects.bulk_create(today.nodes)
    restored = set(Project.objects.values_list("id", flat=True))
    for project in today.projects:
        if project.id not in restored:  # So that other nodes and the replica remove it too.
            audit.log("operator", deletion.DROPPED, project, slug=project.slug)
    if not (here := settings.QUOTH_NODE_ID):
        return
    own = {"name": settings.QUOTH_NODE, "url": settings.QUOTH_NODE_URL}
    for earlier in Node.objects.filter(name=settings.QUOTH_NODE, retired_at=None).exclude(id=here):
        nodes.retire(earlier)
    Node.objects.update_or_create(id=here, defaults=own | {"retired_at": None})
    Project.objects.update(node=here)
    others = {node.name: node for node in Node.objects.filter(retired_at=None).exclude(id=here)}
    for project_id in restored:
        if home := others.get(homes[project_id] or ""):
            Move.objects.create(project_id=project_id, origin_id=here, to=home)
