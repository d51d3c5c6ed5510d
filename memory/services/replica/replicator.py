"""Keep a copy of each of this server's files in the replica. No request waits for any of it."""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import UUID, uuid4

from django.conf import settings
from django.db import DatabaseError, connection

from accounts import nodes
from accounts.models import Installation
from quoth import environment
from quoth.engine.erasure.replicas import MARK
from quoth.types.errors import QuothError

from ..jobs.lanes import Lane
from ..nodes.fence import Elsewhere
from ..projects import deletion, files
from . import litestream, status, store
from .copies import FileCopy
from .litestream import Litestream, ReplicaFault
from .status import ReplicaStatus
from .store import Label, Store

logger = logging.getLogger("quoth")

ROUND_SECONDS = 0.5
WATCH_SECONDS = 3.0
SWEEP_SECONDS = 600
TROUBLE_SECONDS = 5
STUCK_SECONDS = 5
THREADS = 6

_CONTROL = UUID(int=0)
_VERSIONED = "The bucket keeps what is deleted, so no erasure can be complete. Turn versioning off."


def mark_folder() -> None:
    """Before any erasure is scrubbed, so that none is called complete while the replica has it."""
    if not (mark := files.folder() / MARK).exists():
        mark.parent.mkdir(exist_ok=True)
        mark.touch()


