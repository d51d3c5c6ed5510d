"""The projects' memory files, and the ones that this process has open."""

import logging
import os
import shutil
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Concatenate, TypeVar
from uuid import UUID

from django.conf import settings

from accounts import nodes
from accounts.access import Caller
from accounts.models import Project
from memory.models import Rollup
from quoth.engine import waits
from quoth.engine.db.access import Actor
from quoth.engine.erasure.replicas import is_replicated
from quoth.engine.imports import uploads
from quoth.engine.recall.index import saved
from quoth.engine.recall.index.cache import IndexCache
from quoth.engine.served import ServedMemory
from quoth.types.common.nulls import without_nulls
from quoth.types.errors import NotFound, QuothError, StorageError

from ..nodes import placement
from ..nodes.fence import Elsewhere, NodeDown, NodeFence
from ..usage import counters

logger = logging.getLogger("quoth")

FOLDER = "projects"
ANY_ID = "????????-????-????-????-????????????"
MOST_OPEN = 256
MOST_WARM = 8

T = TypeVar("T")

_left_over: set[UUID] = set()  # Deleted projects. Windows removes no file while it is open.


def folder() -> Path:
    return Path(settings.QUOTH_DATA_DIR, FOLDER)


def path_of(project: UUID) -> Path:
    return _path_in(settings.QUOTH_DATA_DIR, project)


@lru_cache(maxsize=4 * MOST_OPEN)
def _path_in(data_folder: Path, project: UUID) -> Path:
    return Path(data_folder, FOLDER, f"{project}.db")


def parts_of(project: UUID) -> list[Path]:
    """The file, its write-ahead log and the log's index."""
    return [Path(f"{path_of(project)}{suffix}") for suffix in ("", "-wal", "-shm")]


def arriving_of(project: UUID) -> Path:
    """A folder for the files of a project that is on its way to this server."""
    return Path(f"{path_of(project)}-arriving")


def stored_projects() -> list[UUID]:
    """The projects that have a file."""
    return [UUID(path.stem) for path in folder().glob(f"{ANY_ID}.db")]


class ProjectDeleted(NotFound):
    def __init__(self) -> None:
        super().__init__("The project has been deleted.")


def remove(project: UUID) -> None:
    """The file goes first, so whoever makes another part after this has passed finds it gone."""
    file = path_of(project)
    folders = [uploads.folder_of(file), saved.folder_of(file), arriving_of(project)]
    try:
        for path in parts_of(project):
            path.unlink(missing_ok=True)
        _left_over.discard(project)
    except PermissionError:
        if os.name != "nt":
            raise
        _left_over.add(project)
    for beside in folders:
        shutil.rmtree(beside, ignore_errors=True)
    counters.drop(f"quota-{project}")


@contextmanager
def staying_deleted(project: UUID) -> Iterator[None]:
    """For any work on a project's files, as any process may delete the project meanwhile.

    What the work then left behind is removed, and a fault that it met becomes `ProjectDeleted`.
    """
    try:
        yield
    except Exception as fault:
        is_gone = not path_of(project).exists()
        if (is_gone or isinstance(fault, Elsewhere)) and _clear_if_deleted(project):
            raise ProjectDeleted from fault
        if is_gone:
            placement.require_here(project)
        raise
    if not path_of(project).exists():
        _clear_if_deleted(project)


def _clear_if_deleted(project: UUID) -> bool:
    if is_deleted := not Project.objects.filter(id=project).exists():
        remove(project)
    return is_deleted


@dataclass
class _Entry:
    opening: threading.Lock = field(default_factory=threading.Lock)
    memory: ServedMemory | None = None
    fence: NodeFence | None = None
    users: int = 0


