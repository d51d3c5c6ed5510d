"""Keep one file's copy in the replica.

An erased word is in every generation that began before it was scrubbed. So its receipt is completed
by emptying the log, copying the file afresh as a new generation, and deleting all the others. One
such copy serves every erasure that is waiting. An old generation goes only once a new one is whole.
"""

import shutil
import time
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db.models.functions import Now

from accounts import nodes
from accounts.models import Installation
from quoth.engine import waits
from quoth.types.errors import StorageError

from ..jobs.scheduler import last_write_to
from ..nodes.fence import Elsewhere, inode_of
from ..projects import files
from . import litestream, store
from .litestream import Litestream
from .logs import Log
from .store import Store

GATHER_SECONDS = 2
REST_FOR_EACH_SECOND = 10  # Of a full copy, before an erasure may cause the next.
LOG_SECONDS = 2
TIDY_SECONDS = 600
GENERATION_SECONDS = 86_400  # Or the changes that a restore must apply would pile up for good.


class FileCopy:
    """With no project, it is the control plane's. One thread at a time calls `tend` or `let_go`."""

    def __init__(self, file: Path, project: UUID | None, replica: Store) -> None:
        self.file, self.project, self._store = file, project, replica
        self.name = store.name_of(project) if project else store.CONTROL
        self.behind_since: float | None = time.monotonic()
        self.waiting: list[str] = []
        """The erasures that a new generation would complete."""
        self._inode = inode_of(file)
        self._generation, self._label = "", ""
        self._clean_of: list[str] = []
        self._registered: Litestream | None = None
        self._log = Log(file, is_control_plane=project is None)
        self._confirmed: tuple[int, int] | None = None
        self._began_at: float | None = None  # Of a generation that is not whole yet.
        self._renew_at = self._tidy_at = self._worn_at = 0.0

    @property
    def is_of_the_file(self) -> bool:
        return inode_of(self.file) == self._inode

    def note_changes(self) -> None:
        if self.behind_since is None and last_write_to(self.file) != self._confirmed:
            self.behind_since = time.monotonic()

    def is_due(self, runner: Litestream, label: str) -> bool:
        is_settled = self._is_kept_by(runner, label) and not self.behind_since
        soonest = min(self._tidy_at, self._renew_at) if self.waiting else self._tidy_at
        return not is_settled or time.monotonic() >= soonest

    def tend(self, runner: Litestream, label: str, *, can_erase: bool) -> None:
        is_worn = self.behind_since and not self._began_at and time.monotonic() > self._worn_at
        if is_worn or not self._is_kept_by(runner, label):
            self._require_sound()
            self._begin_generation(runner)
            self._label = label
        elif self.waiting and time.monotonic() >= self._renew_at:
            self._renew_at = time.monotonic() + GATHER_SECONDS
            if can_erase and self._began_at is None:
                self._begin_generation(runner)
        self._sync(runner)
        if time.monotonic() >= self._tidy_at:
            self._delete_other_generations()
        self._settle_erasures(can_erase)

    def trim_log(self) -> None:
        """From any thread, as `tend` may be waiting for the store."""
        if runner := self._registered:
            self._log.trim(runner)

    def let_go(self) -> None:
        runner, self._registered = self._registered, None
        if runner and runner.is_running:
            runner.unregister(self.file)
        self._log.release()
        if (folder := litestream.folder_of(self.file)).exists():
            shutil.rmtree(folder)

    def _is_kept_by(self, runner: Litestream, label: str) -> bool:
        return self._registered is runner and self._label == label and self._log.is_pinned

    def _require_sound(self) -> None:
        """A damaged file must not take the place of a good copy."""
        if self.project:
            with files.OPEN.use(self.project) as memory:
                if fault := memory.damage():
                    raise StorageError(f"{self.file.name} is damaged, so it is not copied. {fault}")

    def _empty_log(self) -> list[str]:
        """The erasures of which the file then holds nothing."""
        if not self.project:
            return []
        with files.OPEN.use(self.project) as memory:
            scrubbed = memory.erasures_awaiting_replica()
            return scrubbed if scrubbed and waits.until(memory.empty_log, LOG_SECONDS) else []

    def _begin_generation(self, runner: Litestream) -> None:
        self.let_go()
        clean_of = self._empty_log()
        now = Installation.objects.annotate(now=Now()).values_list("now", flat=True).get()
        self._require_ours()
        self._generation = f"{now:%Y%m%dT%H%M%S.%f}Z"
        self._clean_of, self._began_at, self._tidy_at = clean_of, time.monotonic(), 0
        self.behind_since = self.behind_since or time.monotonic()
        try:
            self._log.pin()
            runner.register(self.file, self._store.url_of(self.name, self._generation))
        except BaseException:
            runner.unregister(self.file)  # It may only have been slow.
            self._log.release()
            raise
        self._registered = runner

    def _sync(self, runner: Litestream) -> None:
        mark, asked_at = last_write_to(self.file), time.monotonic()
        runner.sync(self.file)
        self._confirmed = mark
        self.behind_since = None if last_write_to(self.file) == mark else asked_at
        if self._began_at is not None:
            rest = REST_FOR_EACH_SECOND * (time.monotonic() - self._began_at)
            least = settings.QUOTH_REPLICA_ERASURE_SECONDS if self._clean_of else 0
            self._worn_at = time.monotonic() + GENERATION_SECONDS
            self._renew_at, self._began_at = time.monotonic() + max(rest, least), None

    def _delete_other_generations(self) -> None:
        """Also now and then, as a node that was replaced may have written to its own once more."""
        others = set(self._store.folders_in(self.name)) - {self._generation}
        if others and self._store.latest(self.name, among=[self._generation]) is None:
            self._label = ""  # Someone has deleted it, so begin another.
            raise litestream.ReplicaFault("The newest generation is not in the store.")
        self._require_ours()  # After the listing, which therefore has none of a later owner's.
        for generation in sorted(others):
            self._store.delete(f"{self.name}/{generation}")
        self._tidy_at = time.monotonic() + TIDY_SECONDS

    def _settle_erasures(self, can_erase: bool) -> None:
        if not self.project:
            return
        with files.OPEN.use(self.project) as memory:
            if self._clean_of and can_erase:
                memory.complete_erasures(self._clean_of)
            self._clean_of, were_none = [], not self.waiting
            self.waiting = memory.erasures_awaiting_replica()
        if self.waiting and were_none:
            self._renew_at = max(self._renew_at, time.monotonic() + GATHER_SECONDS)

    def _require_ours(self) -> None:
        is_ours = not self.project or nodes.own_projects().filter(id=self.project).exists()
        if not (is_ours and self.is_of_the_file):
            raise Elsewhere
