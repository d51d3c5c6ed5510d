"""A least-recently-used cache with a cap in bytes, shared by all the memories of a process."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

DEFAULT_BYTES = 1024**3
ENTRIES_OF_A_RECALL = 3  # Its user's records, the shared ones, and their coverage.


class IndexCache:
    def __init__(self, max_bytes: int = DEFAULT_BYTES) -> None:
        self.max_bytes = max_bytes
        self.bytes = 0
        self._entries: OrderedDict[Hashable, Any] = OrderedDict()
        self._sizes: dict[Hashable, int] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, create: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._entries:
                self._entries[key] = create()
            self._entries.move_to_end(key)
            entry: T = self._entries[key]
            return entry

    def resize(self, key: Hashable, size: int) -> None:
        """Note an entry's size, and drop the least recently used until the rest fit."""
        with self._lock:
            if key in self._entries:
                self.bytes += size - self._sizes.get(key, 0)
                self._sizes[key] = size
            while self.bytes > self.max_bytes and len(self._entries) > 1:
                self._remove(next(iter(self._entries)))

    def trim(self, max_bytes: int) -> None:
        """Make room for other processes' caches. What the latest recall used stays."""
        with self._lock:
            while self.bytes > max_bytes and len(self._entries) > ENTRIES_OF_A_RECALL:
                self._remove(next(iter(self._entries)))

    def discard(self, matches: Callable[[Any], bool]) -> None:
        with self._lock:
            for key in [key for key in self._entries if matches(key)]:
                self._remove(key)

    def _remove(self, key: Hashable) -> None:
        del self._entries[key]
        self.bytes -= self._sizes.pop(key, 0)


SHARED_CACHE = IndexCache()
