"""What `quoth doctor` says of each node, and of the replica."""

from collections.abc import Iterator

from django.conf import settings
from django.template.defaultfilters import filesizeformat

from accounts.models import Project
from memory.services.nodes import reports, strays
from memory.services.nodes.reports import NodeState
from memory.services.projects import doctor
from memory.services.replica.status import ReplicaStatus
from quoth.types.common.plurals import counted
from quoth.types.jobs import Finding

NAMED = 20


def run() -> Iterator[Finding]:
    for node in reports.states(Project.objects.all()):
        if node.name:
            yield _node(node)
        if node.replica and node.state == "up":
            yield _replica(f"replica of {node.name}" if node.name else "replica", node.replica)
    others = Project.objects.exclude(node=settings.QUOTH_NODE_ID).filter(id__in=strays.held())
    if slugs := ", ".join(others.values_list("slug", flat=True)):
        fix = "They go once the move has ended, and this node and their owner are both up."
        yield Finding("node copies", "warning", f"Files of other nodes' projects: {slugs}.", fix)


def _node(node: NodeState) -> Finding:
    check = f"node {node.name}"
    slugs = [
        one.project.slug + (f" (moving to {one.moving_to})" if one.moving_to else "")
        for one in node.projects
    ]
    names = ", ".join(slugs[:NAMED]) + " and more" * (len(slugs) > NAMED)
    placed = f"{counted(len(slugs), 'project')}{f': {names}' if slugs else ''}."
    if node.state == "replaced":
        return Finding(
            check, "failed", f"Replaced, with {placed}", f"Run `quoth recover {node.name}`."
        )
    if node.state == "down":
        since = f" since {node.seen_at:%Y-%m-%d %H:%M:%S} UTC" if node.seen_at else ""
        fix = f"Start it. If it is gone for good, run `quoth recover {node.name}`."
        return Finding(check, "failed" if slugs else "warning", f"Down{since}, with {placed}", fix)
    if others := ", ".join(node.unreached_by):
        detail = f"Up, but {node.url} cannot be reached from {others}. It has {placed}"
        return Finding(check, "failed", detail, "Check its QUOTH_NODE_URL, --host and firewall.")
    if node.free_bytes is None:
        return Finding(check, detail=f"Starting, with {placed}")
    room = doctor.disk(node.free_bytes)
    sizes = (
        filesizeformat(size or 0).replace("\xa0", " ")
        for size in (node.stored_bytes, node.free_bytes)
    )
    return Finding(check, room.status, "Up, {} stored, {} free, ".format(*sizes) + placed, room.fix)


def _replica(check: str, found: ReplicaStatus) -> Finding:
    said = [] if found.lag_seconds is None else [f"{found.lag_seconds:g} s behind."]
    said += [f"Erasures waiting: {found.erasures_waiting:,}."] if found.erasures_waiting else []
    detail = " ".join([*said, found.fault or ""]).strip() or "Starting."
    if not found.is_late:
        return Finding(check, detail=detail)
    fix = "See that the server is running, and can write to QUOTH_REPLICA_URL."
    return Finding(check, "warning", detail, fix)
