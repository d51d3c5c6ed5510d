"""Whether the server has cores to spare, which all its processes tell through one file's time."""

import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from django.conf import settings

FILE = "last_busy"
QUIET_SECONDS = 2
TOUCH_SECONDS = 0.25


def interrupt() -> None:
    """For work that someone is waiting for."""
    _touch(settings.QUOTH_DATA_DIR, time.monotonic() // TOUCH_SECONDS)


@lru_cache(maxsize=1)
def _touch(folder: Path, period: float) -> None:
    """Once in a period, however many requests that has."""
    with suppress(OSError):
        Path(folder, FILE).touch(0o600)


def is_idle() -> bool:
    try:
        return (
            abs(time.time() - Path(settings.QUOTH_DATA_DIR, FILE).stat().st_mtime) > QUIET_SECONDS
        )
    except OSError:
        return True
