"""Small counts that all of a machine's server processes share, without asking the database.

Each is a file in the data folder, changed under a lock. Any of them may be lost: it starts afresh.
"""

import json
import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from filelock import lock_descriptor, unlock_descriptor

logger = logging.getLogger("quoth")

SIZE = 512  # Each is padded to this, so that one write replaces all of it.
POLL_SECONDS = 0.0002


@contextmanager
def shared(name: str) -> Iterator[dict[str, Any]]:
    """Empty at first. On a full disk it stays so, as recall must still work there."""
    with ExitStack() as stack:
        file, before = None, b""
        try:
            file = _open(_folder() / name)
            stack.callback(os.close, file)
            lock_descriptor(file, poll_interval=POLL_SECONDS)
            stack.callback(unlock_descriptor, file)
            before = os.read(file, SIZE)
        except OSError as error:
            logger.error("A limit cannot be kept: %s", error)
        tally = _parse(before)
        yield tally
        if file is not None and (after := json.dumps(tally).encode().ljust(SIZE)) != before:
            try:
                os.lseek(file, 0, os.SEEK_SET)
                os.write(file, after)
            except OSError as error:
                logger.error("A limit cannot be kept: %s", error)


@contextmanager
def across_nodes(name: str, seconds: int) -> Iterator[dict[str, Any]]:
    """For a count that no one node owns. It is slower, and is kept for so many seconds."""
    with transaction.atomic():
        yield (tally := cache.get(name, {}))
        cache.set(name, tally, seconds)


def of(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Those that there are, for the node that takes over their project."""
    found = {}
    for name in names:
        if (_folder() / name).exists():
            with shared(name) as tally:
                found[name] = tally
    return found


def drop(prefix: str, *, idle_seconds: float = 0) -> None:
    for path in _folder().glob(f"{prefix}*"):
        with suppress(FileNotFoundError, PermissionError):  # Windows keeps one that is open.
            if not idle_seconds or path.stat().st_mtime < time.time() - idle_seconds:
                path.unlink()


def _folder() -> Path:
    return Path(settings.QUOTH_DATA_DIR) / "limits"


def _open(path: Path) -> int:
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except FileNotFoundError:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)


def _parse(written: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(written))
    except (ValueError, TypeError):
        return {}
