"""Import a history: upload it, see its preview, start it, follow it, and undo it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import IO, Any

from accounts.access import Caller
from quoth.engine.served import ServedMemory
from quoth.types.erasure import Erasure
from quoth.types.errors import Busy, InvalidInput, NotFound
from quoth.types.imports import Import, ImportPage, SkipPage

from .jobs.import_jobs import Importer
from .projects.files import memory_for
from .usage import meter
from .usage.slots import Slots

PIECE_BYTES = 256 * 1024
SMALL_BYTES = 1024**2

_LARGE_UPLOADS = Slots(3)


def upload(caller: Caller, body: IO[bytes], size: int | None, params: Mapping[str, Any]) -> Import:
    """Nothing is read from `body` until the caller is known to be allowed."""
    is_small = size is not None and size <= SMALL_BYTES
    with memory_for(caller, "write") as memory:
        meter.admit(caller, "write", 0)
        with nullcontext(True) if is_small else _LARGE_UPLOADS.take(caller) as has_slot:
            if not has_slot:
                raise Busy("Other uploads are under way. Try again in a moment.")
            return memory.begin_import(_pieces(body, size), size or 0, **params)


def start(caller: Caller, import_id: str, data: Mapping[str, Any]) -> Import:
    with memory_for(caller, "write") as memory:
        meter.admit(caller, "write", 0)
        return memory.start_import(_own(caller, memory, import_id).id, **data)


def revise(caller: Caller, import_id: str, data: Mapping[str, Any]) -> Import:
    with memory_for(caller, "write") as memory:
        return memory.revise_import(_own(caller, memory, import_id).id, **data)


def cancel(caller: Caller, import_id: str) -> Import:
    with memory_for(caller, "write") as memory:
        return memory.cancel_import(_own(caller, memory, import_id).id)


def may_undo(caller: Caller, found: Import) -> bool:
    """An undo erases. Whoever made the import may do that much, and anyone who may erase."""
    return caller.can("delete") or (caller.can("write") and found.actor == caller.name)


def undo(caller: Caller, import_id: str, data: Mapping[str, Any]) -> Erasure:
    with _undoing(caller, import_id) as memory:
        return memory.undo_import(import_id, **data)


def preview_undo(caller: Caller, import_id: str) -> Erasure:
    with _undoing(caller, import_id) as memory:
        return memory.preview_undo(import_id)


def search(caller: Caller, params: Mapping[str, Any]) -> ImportPage:
    with memory_for(caller, "read") as memory:
        return memory.imports(**params)


def get(caller: Caller, import_id: str) -> Import:
    with memory_for(caller, _following(caller)) as memory:
        return _own(caller, memory, import_id)


def skips(caller: Caller, import_id: str, params: Mapping[str, Any]) -> SkipPage:
    with memory_for(caller, _following(caller)) as memory:
        return memory.import_skips(_own(caller, memory, import_id).id, **params)


def _following(caller: Caller) -> str:
    return "write" if caller.can("write") else "read"


def _own(caller: Caller, memory: ServedMemory, import_id: str) -> Import:
    """A key that can only write follows its own imports, and sees no other's preview."""
    found = memory.get_import(import_id)
    if not caller.can("read") and found.actor != caller.name:
        raise NotFound(f"There is no import {found.id}.")
    return found


@contextmanager
def _undoing(caller: Caller, import_id: str) -> Iterator[ServedMemory]:
    with memory_for(caller, "delete" if caller.can("delete") else "write") as memory:
        if not may_undo(caller, memory.get_import(import_id)):
            caller.require("delete")
        yield memory


def _pieces(body: IO[bytes], size: int | None) -> Iterator[bytes]:
    received = 0
    try:
        for piece in iter(partial(body.read, PIECE_BYTES), b""):
            received += len(piece)
            yield piece
    except OSError:
        received = -1
    if received < (size or 0):
        raise InvalidInput("The upload was cut short. Send it again.")
    if not received:
        raise InvalidInput("The file is empty. Export it again.")


CHORES: dict[Callable[[], object], float] = {Importer(): 0.1}
