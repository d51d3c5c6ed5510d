"""Django's SQLite backend, whose writers wait at the replica's gate."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base

from quoth.engine.db import gate


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *given: Any, **named: Any) -> None:
        super().__init__(*given, **named)
        self.execute_wrappers.append(self._through_gate)

    def _through_gate(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if self.connection.in_transaction or sql.startswith("SELECT"):
            return execute(sql, *rest)
        with gate.passed(Path(self.settings_dict["NAME"])):
            return execute(sql, *rest)
