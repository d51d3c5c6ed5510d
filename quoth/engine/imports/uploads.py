"""The files that wait to be imported. They lie beside the memory's file, and outside its backups.

An upload is kept only while its import is unfinished. An erasure ends every import whose upload
may hold what is erased, and is not complete until those uploads are gone.
"""

import errno
import os
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.errors import DiskFull, InvalidInput, StorageError
from quoth.types.imports import OWN_SESSION, UPLOAD_BYTES

from ..db.connection import Database
from ..db.sql import Where, one_of, where

ARRIVING = ".part"
ABANDONED_SECONDS = 600
OVERTAKEN = (
    "Something that the file may hold was erased, so the upload was removed too. "
    "Import the file again to go on: what was erased stays out."
)


class Marks:
    """The users and conversations in an upload, as bits. It may say yes wrongly, but never no."""

    BITS = 2**22

    def __init__(self, packed: bytes | None = None) -> None:
        self._bits = bytearray(zlib.decompress(packed) if packed else self.BITS // 8)

    def add(self, name: str) -> None:
        byte, bit = self._place(name)
        self._bits[byte] |= bit

    def __contains__(self, name: str) -> bool:
        byte, bit = self._place(name)
        return bool(self._bits[byte] & bit)

    def packed(self) -> bytes:
        return zlib.compress(self._bits)

    def _place(self, name: str) -> tuple[int, int]:
        byte, bit = divmod(zlib.crc32(name.encode(errors="replace")) % self.BITS, 8)
        return byte, 1 << bit


def mark_of(session_id: str | None, external_id: str | None) -> str:
    """The same for a stored record as for its place in a file, whatever the import was asked."""
    if session_id:
        return OWN_SESSION if session_id.startswith(OWN_SESSION) else session_id
    return (external_id or "").partition("#")[0]


def folder_of(memory_file: Path) -> Path:
    return Path(f"{memory_file}-uploads")


def receive(memory_file: Path, import_id: str, pieces: Iterable[bytes], room: int) -> Path:
    """Under a name that `sweep` leaves alone for as long as it grows."""
    path = folder_of(memory_file) / f"{import_id}{ARRIVING}"
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.touch(0o600)
        with path.open("wb") as file:
            for piece in pieces:
                require_room(file.tell() + len(piece), room)
                file.write(piece)
            file.flush()
            os.fsync(file.fileno())
    except BaseException as error:
        path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            kind = DiskFull if error.errno in (errno.ENOSPC, errno.EDQUOT) else StorageError
            raise kind(f"The upload cannot be kept: {error.strerror}.") from None
        raise
    return path


def require_room(size: int, room: int) -> None:
    if size > room:
        raise InvalidInput(
            f"A project's unfinished imports may hold {UPLOAD_BYTES / 1024**3:g} GB together. "
            "Finish or discard the others, or upload the conversations without their media."
        )


def sweep(database: Database) -> bool:
    """Remove every upload but those of unfinished imports, and those that are still arriving.

    False if one has to wait for the next sweep: Windows removes no file while it is being read.
    """
    folder, is_clear = folder_of(database.path), True
    if not folder.exists() or not (found := list(folder.iterdir())):
        return True
    with database.read() as db:  # After the listing: a file gets its name after its row exists.
        wanted = {row[0] for row in db.execute("SELECT id FROM imports WHERE finished_at IS NULL")}
    for path in found:
        try:
            with suppress(FileNotFoundError):
                is_fresh = time.time() - path.stat().st_mtime < ABANDONED_SECONDS
                if path.name not in wanted and not (path.suffix == ARRIVING and is_fresh):
                    path.unlink()
        except PermissionError:
            if os.name != "nt":
                raise
            is_clear = False
    return is_clear


def end(db: apsw.Connection, which: Where, status: str, error: str | None = None) -> None:
    """Drop all that these imports quote of their files. Follow it with `sweep`."""
    db.execute(
        f"""UPDATE imports SET status = ?, error = ?, finished_at = ?, marks = NULL,
            choices = json_remove(choices, '$.roles', '$.columns'),
            preview = json_set(
                json_remove(preview, '$.roles', '$.groups', '$.table', '$.doubts'),
                '$.samples', json('[]'))
        WHERE finished_at IS NULL AND {which.sql}""",
        (status, error, clock.now(), *which.values),
    )


def withdraw(
    db: apsw.Connection,
    records: Sequence[int],
    user_id: str | None = None,
    *,
    on_a_guess: bool = True,
) -> None:
    """End the imports whose uploads may hold these records, or anything of this user's.

    Without `on_a_guess`, an upload that is not the user's own must be known to name them. That is
    for a key with limits, which could otherwise end others' imports by erasing a note of its own.
    """
    sql = """SELECT i.pk, u.user_id, i.marks FROM imports i LEFT JOIN users u ON u.pk = i.user
        WHERE i.finished_at IS NULL"""
    unfinished: list[Any] = db.execute(sql).fetchall()
    if not unfinished:
        return
    wanted = one_of("pk", records)
    sql = f"SELECT user_id, session_id, external_id FROM records WHERE {wanted.sql}"
    erased: set[Any] = {(user_id, user_id)} if user_id else set()
    erased |= {(row[0], mark_of(row[1], row[2])) for row in db.execute(sql, wanted.values)}
    for pk, owner, packed in unfinished:
        marks = packed and Marks(packed)  # One that has not been read yet may hold anything.
        held = [user for user, mark in erased if not marks or mark in marks]
        if owner is None and not on_a_guess:
            held = [user for user in held if marks and (not user or user in marks)]
        if any(owner in (None, user) for user in held):
            end(db, where("pk = ?", pk), "failed", OVERTAKEN)
