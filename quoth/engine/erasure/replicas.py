"""Erasure in a file that a server replicates.

Litestream keeps the log from being emptied, and copies pages as they were. So scrubbing stops short
of the log, and the server completes the erasure once a clean copy has replaced all earlier ones.
A mark in the file's folder says so, as any process may scrub.
"""

from pathlib import Path

MARK = ".replicated"


def is_replicated(file: Path | str) -> bool:
    return Path(file).with_name(MARK).exists()
