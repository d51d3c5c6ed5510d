"""What each node says of itself, for the Nodes page and `quoth doctor`."""

import shutil
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal

from django.conf import settings
from django.db.models import QuerySet

from accounts import nodes
from accounts.access import Caller, manager_of
from accounts.models import Node, Project

from ..projects import files
from ..replica import status as replica
from ..replica.status import ReplicaStatus
from . import moves, reach


@dataclass(frozen=True, slots=True)
class Placed:
    project: Project
    moving_to: str | None


@dataclass(frozen=True, slots=True)
class NodeState:
    name: str
    """Empty for a server that stands alone."""
    state: Literal["up", "down", "replaced"]
    seen_at: datetime | None
    projects: list[Placed]
    free_bytes: int | None = None
    stored_bytes: int | None = None
    replica: ReplicaStatus | None = None
    url: str = ""
    unreached_by: tuple[str, ...] = ()
    """The nodes to which it does not answer at that address, although it is up."""


def beat() -> None:
    with suppress(FileNotFoundError):  # With its folder gone, it is to be found down.
        nodes.beat(_own() | {"silent": reach.silent_addresses()})


def for_owner(caller: Caller) -> list[NodeState]:
    """Only the projects of their own organization are named."""
    return states(manager_of(caller).organization.projects.all())


def states(projects: QuerySet[Project]) -> list[NodeState]:
    """A node that was replaced is listed until it has none of those projects left."""
    going = dict(moves.under_way().values_list("project", "to__name"))
    placed: dict[str | None, list[Placed]] = defaultdict(list)
    for project in projects:
        placed[project.node_id].append(Placed(project, going.get(project.id)))
    if not settings.QUOTH_NODE:
        return [NodeState("", "up", None, placed[None], **_read(_own()))]
    known = list(Node.objects.annotate(is_up=nodes.is_up()))
    silent = {node.name: node.report.get("silent", ()) for node in known if node.is_up}
    return [
        NodeState(
            node.name,
            "replaced" if node.retired_at else "up" if node.is_up else "down",
            node.seen_at,
            placed[node.id],
            **_read(node.report),
            url=node.url,
            unreached_by=tuple(name for name in silent if node.is_up and node.url in silent[name]),
        )
        for node in known
        if not node.retired_at or placed[node.id]
    ]


def _own() -> dict[str, Any]:
    stored = 0
    for path in files.folder().glob("*.db*"):
        with suppress(FileNotFoundError):
            stored += path.stat().st_size if path.is_file() else 0
    return {
        "free_bytes": shutil.disk_usage(settings.QUOTH_DATA_DIR).free,
        "stored_bytes": stored,
        "replica": (found := replica.status()) and asdict(found),
    }


def _read(report: dict[str, Any]) -> dict[str, Any]:
    sizes = {name: report.get(name) for name in ("free_bytes", "stored_bytes")}
    return sizes | {"replica": (given := report.get("replica")) and ReplicaStatus(**given)}
