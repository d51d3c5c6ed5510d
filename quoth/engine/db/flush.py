"""Make a file, or a change to a folder, survive a power cut."""

import os
import sys
from pathlib import Path


def flush(path: Path) -> None:
    """Not for a database that this process has open: closing the handle would drop its locks."""
    is_windows = sys.platform == "win32"  # It opens no folder, and flushes only what it can write.
    if is_windows and path.is_dir():
        return
    handle = os.open(path, os.O_RDWR if is_windows else os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
