"""Rebuild a lost server from the replica, or give a lost node's projects to this one.

Each file is whole and checked before it is put in place, so a run that is killed can be repeated.
"""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Q
from django.http import Http404
from filelock import FileLock

from accounts import audit, nodes
from accounts.models import Installation, Node, Project, User
from memory.services.nodes import placement, receiving
from memory.services.projects import backups, doctor, files
from memory.services.replica import litestream, replicator, store
from memory.services.replica.store import Label, Store
from quoth.engine import waits
from quoth.engine.db.flush import flush
from quoth.environment import BadSetting
from quoth.types.errors import Busy, Conflict, StorageError

from . import database, startup
from .backups import control_plane, save, swap

DRAFTS = "recovering"
NO_REPLICA = "The replica has no copy of it. Restore a backup, or use --skip-missing."


@dataclass(slots=True)
class Recovered:
    control_plane: bool = False
    replaced: str | None = None
    """The node that was retired."""
    projects: dict[str, int] = field(default_factory=dict)
    """How many records each has."""
    failed: dict[str, str] = field(default_factory=dict)


def recover(node: str | None, *, slugs: Collection[str], skip_missing: bool) -> Recovered:
    if node and not settings.QUOTH_NODE:
        raise BadSetting("Only a node can take over another's projects. Set QUOTH_NODE.")
    result = Recovered()
    replica = Store() if settings.QUOTH_REPLICA_URL else None
    label = replica and replica.label()
    with save.alone(), _drafts() as drafts:
        with FileLock(settings.QUOTH_DATA_DIR / "migrate.lock"):
            startup.finish_restore()
            if replica and label:
                result.control_plane = _ready_control_plane(replica, label, drafts)
            elif not control_plane.exists():
                raise _no_replica()
            control_plane.require()
            startup.migrate()
            if label and label.installation != str(Installation.objects.get().id):
                raise Conflict("The replica is another installation's. Use an empty data folder.")
            _require_projects(node, slugs)
            result.replaced = _take_place(node, is_safe=bool(label) or skip_missing)
        if not (label or skip_missing or result.replaced):
            raise _no_replica()
        if replica:
            replicator.mark_folder()
        for project in _lacking(node, slugs):
            try:
                if (records := _fetch(replica, project, drafts, skip_missing)) is not None:
                    result.projects[project.slug] = records
            except StorageError as error:
                result.failed[project.slug] = str(error)
    return result


def _ready_control_plane(replica: Store, label: Label, drafts: Path) -> bool:
    """Whether it was fetched. One that a server made on the empty folder holds nothing."""
    folder: Path = settings.QUOTH_DATA_DIR
    if connection.vendor == "postgresql":
        if not (folder / database.MARK).exists():
            _put_secret(label, drafts)
        return False
    if control_plane.exists():
        startup.migrate()
        if Project.objects.exists() or User.objects.exists():
            return False
    if doctor.server_is_running():
        raise Busy(f"A server is running on {folder}. Stop it, then recover.")
    if (generation := replica.latest(store.CONTROL)) is None:
        raise StorageError(
            "The replica has no control plane. Set QUOTH_DATABASE_URL if it had one."
        )
    litestream.restore(replica.url_of(store.CONTROL, generation), draft := drafts / database.FILE)
    connection.close()
    _put_secret(label, drafts)
    for old in sorted(folder.glob(f"{database.FILE}*")):
        old.unlink()
    _put(draft, folder / database.FILE)
    return True


def _put_secret(label: Label, drafts: Path) -> None:
    if label.secret_key:
        (drafts / swap.SECRET).write_text(label.secret_key)
        _put(drafts / swap.SECRET, settings.QUOTH_DATA_DIR / swap.SECRET)


def _require_projects(other: str | None, slugs: Collection[str]) -> None:
    """Before a node is retired, as the operator may have named the wrong one."""
    holders = Q(node__name=other or settings.QUOTH_NODE) | Q(node=settings.QUOTH_NODE_ID)
    theirs = Project.objects.filter(holders).values_list("slug", flat=True)
    if unknown := set(slugs) - set(theirs):
        raise Http404(f"There is no project {min(unknown)} on that node. Nothing was done.")


def _take_place(other: str | None, *, is_safe: bool) -> str | None:
    """Retire the lost node, which is this one's earlier self unless another is named."""
    if not settings.QUOTH_NODE:
        if connection.vendor == "postgresql":
            startup.require_no_nodes()
            if is_safe:
                startup.mark_as_on_postgres()
        return None
    namesakes = Node.objects.filter(name=other or settings.QUOTH_NODE)
    if other and not namesakes.exists():
        nodes.named(other)
    if other:
        startup.join()  # Before anything is done that cannot be undone.
    lost = namesakes.filter(retired_at=None).exclude(id=settings.QUOTH_NODE_ID).first()
    if lost:
        if not is_safe and lost.projects.exists():
            raise _no_replica()
        waits.until(lambda: not nodes.up().filter(id=lost.id).exists(), nodes.DOWN_SECONDS + 2)
        nodes.retire(lost)
    startup.join()
    return lost.name if lost else None


def _lacking(other: str | None, slugs: Collection[str]) -> list[Project]:
    theirs = Q(node__name=other or settings.QUOTH_NODE, node__retired_at__isnull=False)
    found = Project.objects.filter(theirs | Q(node=settings.QUOTH_NODE_ID)).select_related("node")
    return [
        project
        for project in found
        if (not slugs or project.slug in slugs) and not _is_here(project)
    ]


def _is_here(project: Project) -> bool:
    return project.node_id == settings.QUOTH_NODE_ID and files.path_of(project.id).exists()


def _fetch(replica: Store | None, project: Project, drafts: Path, skip_missing: bool) -> int | None:
    """How many records it has. None if someone else has seen to it."""
    name, draft = store.name_of(project.id), drafts / f"{project.id}.db"
    if replica and (generation := replica.latest(name)):
        litestream.restore(replica.url_of(name, generation), draft)
    elif files.was_written_to(project.id) and not skip_missing:
        raise StorageError(NO_REPLICA)
    with backups.opened(draft, create=True) as memory:
        records = memory.records(status="all", limit=1).count
    with receiving.arrivals_held():
        unchanged = Project.objects.filter(id=project.id, node=project.node)
        if not unchanged.exists() or _is_here(project):
            return None
        files.remove(project.id)
        files.folder().mkdir(exist_ok=True)
        _put(draft, files.path_of(project.id))
        with transaction.atomic():
            if not unchanged.exists():  # Another node took it meanwhile.
                return None
            nodes.require_in_service()
            if settings.QUOTH_NODE_ID:
                placement.change(project.id, settings.QUOTH_NODE_ID)
            audit.log("operator", "project.recovered", project, records=records)
    return records


def _put(draft: Path, path: Path) -> None:
    flush(draft)
    flush(draft.replace(path).parent)


def _no_replica() -> BadSetting:
    cause = "has no replica at it" if settings.QUOTH_REPLICA_URL else "is not set"
    return BadSetting(f"QUOTH_REPLICA_URL {cause}. Set it as the lost server had it.")


@contextmanager
def _drafts() -> Iterator[Path]:
    shutil.rmtree(folder := settings.QUOTH_DATA_DIR / DRAFTS, ignore_errors=True)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder)