class Replicator:
    """Each of its chores has a thread, and only `watch` waits for the store."""

    def __init__(self) -> None:
        self._store = Store()
        self._label: str | None = None  # While the store answers, and is this installation's.
        self._store_fault: str | None = None
        self._can_erase = False
        self._runner: Litestream | None = None
        self._copies: dict[UUID, FileCopy] = {}
        self._busy_since: dict[UUID, float] = {}
        self._faults: dict[UUID, tuple[str, float]] = {}
        self._wanted: set[UUID] = set()
        self._lane = Lane(self._take_turn, THREADS)
        self._sure_at = self._swept_at = 0.0
        self._said: str | None = None
        self._starting = threading.Lock()

    @property
    def chores(self) -> dict[Callable[[], object], float]:
        return {self.watch: WATCH_SECONDS, self.round: ROUND_SECONDS, self.trim: ROUND_SECONDS}

    def watch(self) -> None:
        try:
            label = self._claim()
            if label != self._label or not self._can_erase or self._is_time_to_sweep():
                self._can_erase = not self._store.keeps_what_is_deleted()
            self._label, self._store_fault = label, None if self._can_erase else _VERSIONED
            if self._is_time_to_sweep():
                self._delete_deleted()
        except ReplicaFault as fault:
            self._label, self._store_fault = None, str(fault)

    def round(self) -> None:
        fault = None
        try:
            self._find_files()
            self._hand_out()
        except ReplicaFault as error:
            fault = str(error)
        self._report(fault)

    def trim(self) -> None:
        for copy in list(self._copies.values()):
            copy.trim_log()

    def stop(self) -> None:
        with self._starting:
            self._label = None
            if self._runner:
                self._runner.stop()
        self.trim()  # With no Litestream, that lets go of each file.

    def _claim(self) -> str:
        """An empty server that is given another's replica must not write over it."""
        ours = str(Installation.objects.get().id)
        secret = None if environment.text("QUOTH_SECRET_KEY") else settings.SECRET_KEY
        if (found := self._store.label()) and found.installation != ours:
            raise ReplicaFault(
                "The replica is another installation's, so nothing is written to it. To rebuild "
                "that one here, stop the server and run `quoth recover`. Or name another path."
            )
        if (label := Label(ours, found.id if found else uuid4().hex, secret)) != found:
            self._store.put_label(label)
        return label.id

    def _is_time_to_sweep(self) -> bool:
        return not self._swept_at or time.monotonic() > self._swept_at + SWEEP_SECONDS

    def _delete_deleted(self) -> None:
        self._swept_at, held = time.monotonic(), []
        try:
            for name in self._store.folders_in(store.PROJECTS):
                with suppress(ValueError):
                    held.append(UUID(name))
            for project in deletion.gone(held):
                self._store.delete(store.name_of(project))
            if connection.vendor == "postgresql":  # Recovering it would bring back revoked keys.
                self._store.delete(store.CONTROL)
        except BaseException:
            self._swept_at = 0
            raise

    def _find_files(self) -> None:
        """A node that cannot be sure of its projects sends nothing. It can store nothing either."""
        try:
            nodes.require_in_service()
            wanted = set(nodes.own_projects().values_list("id", flat=True))
        except (DatabaseError, QuothError) as error:
            is_unsure = (
                settings.QUOTH_NODE and time.monotonic() > self._sure_at + nodes.DOWN_SECONDS
            )
            if self._runner and (is_unsure or isinstance(error, QuothError)):
                self._runner.kill()
            raise ReplicaFault("The control plane does not vouch for this server.") from None
        self._sure_at = time.monotonic()
        mark_folder()
        wanted &= set(files.stored_projects())
        self._wanted = wanted | ({_CONTROL} if connection.vendor == "sqlite" else set())
        for key in sorted(self._wanted - self._copies.keys(), key=_size_of):
            self._copies[key] = FileCopy(
                _file_of(key), None if key == _CONTROL else key, self._store
            )
        for folder in files.folder().glob(litestream.folder_of(Path(f"{files.ANY_ID}.db")).name):
            if UUID(folder.name[1:37]) not in self._copies:  # An earlier server left it.
                shutil.rmtree(folder, ignore_errors=True)

    def _hand_out(self) -> None:
        with self._starting:
            if self._label and not (self._runner and self._runner.is_running):
                if self._runner:
                    self._runner.kill()
                self._runner = Litestream()
        runner, label, now = self._runner, self._label, time.monotonic()
        is_stuck = min(self._busy_since.copy().values(), default=now) < now - STUCK_SECONDS
        for key, copy in list(self._copies.items()):
            copy.note_changes()
            is_resting = self._faults.get(key, ("", 0))[1] > now
            if self._has_left(key, copy):
                # Turns that wait for a silent store would keep its bytes here.
                if runner and is_stuck and (key in self._busy_since or not label):
                    runner.kill()
                self._lane.offer(key)
            elif runner and label and not is_resting and copy.is_due(runner, label):
                self._lane.offer(key)

    def _has_left(self, key: UUID, copy: FileCopy) -> bool:
        return key not in self._wanted or not copy.is_of_the_file

    def _take_turn(self, key: UUID) -> bool:
        self._busy_since[key] = time.monotonic()
        try:
            if (copy := self._copies.get(key)) and self._has_left(key, copy):
                copy.let_go()
                del self._copies[key]
                self._swept_at = 0
            elif copy and (runner := self._runner) and (label := self._label):
                copy.tend(runner, label, can_erase=self._can_erase)
            self._faults.pop(key, None)
        except (Elsewhere, files.ProjectDeleted):
            pass
        except Exception as error:
            if not isinstance(error, QuothError):
                files.log_fault("Replication", key, error)
            cause = str(error) if isinstance(error, QuothError) else "See the server's log."
            self._faults[key] = cause, time.monotonic() + TROUBLE_SECONDS
        finally:
            del self._busy_since[key]
            connection.close()  # The thread ends soon.
        return False

    def _report(self, fault: str | None) -> None:
        copies, now = list(self._copies.values()), time.monotonic()
        oldest = min((copy.behind_since or now for copy in copies), default=now)
        of_files = next((cause for cause, _ in self._faults.copy().values()), None)
        if (fault := fault or self._store_fault or of_files) and not self._said:
            logger.error("The replica is not being kept up. %s", fault)
        elif self._said and not fault:
            logger.info("The replica is being kept up again.")
        self._said = fault
        waiting = sum(len(copy.waiting) for copy in copies)
        status.share(ReplicaStatus(round(max(0, now - oldest), 1), waiting, fault))


def _file_of(key: UUID) -> Path:
    return Path(connection.settings_dict["NAME"]) if key == _CONTROL else files.path_of(key)


def _size_of(key: UUID) -> int:
    """The small go first, so that few wait behind a long copy."""
    with suppress(FileNotFoundError):
        return _file_of(key).stat().st_size
    return 0
