"""All that backups and `quoth doctor` know of how the control plane is stored."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection

from quoth.environment import BadSetting

from .. import database, startup
from ..postgres import transfer
from . import swap

NAME = database.FILE


def exists() -> bool:
    if _is_postgres():
        return bool(connection.introspection.table_names())
    return Path(connection.settings_dict["NAME"]).exists()


def require() -> None:
    """A mistyped folder must not pass for a healthy, empty one."""
    if not exists() and not swap.is_under_way(settings.QUOTH_DATA_DIR):
        raise BadSetting(
            f"{settings.QUOTH_DATA_DIR} has no control plane. Set QUOTH_DATA_DIR to the server's "
            "folder, or start one there with `quoth serve` or `quoth restore`."
        )


def damage() -> str | None:
    """Of PostgreSQL, only whether it answers. Its pages are for its own tools to check."""
    if _is_postgres():
        return None if exists() else "the database has no tables"
    with connection.cursor() as cursor:
        verdict = cursor.execute("PRAGMA integrity_check(1)").fetchone()[0]
    return None if verdict == "ok" else " ".join(verdict.split())


def back_up(path: Path) -> None:
    """One snapshot, taken while it is in use, and then verified."""
    if _is_postgres():
        transfer.save(path)
    else:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(path)])
    with closing(sqlite3.connect(path)) as copy:
        if (verdict := copy.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise DatabaseError(verdict)


@contextmanager
def restored_in(folder: Path) -> Iterator[None]:
    """Within the block, Django and the services work on the data in that folder, migrated."""
    usual, settings.QUOTH_DATA_DIR = settings.QUOTH_DATA_DIR, folder
    connection.close()
    try:
        with transfer.using_file(folder / NAME):
            startup.migrate()
            yield
    finally:
        settings.QUOTH_DATA_DIR = usual
    if _is_postgres():
        startup.migrate()
        transfer.rehearse(folder / NAME)  # While the projects' files are still untouched.
        (folder / NAME).rename(folder / swap.FOR_POSTGRES)
        (folder / f"{NAME}-journal").unlink(missing_ok=True)
        (folder / database.MARK).touch()


def _is_postgres() -> bool:
    return connection.vendor == "postgresql"
