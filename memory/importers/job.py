"""Move an import along, a short turn at a time. It needs no Django, and runs in any process.

All that matters is in the memory's file. A reader is only kept between turns so as not to read the
upload again, and after a restart a new one passes over the items that are done.
"""

import logging
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from quoth.engine.db.connection import let_others_write
from quoth.engine.imports.batches import ImportTask, PreparedItem
from quoth.engine.imports.items import ExportedItem, Item, Said
from quoth.engine.served import ServedMemory
from quoth.types.errors import Busy, Conflict, Forbidden, InvalidInput, NotFound, StorageError
from quoth.types.imports import Import, Preview

from .history import UploadedHistory
from .pool import ImportPool
from .survey import UploadSurvey

logger = logging.getLogger("quoth.jobs")

BATCH_ITEMS, BATCH_LENGTH = 200, 100_000
TURN_SECONDS = 1.0


@dataclass(slots=True)
class QuotaShare:
    """What a turn may write under the project's quota, and what it has."""

    records: int | None = None
    written: Counter[str] = field(default_factory=Counter)
    is_spent: bool = False


class ImportJob:
    def __init__(self, import_id: str, pool: ImportPool | None = None) -> None:
        self._id, self._pool = import_id, pool or ImportPool()
        self._survey: tuple[UploadSurvey, Iterator[None]] | None = None
        self._items: Iterator[Item] | None = None
        self._at = 0
        self._ahead: deque[tuple[ImportTask, Callable[[], list[PreparedItem]]]] = deque()
        """The batches that have been read, and are being prepared."""

    def take_turn(
        self, memory: ServedMemory, allowance: QuotaShare, seconds: float = TURN_SECONDS
    ) -> bool:
        """False when it has finished, or waits to be started."""
        deadline = time.monotonic() + seconds
        with suppress(NotFound):  # Its user has been erased.
            try:
                while (found := memory.get_import(self._id)).status in ("reading", "running"):
                    if time.monotonic() > deadline or allowance.is_spent:
                        return True
                    if found.status == "reading":
                        self._read(memory, found, deadline)
                    else:
                        self._store(memory, found, allowance, deadline)
            except (Busy, StorageError, Conflict):  # It goes on later, from what the file says.
                self._survey = self._items = None
                return True
            except (InvalidInput, Forbidden) as fault:
                memory.end_import(self._id, fault)
            except OSError as fault:
                memory.end_import(self._id, f"The upload cannot be read: {fault.strerror}.")
            except (NotFound, BrokenExecutor):  # A process that died is replaced.
                raise
            except Exception as fault:  # It would fail in the same way again.
                log_without_message(fault)
                memory.end_import(self._id, "Quoth failed on this file. The server's log says why.")
        return False

    def _read(self, memory: ServedMemory, found: Import, deadline: float) -> None:
        if self._survey is None:
            survey = UploadSurvey(memory.upload_of(found.id), found.name, found.choices)
            self._survey = survey, survey.steps()
        survey, steps = self._survey
        if all(time.monotonic() < deadline for _ in steps):
            memory.show_import(found.id, survey.preview, survey.orders, survey.marks)
            self._survey = None

    def _store(
        self, memory: ServedMemory, found: Import, allowance: QuotaShare, deadline: float
    ) -> None:
        if self._items is None or self._at > found.done or (self._at < found.done and self._ahead):
            orders = memory.date_orders(found.id)
            upload, seen = memory.upload_of(found.id), found.preview or Preview()
            owners = {name for name, side in seen.roles.items() if side == "user"}
            history = UploadedHistory(
                upload, found.name, found.choices, orders, seen.groups, owners
            )
            self._items, self._at = iter(history), 0
            self._ahead.clear()
        while self._at < found.done and time.monotonic() < deadline:
            next(self._items, None)
            self._at += 1
        if self._at < found.done:
            return
        room = BATCH_ITEMS
        if allowance.records is not None:
            room = min(room, allowance.records - allowance.written.total())
        if found.preview and found.done >= found.preview.items:
            memory.end_import(found.id)
        elif room <= 0:
            allowance.is_spent = True
        elif self._read_ahead(memory, self._items):
            allowance.written += self._store_next(memory, room)
            let_others_write()
        else:
            memory.end_import(found.id)

    def _read_ahead(self, memory: ServedMemory, items: Iterator[Item]) -> bool:
        while len(self._ahead) <= 2 * self._pool.size and (batch := _batch(items)):
            task = memory.import_task(self._id, batch)
            self._ahead.append((task, self._pool.submit(task)))
        return bool(self._ahead)

    def _store_next(self, memory: ServedMemory, most: int) -> Counter[str]:
        task, prepared = self._ahead.popleft()
        ready, after = prepared(), self._at
        if rest := ready[most:]:
            self._ahead.appendleft((task, lambda: rest))
        self._at += len(ready[:most])
        return memory.store_import(self._id, after, task, ready[:most])


def log_without_message(fault: Exception) -> None:
    """Its message may quote the file."""
    frames = "".join(traceback.format_tb(fault.__traceback__))
    logger.error("An import failed with %s:\n%s", type(fault).__name__, frames)


def _batch(items: Iterator[Item]) -> list[Item]:
    """Small, as other writers wait for its transaction."""
    batch, length = [], 0
    for item in items:
        batch.append(item)
        if isinstance(item, Said):
            length += len(item.fields["text"])
        elif isinstance(item, ExportedItem):
            length += len(item.line)
        if len(batch) == BATCH_ITEMS or length >= BATCH_LENGTH:
            break
    return batch
