"""The part of a move that is done by the node that the project comes to."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import UUID

import xxhash
from django.conf import settings
from filelock import FileLock

from accounts import nodes
from quoth.engine import waits
from quoth.engine.db.flush import flush
from quoth.engine.imports import uploads
from quoth.engine.recall.index import saved
from quoth.types.errors import Busy, Conflict, DiskFull, InvalidInput, StorageError

from ..projects import files
from ..replica import litestream
from ..usage import counters
from . import moves
from .peers import Closing, Opening, Piece

LEFT_FREE_BYTES = 100 * 1024**2


def place_of(project: UUID, part: str) -> Path:
    """Of one of a project's files, or of a folder of them."""
    file, log, _ = files.parts_of(project)
    kind, _, name = part.partition("/")
    folders = {"uploads": uploads.folder_of(file), "index": saved.folder_of(file)}
    return ({"db": file, "wal": log} | folders)[kind] / name


def arrivals_held() -> FileLock:
    """Hold it from finding that a project is not this node's, until its files have been changed."""
    return FileLock(settings.QUOTH_DATA_DIR / "arrivals.lock")


def open_move(move: UUID, given: Opening) -> None:
    with _expecting(move) as project:
        if given.is_replicated and not settings.QUOTH_REPLICA_URL:
            raise Conflict("It has no QUOTH_REPLICA_URL, so erasures would not reach the replica.")
        files.remove(project)
        if litestream.folder_of(files.path_of(project)).exists():
            raise Busy("Litestream still has the project's earlier file open.")
        if shutil.disk_usage(settings.QUOTH_DATA_DIR).free < given.bytes + LEFT_FREE_BYTES:
            raise DiskFull("Its disk has no room for the project.")


def take(move: UUID, piece: Piece, content: bytes) -> None:
    if xxhash.xxh3_128_hexdigest(content) != piece.checksum:
        raise InvalidInput("A piece was damaged on its way.")
    with _expecting(move) as project:
        (path := files.arriving_of(project) / piece.part).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        with path.open("r+b") as file:
            file.seek(piece.at)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # Now, and not while the project's writers wait.


def close_move(move: UUID, given: Closing) -> None:
    """Put the files in their places. They are not opened until this node is the owner."""
    with _expecting(move) as project:
        staged = files.arriving_of(project)
        for part in sorted(given.parts, key=lambda part: (part != "wal", part != "db")):
            if size := given.parts[part]:
                if (staged / part).stat().st_size < size:
                    raise StorageError(f"Only some of {part} has arrived.")
                os.truncate(staged / part, size)
                (place := place_of(project, part)).parent.mkdir(exist_ok=True)
                flush((staged / part).replace(place).parent)
        shutil.rmtree(staged)
        flush(files.folder())
        flush(settings.QUOTH_DATA_DIR)
    for name, counted in given.counters.items():
        with counters.shared(name) as tally:
            tally.clear()
            tally.update(counted)


@contextmanager
def _expecting(move: UUID) -> Iterator[UUID]:
    with waits.aside(), arrivals_held():
        nodes.require_in_service()
        if not (found := moves.under_way().filter(id=move, to=settings.QUOTH_NODE_ID).first()):
            raise Conflict("It was called off.")
        try:
            yield found.project_id
        except OSError as error:
            raise StorageError(f"Its files cannot be written: {error.strerror}.") from None
