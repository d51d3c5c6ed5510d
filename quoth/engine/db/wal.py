"""Read a write-ahead log without SQLite, above all to notice damage before SQLite does.

SQLite takes the first bad frame for the torn end of a crash, and silently drops all that follows.
That is right for an unfinished transaction, and loses acknowledged writes for any other. The
layout is given at https://www.sqlite.org/fileformat.html#the_write_ahead_log.
"""

from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

HEADER_BYTES, FRAME_HEADER_BYTES = 32, 24
FRAMES_PER_READ = 4096

_BYTE_ORDERS = {0x377F0682: "<u4", 0x377F0683: ">u4"}

Words = NDArray[np.uint32]


def damaged_at(log: Path) -> int | None:
    """The offset of damage that hides a finished transaction, if there is any."""
    found = _look(log)
    # Another process may be writing. Damage stays put, and a half-written frame does not.
    return found[0] if found and found == _look(log) else None


def has_frames(log: Path, count: int) -> bool:
    """So many since it last began again. The file does not shrink when it does."""
    with suppress(FileNotFoundError), log.open("rb") as file:
        header = file.read(HEADER_BYTES)
        size = FRAME_HEADER_BYTES + int.from_bytes(header[8:12])
        file.seek(HEADER_BYTES + (count - 1) * size)
        return len(salt := file.read(16)[8:]) == 8 and salt == header[16:24]
    return False


def _look(log: Path) -> tuple[int, bytes] | None:
    try:
        with log.open("rb") as file:  # SQLite holds no lock on the log, so closing it drops none.
            header = file.read(HEADER_BYTES)
            offset = _damage(header, file) if file.peek(1) else None
    except OSError:  # There is none, or SQLite will say why it cannot be read.
        return None
    return None if offset is None else (offset, header)


def _damage(header: bytes, file: BinaryIO) -> int | None:
    fields = np.frombuffer(header, ">u4")
    order = _BYTE_ORDERS.get(int(fields[0]))
    if order is None:
        return 0
    if (
        _sums(np.zeros((1, 2), np.uint32), np.frombuffer(header, order)[None, :6]) != fields[6:]
    ).any():
        return 0
    size = FRAME_HEADER_BYTES + int(fields[2])
    whole, commits = _frames(file, size, order, salt=fields[4:6], before=fields[6:])
    if whole.all():
        return None
    first = int(whole.argmin())
    # A commit was finished if the next transaction went on from it.
    finished = commits[first:-1] & whole[first + 1 :]
    return HEADER_BYTES + first * size if finished.any() else None


def _frames(
    file: BinaryIO, size: int, order: str, *, salt: Words, before: Words
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which frames follow from the checksum stored before them, and which end a transaction."""
    whole, commits = [np.zeros(0, bool)], [np.zeros(0, bool)]
    while count := len(chunk := file.read(size * FRAMES_PER_READ)) // size:
        words = np.frombuffer(chunk, order, count * size // 4).reshape(count, -1)
        heads = words[:, :6].view(">u4")
        current = (heads[:, 2:4] == salt).all(axis=1)  # Other frames are left from an earlier log.
        sums = _sums(_sums(np.vstack([before, heads[:-1, 4:]]), words[:, :2]), words[:, 6:])
        whole.append(current & (sums == heads[:, 4:]).all(axis=1))
        commits.append(current & (heads[:, 1] != 0))
        before = heads[-1, 4:]
    return np.concatenate(whole), np.concatenate(commits)


def _sums(start: Words, rows: Words) -> Words:
    """SQLite's checksum, of every row at once."""
    first, second = start.astype(np.uint32).T
    for even, odd in zip(rows.T[::2], rows.T[1::2], strict=True):
        first += even + second
        second += odd + first
    return np.column_stack([first, second])
