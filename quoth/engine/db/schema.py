"""Bring a file up to this version's format, which is the number of the last migration.

A migration is a folder of scripts, one for each subject, that run in the order of their names.
A script is SQL, or Python with a function `run(db)`.
"""

import runpy
from pathlib import Path

import apsw

from quoth.types.errors import NewerFile, StorageError

APPLICATION_ID = 0x5154_4831  # "QTH1"
MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("[0-9]*"))


def check_format(db: apsw.Connection) -> int:
    """The file's format. Only reads, so that a file that is refused is left as it was."""
    application, version, tables = db.execute(
        """
        SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version
        """
    ).get
    if application != APPLICATION_ID and (application or version or tables):
        raise StorageError(f"{db.filename} is another program's SQLite file, not a Quoth memory.")
    if version > len(MIGRATIONS):
        raise NewerFile(
            f"{db.filename} has format {version}, and this version of Quoth reads formats up to "
            f"{len(MIGRATIONS)}. Upgrade Quoth. The file was not changed."
        )
    return int(version)


def migrate(db: apsw.Connection) -> None:
    """Run inside one write transaction, so that a crash leaves the old format whole."""
    done = check_format(db)
    for number, migration in enumerate(MIGRATIONS[done:], start=done + 1):
        for script in sorted(migration.glob("[0-9]*")):
            if script.suffix == ".py":
                runpy.run_path(str(script))["run"](db)
            elif script.suffix == ".sql":
                db.execute(script.read_text(encoding="utf-8")).fetchall()
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number}")
