"""Load each model once in a process, and keep going without one that cannot be had."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from quoth.types.jobs import ModelStatus

from .. import waits

logger = logging.getLogger("quoth.models")

M = TypeVar("M")

FIRST_RETRY_SECONDS = 5
LONGEST_RETRY_SECONDS = 300


class Slot(Generic[M]):
    """A model that is loaded on first use, and tried again at growing intervals if that fails."""

    def __init__(self, name: str, load: Callable[[str], M], without: str) -> None:
        self.name = name
        self.model: M | None = None
        self.error: str | None = None
        self._load = load
        self._without = without
        self._loading = threading.Lock()
        self._retry_at = 0.0
        self._pause = FIRST_RETRY_SECONDS

    @property
    def status(self) -> ModelStatus:
        if self.model is not None:
            return "ready"
        return "unavailable" if self.error else "loading"

    def get(self, *, wait: bool) -> M | None:
        """The model if it is ready. Without `wait`, any loading goes on in the background."""
        if self.model is None and time.monotonic() >= self._retry_at:
            if wait:
                self._try_loading()
            elif not self._loading.locked():
                threading.Thread(target=self._try_loading, name="quoth-model", daemon=True).start()
        return self.model

    def get_within(self, seconds: float) -> M | None:
        """The model, if it loads in this long. Loading goes on in the background after that."""
        waits.until(lambda: self.get(wait=False) or self._retry_at > time.monotonic(), seconds)
        return self.model

    def _try_loading(self) -> None:
        with self._loading:
            if self.model is not None or time.monotonic() < self._retry_at:
                return
            try:
                self.model, self.error = self._load(self.name), None
                logger.info("The model %s is ready.", self.name)
            except Exception as error:  # Hubs, runtimes and file formats each raise their own.
                reason = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
                self.error = f"The model {self.name} could not be loaded: {reason}."
                self._retry_at = time.monotonic() + self._pause
                self._pause = min(2 * self._pause, LONGEST_RETRY_SECONDS)
                logger.warning("%s %s", self.error, self._without)


class Shelf(Generic[M]):
    """The slots of one kind of model, by name."""

    def __init__(self, load: Callable[[str], M], without: str) -> None:
        self._load = load
        self._without = without
        self._slots: dict[str, Slot[M]] = {}

    def __getitem__(self, name: str) -> Slot[M]:
        return self._slots.get(name) or self._slots.setdefault(
            name, Slot(name, self._load, self._without)
        )
