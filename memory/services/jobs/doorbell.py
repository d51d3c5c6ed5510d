"""Tell the elected process at once that another has written jobs.

It is a socket, which on Linux needs no file. A ring that is lost costs time and nothing else, as
the worker also sweeps the files. On Windows a server is one process, and needs no bell.
"""

import hashlib
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from django.conf import settings

LISTEN_SECONDS = 0.25


def ring(project: UUID) -> None:
    if sys.platform == "win32":
        return
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as bell:
        bell.sendto(project.bytes, socket.MSG_DONTWAIT, _address())


def listen(wake: Callable[[UUID], None], stopping: threading.Event) -> None:
    if sys.platform == "win32":
        return
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as bell:
        _file().unlink(missing_ok=True)  # The last elected process left it.
        bell.bind(_address())
        bell.settimeout(LISTEN_SECONDS)
        while not stopping.is_set():
            with suppress(TimeoutError, ValueError):
                wake(UUID(bytes=bell.recv(16)))


def _address() -> str:
    if sys.platform != "linux":
        return str(_file())
    return f"\0quoth-{hashlib.sha256(bytes(settings.QUOTH_DATA_DIR)).hexdigest()[:32]}"


def _file() -> Path:
    return Path(settings.QUOTH_DATA_DIR, "doorbell")
