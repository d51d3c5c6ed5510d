"""What a server needs of a file, to complete its erasures in a replica."""

import json
from collections.abc import Collection
from functools import partial

from quoth.types.common import clock

from ..backups import integrity
from ..base import Methods
from ..db import snapshots
from ..db.sql import one_of


class ReplicaMethods(Methods):
    def erasures_awaiting_replica(self) -> list[str]:
        sql = """SELECT json_group_array(id) FROM erasures
            WHERE completed_at IS NULL AND scrubbed_at IS NOT NULL"""
        with self._database.read() as db:
            return list(json.loads(db.execute(sql).get))

    def damage(self) -> str | None:
        return snapshots.query(self._database, partial(integrity.damage, pragma="quick_check"))

    def empty_log(self) -> bool:
        """Once it is true, the file holds nothing of the erasures that were awaiting a replica."""
        return self._database.empty_log()

    def complete_erasures(self, erasures: Collection[str]) -> None:
        done = one_of("id", erasures)
        with self._database.write() as db:
            sql = f"UPDATE erasures SET completed_at = ? WHERE completed_at IS NULL AND {done.sql}"
            db.execute(sql, (clock.now(), *done.values))
