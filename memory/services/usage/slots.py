"""Bound the requests that wait on something outside the server, for each project and caller."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from uuid import UUID

from accounts.access import Caller
from quoth.engine import waits


class Slots:
    """For one kind of request that waits on a model, a receiver or an upload.

    A key or a person has `count` of them, and a project twice as many.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._taken: list[tuple[UUID, str]] = []
        self._lock = threading.Lock()

    @contextmanager
    def take(self, caller: Caller) -> Iterator[bool]:
        """False at once if none is free. With one, the block runs outside the request's turn."""
        with self.hold(caller) as has_slot, waits.aside() if has_slot else nullcontext():
            yield has_slot

    @contextmanager
    def hold(self, caller: Caller) -> Iterator[bool]:
        """The same for a block that also works, and so steps aside by itself when it waits."""
        holder = caller.project.id, caller.name
        with self._lock:
            names = [name for project, name in self._taken if project == caller.project.id]
            if is_free := len(names) < 2 * self._count and names.count(caller.name) < self._count:
                self._taken.append(holder)
        if not is_free:
            yield False
            return
        try:
            yield True
        finally:
            with self._lock:
                self._taken.remove(holder)
