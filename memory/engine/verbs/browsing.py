"""Read records without ranking them."""

from typing import Any

from ..inputs import EntityQuery, Listing, Period, Surroundings
from ..results import Record, RecordPage, Summary
from ..store import reading, tallies
from ..store.tallies import EntityPage
from .base import Verbs


class Browsing(Verbs):
    def get(self, record_id: str) -> Record:
        with self._database.read() as db:
            return reading.get(db, self.actor, record_id)

    def records(self, /, **options: Any) -> RecordPage:
        """One page of records. `Listing` lists the options."""
        listing = Listing.parse(options)
        with self._database.query() as db:
            return reading.list_records(db, self.actor, listing)

    def conversation(self, record_id: str, *, turns: int = 3) -> list[Record]:
        """A record with the turns before and after it."""
        turns = Surroundings.parse({"turns": turns}).turns
        with self._database.read() as db:
            return reading.around(db, self.actor, reading.locate(db, self.actor, record_id), turns)

    def entities(self, /, **options: Any) -> EntityPage:
        """Users, sessions, agents, workspaces or scopes. `EntityQuery` lists the options."""
        query = EntityQuery.parse(options)
        with self._database.query() as db:
            return tallies.entities(db, self.actor, query)

    def derived(self, record_id: str) -> list[Record]:
        """The latest facts and the like that were drawn from a record, in any state."""
        with self._database.read() as db:
            return reading.derived(db, self.actor, reading.locate(db, self.actor, record_id))

    def summary(self, *, days: int = 30) -> Summary:
        days = Period.parse({"days": days}).days
        with self._database.query() as db:
            return tallies.summarize(db, self.actor, days)
