"""Django's PostgreSQL backend, with one writer at a time.

Services read and then write within a transaction: is this the last owner, is this slug free, is
this link unused. On SQLite that is safe because a transaction takes the write lock as it begins.
Doing the same here keeps it safe for every such rule, present and future. Reads take no lock, and
a recall or a write of memory only reads the control plane.
"""

from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.db.backends.postgresql import base, operations

from ..database import LOCK_SECONDS

_WRITE_LOCK = int.from_bytes(b"quoth")
PAUSED_SECONDS = 10  # A node that is paused inside a transaction must not hold up the others.


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_datetimefield_value(self, value: Any) -> Any:
        """ISO 8601 allows offsets up to 23:59, and PostgreSQL only up to 15:59."""
        return value.astimezone(UTC) if isinstance(value, datetime) else value


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations

    def set_autocommit(
        self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False
    ) -> None:
        """`atomic` turns autocommit off to begin its outermost block."""
        super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        if autocommit:
            return
        idle = f"SET LOCAL idle_in_transaction_session_timeout = '{PAUSED_SECONDS}s';"
        try:
            with self.wrap_database_errors:
                self.connection.execute(
                    f"{idle if settings.QUOTH_NODE else ''}"
                    f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s';"
                    f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
                )
        except BaseException:
            self.close()  # No block was entered, so nothing else would end the transaction.
            raise
