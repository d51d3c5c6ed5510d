"""Keep a node from writing to a project that has moved on. No Django: imports run without it.

The control plane is asked in every write, with the file's write lock held. A move changes the owner
with that same lock held, so no write falls between the last copy and the change. A node that is
replaced is not asked for its lock, so each write also asks again before it is acknowledged.
"""

import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import UUID

from quoth import environment as env
from quoth.engine import waits
from quoth.types.errors import Busy, StorageError

RESTORE_LOCK = int.from_bytes(b"quothr")
WAIT_SECONDS = 5

_LIMITS = {"application_name": "quoth", "connect_timeout": 5, "tcp_user_timeout": 20_000}


class Elsewhere(Busy):
    """The project's file is on another node."""

    def __init__(self, node: str | None = None) -> None:
        super().__init__(
            f"The project is on {f'the node {node}' if node else 'another node'}, which did not "
            "answer, or to which it has just moved. Try again."
        )


class NodeDown(StorageError):
    code = "node_down"
    retry_after = 5

    def __init__(self, node: str, how: str = "is down. Nothing was done") -> None:
        super().__init__(f"The project is on the node {node}, which {how}.")


def lock_of(project: UUID) -> int:
    """An advisory lock. It is held while a change of owner is yet to commit or roll back."""
    return project.int >> 65


def inode_of(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except FileNotFoundError:
        return None


@dataclass(frozen=True, slots=True)
class NodeFence:
    node: str
    project: UUID
    file: Path
    inode: int | None

    @property
    def is_of_the_file(self) -> bool:
        """False for a copy that left this node, even if the project has since come back."""
        return inode_of(self.file) == self.inode

    def before_write(self) -> None:
        from psycopg.sql import SQL

        # Two statements, as the second must see all that was committed before the locks were had.
        sql = """SELECT pg_try_advisory_xact_lock_shared({}), pg_try_advisory_xact_lock_shared({});
            SELECT EXISTS (SELECT 1 FROM accounts_project p JOIN accounts_node n ON n.id = p.node_id
                WHERE p.id = {} AND n.id = {} AND n.retired_at IS NULL)"""
        asked = SQL(sql).format(RESTORE_LOCK, lock_of(self.project), self.project, self.node)
        if (answers := _LINE.ask(asked)) is None:
            raise Busy(
                "This node cannot reach PostgreSQL, so it may not write. Nothing was stored."
            )
        (no_restore, no_move), (is_ours,) = answers
        if not no_restore:
            raise Busy("A backup is being restored. Nothing was stored.")
        if not (no_move and is_ours and self.is_of_the_file):
            raise Elsewhere

    def after_write(self) -> None:
        from psycopg.sql import SQL

        sql = "SELECT EXISTS (SELECT 1 FROM accounts_node WHERE id = {} AND retired_at IS NULL)"
        if _LINE.ask(SQL(sql).format(self.node)) != [(True,)]:
            raise StorageError(
                "This node was cut off or replaced as it wrote, so the change may not last."
            )


class _Line:
    """A connection of the process's own, so that no question is part of a longer transaction."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connection: Any = None
        self._process = 0

    def ask(self, statements: Any) -> list[Any] | None:
        """A row for each statement, or None if PostgreSQL cannot be reached."""
        import psycopg

        if not waits.acquire(self._lock, WAIT_SECONDS):
            return None
        try:
            for _ in range(2):  # The database may have restarted since the last question.
                try:
                    cursor = self._connected().execute(statements, prepare=False)
                    rows = [cursor.fetchone()]
                    while cursor.nextset():
                        rows.append(cursor.fetchone())
                    return rows
                except psycopg.OperationalError:
                    self._connection = None
            return None
        finally:
            self._lock.release()

    def _connected(self) -> Any:
        import psycopg

        if self._connection is None or self._process != os.getpid():
            given = psycopg.conninfo.conninfo_to_dict(env.text("QUOTH_DATABASE_URL"))
            options: dict[str, Any] = {**_LIMITS, **given}
            self._connection, self._process = (
                psycopg.connect(autocommit=True, **options),
                os.getpid(),
            )
        return self._connection


_LINE = _Line()
