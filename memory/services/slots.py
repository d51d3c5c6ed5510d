"""Keep slow requests from taking all of the server's few threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Slots:
    """For one kind of request that waits on a model, a receiver or an upload."""

    def __init__(self, count: int) -> None:
        self._free = threading.BoundedSemaphore(count)

    @contextmanager
    def take(self) -> Iterator[bool]:
        """False at once if none is free: waiting for one would hold a thread too."""
        taken = self._free.acquire(blocking=False)
        try:
            yield taken
        finally:
            if taken:
                self._free.release()
