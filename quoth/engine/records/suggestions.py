"""A few records for a search box, at a cost that does not grow with the number that match."""

from quoth.types.records import Listing, Record

from ..base import Methods
from ..db import access
from . import reads, search

CANDIDATES = 50


class SuggestionMethods(Methods):
    def suggest(self, q: str, limit: int) -> list[Record]:
        """Those that `q` names, in any state, then the latest active ones that hold its words."""
        Listing.parse({"q": q, "limit": limit})
        named = search.some_named(q, limit) & access.readable(self.actor)
        worded = search.latest_worded(q, CANDIDATES) & reads.listed(self.actor, Listing())
        worded &= search.matching(search.starred(q), loose=False, among_few=True)
        found: list[int] = []
        with self._database.query() as db:
            for wanted in named, worded:
                sql = f"""SELECT r.pk FROM records r NOT INDEXED WHERE {wanted.sql}
                    ORDER BY r.pk DESC LIMIT ?"""
                found += [row[0] for row in db.execute(sql, (*wanted.values, limit))]
            return reads.fetch(db, self.actor, list(dict.fromkeys(found)))
