"""What a project may know of backups. Making and restoring them is for the server's operator."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from uuid import UUID

from accounts.access import Caller
from accounts.models import AuditEntry
from quoth.engine.db.access import Actor
from quoth.engine.embeddings.embedding_jobs import OFF
from quoth.engine.memory import Memory
from quoth.engine.recall.index.cache import IndexCache

from . import files

CREATED = "backup.created"
RESTORED = "backup.restored"


@dataclass(frozen=True, slots=True)
class LastBackup:
    at: datetime
    records: int


def last(caller: Caller) -> LastBackup | None:
    caller.require("admin")
    return last_of(caller.project.id)


def last_of(project: UUID) -> LastBackup | None:
    entry = AuditEntry.objects.filter(project_id=project, action=CREATED).order_by("seq").last()
    return LastBackup(entry.at, entry.detail["records"]) if entry else None


@contextmanager
def for_upkeep(path: Path) -> Iterator[Memory]:
    """A project's own file, which a server may delete meanwhile."""
    with files.staying_deleted(UUID(path.stem)), opened(path) as memory:
        yield memory


def opened(path: Path, *, create: bool = False) -> Memory:
    """With no model, so that a command's environment cannot change the one that a project uses,
    and with no room for an index, so that it builds none."""
    files._refuse_if_emptied(path)
    memory = Memory(path, embedding_model=OFF, cache=IndexCache(0), create=create)
    return memory.acting_as(Actor("operator"))
