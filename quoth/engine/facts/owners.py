"""Facts, a few for each user, for a page that shows many users."""

from dataclasses import dataclass
from math import ceil
from typing import Any

from quoth.types.facts import FactPage, FactQuery

from .methods import FactMethods, listed


@dataclass(frozen=True, slots=True)
class FactsByUser:
    next: str | None
    results: list[tuple[str | None, FactPage]]


class OwnerMethods(FactMethods):
    def facts_by_user(self, room: int, /, **options: Any) -> FactsByUser:
        """Like `facts`, but it pages through users, by id. They share `room` for so many facts."""
        query = FactQuery.parse(options)
        wanted = listed(self.actor, query)
        sql = f"""SELECT DISTINCT r.user_id FROM records r INDEXED BY records_distilled_by_user
            WHERE r.user_id >= ? AND {wanted.sql} ORDER BY r.user_id LIMIT ?"""
        with self._database.query() as db:
            found = db.execute(sql, (query.cursor or "", *wanted.values, query.limit + 1))
            users: list[str] = [row[0] for row in found]
        each = ceil(room / max(1, min(len(users), query.limit)))
        asked = query.model_dump(exclude_defaults=True, exclude={"cursor"}) | {"limit": each}
        pages = [
            (user or None, self.facts(**asked | ({"user_id": user} if user else {"unnamed": True})))
            for user in users[: query.limit]
        ]
        return FactsByUser(users[query.limit] if len(users) > query.limit else None, pages)
