"""What a node tells the others of a project that it owns."""

import shutil
import tempfile
from pathlib import Path
from typing import BinaryIO
from uuid import UUID

from django.conf import settings

from quoth.engine import waits

from ..projects import files
from . import placement

PREFIX = ".lent-"


def count(project: UUID) -> int:
    placement.require_here(project)
    with files.OPEN.use(project) as memory:
        return memory.records(status="all", limit=1).count


def copy(project: UUID) -> tuple[BinaryIO, int]:
    """A verified copy that has no name on the disk, and how many records it has."""
    placement.require_here(project)
    scratch = tempfile.TemporaryDirectory(prefix=PREFIX, dir=settings.QUOTH_DATA_DIR)
    with scratch as folder, waits.aside(), files.OPEN.use(project) as memory:
        records = memory.back_up(path := Path(folder, "copy"))
        return path.open("rb"), records


def clear_left_over() -> None:
    """As the server starts. Later erasures would not reach a copy that a kill left."""
    for folder in settings.QUOTH_DATA_DIR.glob(f"{PREFIX}*"):
        shutil.rmtree(folder)
