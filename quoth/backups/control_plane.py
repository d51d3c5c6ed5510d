"""All that backups and `quoth doctor` know of how the control plane is stored: an SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from .. import startup
from ..environment import BadSetting
from . import swap

NAME = "control.db"


def exists() -> bool:
    return Path(connection.settings_dict["NAME"]).exists()


def require() -> None:
    """A mistyped folder must not pass for a healthy, empty one."""
    if not exists() and not swap.is_under_way(settings.QUOTH_DATA_DIR):
        raise BadSetting(
            f"{settings.QUOTH_DATA_DIR} has no control plane. Set QUOTH_DATA_DIR to the server's "
            "folder, or start one there with `quoth serve` or `quoth restore`."
        )


def migrate() -> None:
    """For a caller that already holds `migrate.lock`."""
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", interactive=False, verbosity=0)


def damage() -> str | None:
    with connection.cursor() as cursor:
        verdict = cursor.execute("PRAGMA integrity_check(1)").fetchone()[0]
    return None if verdict == "ok" else " ".join(verdict.split())


def back_up(path: Path) -> None:
    """One snapshot, taken while it is in use, and then verified."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(path)])
    with closing(sqlite3.connect(path)) as copy:
        if (verdict := copy.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise DatabaseError(verdict)


@contextmanager
def restored_in(folder: Path) -> Iterator[None]:
    """Within the block, Django and the services work on the data in that folder, migrated."""
    usual = settings.QUOTH_DATA_DIR, connection.settings_dict["NAME"]
    connection.close()
    settings.QUOTH_DATA_DIR, connection.settings_dict["NAME"] = folder, folder / NAME
    try:
        startup.prepare()
        yield
    finally:
        connection.close()
        settings.QUOTH_DATA_DIR, connection.settings_dict["NAME"] = usual
