"""Where the control plane is: a file in the data folder, or PostgreSQL."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from quoth import environment as env
from quoth.environment import BadSetting

FILE = "control.db"
MARK = "control.postgresql"  # An empty file, in a data folder whose control plane is there.
REPLICATED = "projects/.replicated"
LOCK_SECONDS = 20

_EXAMPLE = "postgresql://USER:PASSWORD@HOST:5432/DATABASE"


def chosen(data_folder: Path) -> dict[str, Any]:
    """An entry of Django's `DATABASES`."""
    url = env.text("QUOTH_DATABASE_URL")
    return on_postgres(url) if url else in_file(data_folder / FILE, _is_replicated(data_folder))


def in_file(path: Path, is_replicated: bool = False) -> dict[str, Any]:
    # Litestream needs the log. The race is in checkpoints, so those are then left to it.
    if_racy = (
        "PRAGMA wal_autocheckpoint = 0;" if is_replicated else "PRAGMA journal_mode = TRUNCATE;"
    )
    journal = "" if _can_use_wal() else if_racy
    return {
        "ENGINE": "quoth.server.sqlite" if is_replicated else "django.db.backends.sqlite3",
        "NAME": path,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": LOCK_SECONDS,
            "init_command": f"{journal} PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY",
        },
    }


def choose_journal(path: Path) -> None:
    """A write-ahead log, which the file remembers. Even reading with one takes room on the disk,
    so a start on a full disk goes without. Any other fault is left for Django to report."""
    if not (_can_use_wal() or _is_replicated(path.parent)):
        return
    try:
        _run(path, "PRAGMA journal_mode = WAL; SELECT count(*) FROM sqlite_schema")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_IOERR_SHMOPEN):
            _run(path, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = MEMORY")


def _is_replicated(data_folder: Path) -> bool:
    """A command may be run without the server's variables."""
    return bool(env.text("QUOTH_REPLICA_URL")) or (data_folder / REPLICATED).exists()


def _can_use_wal() -> bool:
    """Before 3.51.3, a rare race in SQLite's write-ahead log can damage a file."""
    return sqlite3.sqlite_version_info >= (3, 51, 3)


def _run(path: Path, script: str) -> None:
    with closing(sqlite3.connect(path, timeout=LOCK_SECONDS)) as db:
        db.executescript(script)


def on_postgres(url: str) -> dict[str, Any]:
    """A bad value is not repeated, as it may hold a password."""
    try:
        from psycopg import ProgrammingError, conninfo
    except ImportError:
        fix = "Install Quoth with its `postgres` extra."
        raise BadSetting(f"QUOTH_DATABASE_URL needs psycopg. {fix}") from None
    try:
        given = conninfo.conninfo_to_dict(url) if "://" in url else {}
    except ProgrammingError:
        given = {}
    # An unencoded @ or / in a password would spill it into the host or the name, and so the log.
    if not given.get("dbname") or "@" in f"{given.get('host')}{given['dbname']}":
        raise BadSetting(f"QUOTH_DATABASE_URL must be like {_EXAMPLE}, with symbols %-encoded.")
    named = {name.upper(): given.pop(name, "") for name in ("user", "password", "host", "port")}
    return {
        "ENGINE": "quoth.server.postgres",
        "NAME": given.pop("dbname"),
        **named,
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,  # So that a restart of the database fails no later request.
        "DISABLE_SERVER_SIDE_CURSORS": True,
        "OPTIONS": {
            "application_name": "quoth",
            "connect_timeout": 5,
            "tcp_user_timeout": 20_000,
            **given,
        },
    }


def require_as_before(data_folder: Path) -> None:
    """With the wrong control plane, every project's file would belong to no one."""
    is_postgres = bool(env.text("QUOTH_DATABASE_URL"))
    if (data_folder / (FILE if is_postgres else MARK)).exists():
        place, fix = (FILE, "Unset") if is_postgres else ("PostgreSQL", "Set")
        raise BadSetting(
            f"The control plane of {data_folder} is in {place}. {fix} QUOTH_DATABASE_URL. "
            "To move it, make a backup, and restore that into a new data folder."
        )
