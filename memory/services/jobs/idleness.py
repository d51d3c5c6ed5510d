"""Whether the server has cores to spare, which all its processes tell through one file's time."""

import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

QUIET_SECONDS = 2


def interrupt() -> None:
    """For work that someone is waiting for."""
    with suppress(OSError):
        _file().touch(0o600)


def is_idle() -> bool:
    try:
        return abs(time.time() - _file().stat().st_mtime) > QUIET_SECONDS
    except OSError:
        return True


def _file() -> Path:
    return Path(settings.QUOTH_DATA_DIR, "last_busy")
