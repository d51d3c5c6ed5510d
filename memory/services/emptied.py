"""Tell a project's file that was cut to nothing from a new one, which SQLite cannot."""

from contextlib import suppress
from pathlib import Path
from uuid import UUID

from quoth.types.errors import StorageError

from ..models import Rollup


def refuse(path: Path) -> None:
    """Opening it would make a new memory of it, and hide the loss."""
    with suppress(FileNotFoundError):
        if not path.stat().st_size and _was_written_to(UUID(path.stem)):
            raise StorageError(
                f"{path.name} is damaged: it is empty, though records were written to it. "
                "Restore a backup, or delete the file to begin again."
            )


def _was_written_to(project: UUID) -> bool:
    return Rollup.objects.filter(project=project, records__gt=0).exists()
