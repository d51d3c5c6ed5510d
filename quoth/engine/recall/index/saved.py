"""The indexes that are kept on disk, in a folder beside the memory's file.

Each is one file of bare arrays, which a row of `saved_indexes` describes. Whoever changes the
folder holds its lock. Whoever maps a file holds a shared lock on that, so an erasure can tell when
no process has it any more.
"""

import errno
import json
import math
import mmap
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import apsw
import numpy as np
import xxhash
from filelock import FileLock, Timeout

import quoth
from quoth.types.errors import StorageError

from ...db import schema
from ...db.connection import Database
from ...db.flush import flush
from ...db.sql import Where, insert, last_number, where
from .arrays import Array

EVERYONE = -1
# Raise the last number when the arrays, or what they mean, change.
VERSION = f"{quoth.__version__} {len(schema.MIGRATIONS)} 2"
CHUNK_BYTES = 2**20
ALIGNMENT = 64
LEFT_FREE_BYTES = 256 * 2**20  # The disk's last room is for records.

_LOCK, _DRAFT = "index.lock", "draft"


class Key(NamedTuple):
    audience: int
    model: int | None

    @property
    def records(self) -> Where:
        return records_of(self.audience)


class Entry(NamedTuple):
    key: Key
    seq: int
    last_record: int
    version: str
    layout: str
    checksum: str | None

    @property
    def passages(self) -> int:
        """The first array has a row for each."""
        return int(json.loads(self.layout)[0][2][0])


def records_of(audience: int) -> Where:
    """It also suits `changes r`."""
    return Where() if audience == EVERYONE else where("r.audience = ?", audience)


def folder_of(file: Path) -> Path:
    return Path(f"{file.resolve()}-index")


def entries(db: apsw.Connection, key: Key | None = None) -> list[Entry]:
    which = _row_of(key) if key else Where()
    sql = f"""SELECT audience, nullif(model, 0), seq, last_record, version, layout, checksum
        FROM saved_indexes WHERE {which.sql}"""
    return [Entry(Key(*row[:2]), *row[2:]) for row in db.execute(sql, which.values)]


def usable(db: apsw.Connection, key: Key) -> Entry | None:
    """The entry, if this code can read its file and the log can bring that up to date."""
    for entry in entries(db, key):
        if entry.version == VERSION and entry.seq + 1 >= log_span(db)[0]:
            return entry if _is_there(db, entry) else None
    return None


def log_span(db: apsw.Connection) -> tuple[int, int]:
    """The first and the last change that the log still has."""
    sql = "SELECT (SELECT min(seq) FROM changes), (SELECT max(seq) FROM changes)"
    first, last = db.execute(sql).get
    return first or 0, last or 0


class File:
    """A saved index that is open. Until it is closed, it cannot be deleted."""

    def __init__(self, path: Path, entry: Entry) -> None:
        self.entry = entry
        self._handle = path.open("rb")

    @classmethod
    def of(cls, db: apsw.Connection, entry: Entry) -> "File | None":
        """None if it is lost or damaged."""
        with ExitStack() as on_fault, suppress(OSError, ValueError):  # The latter if it is empty.
            file = on_fault.enter_context(closing(cls(_path(db, entry), entry)))
            _lock(file._handle, "LOCK_SH")
            is_there = os.fstat(file._handle.fileno()).st_nlink > 0
            if is_there and xxhash.xxh3_128_hexdigest(file._mapped()) == entry.checksum:
                on_fault.pop_all()
                return file
        return None

    def arrays(self) -> dict[str, Array]:
        """With their spare rows. They are mapped, and what is changed in them stays private."""
        mapped = self._mapped()
        return {
            name: np.frombuffer(mapped, dtype, math.prod(shape), at).reshape(shape)
            for name, dtype, shape, at in self._places()
        }

    def copied(self) -> dict[str, Array] | None:
        """The same in memory of their own, unless the file can no longer be read."""
        arrays = {}
        with suppress(OSError, ValueError):
            for name, dtype, shape, at in self._places():
                self._handle.seek(at)
                arrays[name] = np.fromfile(self._handle, dtype, math.prod(shape)).reshape(shape)
            return arrays
        return None

    def close(self) -> None:
        if not self._handle.closed:
            with self._handle:
                _lock(self._handle, "LOCK_UN")  # A mapping that is left would keep the lock.

    def _places(self) -> Iterator[tuple[str, str, tuple[int, ...], int]]:
        at = 0
        for name, dtype, (rows, *width), spare in json.loads(self.entry.layout):
            yield name, dtype, (shape := (rows + spare, *width)), at
            at += _aligned(np.dtype(dtype).itemsize * math.prod(shape))

    def _mapped(self) -> mmap.mmap:
        return mmap.mmap(self._handle.fileno(), 0, access=mmap.ACCESS_COPY)


@contextmanager
def locked(database: Database) -> Iterator[None]:
    """Raises `Timeout` at once if another thread or process has the folder."""
    folder = folder_of(database.path)
    with FileLock(folder / _LOCK, timeout=0, mode=0o600):
        yield


def make_folder(database: Database) -> None:
    (folder := folder_of(database.path)).mkdir(mode=0o700, exist_ok=True)
    if not database.path.exists():  # Whoever deleted it may have passed the folder already.
        shutil.rmtree(folder)
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(database.path))