class OpenMemories:
    """Keeps the most recently used open, and never closes one that is in use."""

    def __init__(self) -> None:
        self.on_jobs: Callable[[UUID], None] = lambda project: None
        self.cache = IndexCache(settings.QUOTH_INDEX_CACHE_BYTES)
        self._entries: OrderedDict[UUID, _Entry] = OrderedDict()
        self._outdated: list[_Entry] = []  # Of files that have left this node.
        self._lock = threading.Lock()

    @contextmanager
    def use(self, project: UUID) -> Iterator[ServedMemory]:
        """A project gets its file when it is first used. A deleted one never gets it back."""
        with self._lock:
            entry = self._entries.get(project)
            if entry and entry.fence and not entry.fence.is_of_the_file:
                self._outdated.append(entry)
                entry = None
            if entry is None:
                entry = self._entries[project] = _Entry()
            self._entries.move_to_end(project)
            entry.users += 1
        try:
            with staying_deleted(project):
                with waits.locked(entry.opening):  # One project's slow migration holds up no other.
                    if entry.memory is None:
                        entry.memory = self._open(project)
                        entry.fence = placement.fence_for(project, path_of(project))
                        entry.memory.fence_with(entry.fence)
                yield entry.memory
        finally:
            with self._lock:
                entry.users -= 1
            if len(self._entries) > MOST_OPEN:
                self.close_idle(keep=MOST_OPEN)

    def close_idle(self, *, keep: int = 0, only: UUID | None = None) -> None:
        with self._lock:
            idle = [p for p, e in self._entries.items() if not e.users and only in (None, p)]
            closing = [self._entries.pop(p) for p in idle[: max(0, len(self._entries) - keep)]]
            closing += [entry for entry in self._outdated if not entry.users]
            self._outdated = [entry for entry in self._outdated if entry.users]
        for entry in closing:
            with entry.opening:
                if entry.memory:
                    entry.memory.close()

    def cool_down(self) -> None:
        """Only the latest keep their pages, or memory would grow with every project's file."""
        with self._lock:
            idle = [entry for entry in list(self._entries.values())[:-MOST_WARM] if not entry.users]
        for entry in idle:
            with entry.opening:
                if entry.memory:
                    entry.memory.drop_cached_pages()

    def close_deleted(self) -> None:
        """A project that another process deleted stays on the disk while this one has it open."""
        with self._lock:
            projects = list(self._entries)
        for project in projects:
            if not path_of(project).exists():
                self.close_idle(only=project)
        if self._outdated:
            self.close_idle(keep=MOST_OPEN)
        for project in list(_left_over):
            self.close_idle(only=project)
            remove(project)

    def _open(self, project: UUID) -> ServedMemory:
        placement.require_here(project)
        _refuse_if_emptied(path := path_of(project))
        if is_new := not path.exists():
            if _clear_if_deleted(project):
                raise ProjectDeleted
            refuse_if_lost(project)
        wake = partial(self._wake, project)
        with ExitStack() as on_failure:
            try:
                memory = ServedMemory(path, on_jobs=wake, cache=self.cache, create=is_new)
                on_failure.enter_context(memory)
            finally:
                if is_new and _clear_if_deleted(project):  # A deletion may have just passed.
                    raise ProjectDeleted
            on_failure.pop_all()
        return memory

    def _wake(self, project: UUID) -> None:
        self.on_jobs(project)


OPEN = OpenMemories()


@contextmanager
def memory_for(caller: Caller, permission: str) -> Iterator[ServedMemory]:
    """The caller's project, within the caller's limits. Services have no other way in."""
    caller.require(permission)
    if caller.project.node_id != settings.QUOTH_NODE_ID:
        placement.require_here(caller.project.id)
    with OPEN.use(caller.project.id) as memory:
        yield memory.acting_as(actor_of(caller))


def delegate(permission: str, method: Callable[..., T]) -> Callable[Concatenate[Caller, ...], T]:
    """A service that only authorizes its caller and calls the engine.

    It takes the caller, the method's own arguments and then, as one dictionary, its options.
    """

    def serve(caller: Caller, /, *arguments: Any) -> T:
        has_options = arguments and isinstance(arguments[-1], Mapping)
        *named, options = arguments if has_options else (*arguments, {})
        with memory_for(caller, permission) as memory:
            return method(memory, *named, **options)

    return serve


def actor_of(caller: Caller, holder: str | None = None) -> Actor:
    return _actor(caller.name, caller.user is not None, caller.user_id, caller.scopes, holder)


@lru_cache(maxsize=1024)
def _actor(
    name: str,
    is_person: bool,
    user_id: str | None,
    scopes: frozenset[str] | None,
    holder: str | None,
) -> Actor:
    return Actor(
        name,
        is_person=is_person,
        holder=holder,
        **without_nulls({"user_id": user_id, "scopes": scopes}),
    )


def in_every_memory(name: str, chore: Callable[[ServedMemory], object]) -> None:
    """Do the server's own work, under that name. A damaged project does not stop the others."""
    for project in stored_projects():
        try:
            with OPEN.use(project) as memory:
                chore(memory.acting_as(Actor(name)))
        except Exception as error:
            log_fault(f"The {name}", project, error)


def log_fault(work: str, project: UUID, error: Exception) -> None:
    """For work that goes on to other projects. A fault that nobody foresaw gets its traceback."""
    if isinstance(error, ProjectDeleted | Elsewhere | NodeDown):
        return
    foreseen = isinstance(error, QuothError)
    logger.error("%s of project %s failed: %s", work, project, error, exc_info=not foreseen)


def _refuse_if_emptied(path: Path) -> None:
    """Opening it would make a new memory of it, and hide the loss."""
    with suppress(FileNotFoundError):
        if not path.stat().st_size and was_written_to(UUID(path.stem)):
            raise StorageError(
                f"{path.name} is damaged: it is empty, though records were written to it. "
                "Restore a backup, or delete the file to begin again."
            )


def is_lost(project: UUID) -> bool:
    """For one with no file. An empty one would displace its replica, or another copy."""
    is_copied = settings.QUOTH_REPLICA_URL or is_replicated(path_of(project))
    return bool(is_copied or settings.QUOTH_NODE) and was_written_to(project)


def refuse_if_lost(project: UUID) -> None:
    if settings.QUOTH_NODE and not nodes.has_its_folder():
        raise NodeDown(settings.QUOTH_NODE, "has lost its data folder")
    if is_lost(project):
        raise StorageError(
            "The project's file is missing. Run `quoth recover`, or restore a backup."
        )


def was_written_to(project: UUID) -> bool:
    return Rollup.objects.filter(project=project, records__gt=0).exists()