def write(
    database: Database, key: Key, seq: int, arrays: Mapping[str, Array], spare: Mapping[str, int]
) -> None:
    """Hold the lock from before the arrays caught up. Some are given `spare` rows of zeros."""
    folder = folder_of(database.path)
    needed = sum(array.nbytes for array in arrays.values()) + LEFT_FREE_BYTES
    if shutil.disk_usage(folder).free < needed:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))
    layout = [(name, a.dtype.str, a.shape, spare.get(name, 0)) for name, a in arrays.items()]
    try:
        checksum = _write_arrays(folder / _DRAFT, arrays, spare)
        (folder / _DRAFT).replace(folder / checksum)
        with database.write(durable=False) as db:
            row = {"audience": key.audience, "model": key.model or 0, "seq": seq}
            row["last_record"] = last_number(db, "records")
            about = {"version": VERSION, "layout": json.dumps(layout), "checksum": checksum}
            insert(db, "saved_indexes", row | about, "REPLACE")
    finally:
        clear_strays(database)


def note_unchanged(database: Database, key: Key, seq: int) -> None:
    with database.write(durable=False) as db:
        row = _row_of(key)
        db.execute(f"UPDATE saved_indexes SET seq = ? WHERE {row.sql}", (seq, *row.values))


def drop(database: Database, key: Key) -> None:
    with database.write(durable=False) as db:
        db.execute(f"DELETE FROM saved_indexes WHERE {_row_of(key).sql}", _row_of(key).values)
    clear_strays(database)


def withdraw(database: Database) -> bool:
    """For an erasure whose rows are gone: delete each index that may hold something of them.

    False while one is being saved, as that may have begun before the erasure, or is still mapped.
    """
    if not (folder := folder_of(database.path)).is_dir():
        return True
    try:
        with locked(database):
            with database.read() as db:
                rows = [_row_of(entry.key) for entry in entries(db) if _is_overtaken(db, entry)]
            for row in rows:
                with database.write(durable=False) as db:
                    sql = f"UPDATE saved_indexes SET checksum = NULL WHERE {row.sql}"
                    db.execute(sql, row.values)
            is_clear = clear_strays(database)
            flush(folder)
    except Timeout:
        return False
    except OSError as error:
        raise StorageError(f"{folder.name} cannot be cleared: {error.strerror}.") from error
    return is_clear


def clear_strays(database: Database) -> bool:
    """Older copies, what a crash left half written, and the indexes of another history.

    False if one of them is in use.
    """
    with database.read() as db:
        named = {_LOCK, *(entry.checksum for entry in entries(db))}
    held = filter(Path.is_file, folder_of(database.path).iterdir())
    strays = [path for path in held if path.name not in named]
    return sum(map(_delete, strays)) == len(strays)


def damage(db: apsw.Connection) -> str | None:
    """One that is missing is no fault: a backup or a copy of the file has none."""
    count = 0
    for entry in entries(db):
        if file := File.of(db, entry):
            file.close()
        else:
            count += _is_there(db, entry)
    return f"Saved indexes that are damaged: {count:,}." if count else None


def _is_overtaken(db: apsw.Connection, entry: Entry) -> bool:
    """Whether a record that it may hold has changed since, or the log can no longer tell."""
    since = where("r.seq > ? AND r.record <= ?", entry.seq, entry.last_record) & entry.key.records
    sql = f"SELECT EXISTS (SELECT 1 FROM changes r WHERE NOT vector_only AND {since.sql})"
    return entry.seq + 1 < log_span(db)[0] or bool(db.execute(sql, since.values).get)


def _write_arrays(path: Path, arrays: Mapping[str, Array], spare: Mapping[str, int]) -> str:
    """Nothing is flushed: the checksum shows what a power cut has spoiled."""
    checksum = xxhash.xxh3_128()
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        for name, array in arrays.items():
            for chunk in _chunks(array, spare.get(name, 0)):
                file.write(chunk)
                checksum.update(chunk)
    return checksum.hexdigest()


def _chunks(array: Array, spare: int) -> Iterator[bytes]:
    """Copies, since a vector may change between being written and being hashed."""
    flat = array.ravel().view(np.uint8)
    for at in range(0, len(flat), CHUNK_BYTES):
        yield flat[at : at + CHUNK_BYTES].tobytes()
    spare_bytes = spare * array.itemsize * math.prod(array.shape[1:])
    yield bytes(_aligned(len(flat) + spare_bytes) - len(flat))


def _aligned(size: int) -> int:
    return size + -size % ALIGNMENT


def _path(db: apsw.Connection, entry: Entry) -> Path:
    return folder_of(Path(db.filename)) / str(entry.checksum)


def _is_there(db: apsw.Connection, entry: Entry) -> bool:
    with suppress(OSError):
        return _path(db, entry).is_file()
    return False


def _delete(path: Path) -> bool:
    """False while it is in use."""
    if sys.platform == "win32":  # It refuses by itself.
        with suppress(PermissionError):
            path.unlink()
    else:
        with suppress(BlockingIOError), path.open("rb") as handle:
            _lock(handle, "LOCK_EX")
            path.unlink()
    return not path.exists()


def _lock(handle: BinaryIO, how: str) -> None:
    """`filelock` has no shared lock on a file that holds data."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(handle, getattr(fcntl, how) | fcntl.LOCK_NB)


def _row_of(key: Key) -> Where:
    return where("audience = ? AND model = ?", key.audience, key.model or 0)
