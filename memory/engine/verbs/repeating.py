"""Answer a request that repeats an idempotency key."""

from ..results import Receipt, Record
from ..store import attempts, erasure, reading
from .lifecycle import Changed
from .remembering import Remembering


class Repeating(Remembering):
    def require_first(self, attempt: attempts.Attempt) -> None:
        """Raises `Repeated` if a write with this idempotency key has taken effect."""
        with self._database.read() as db:
            attempts.require_first(db, attempt)

    def first_result(
        self, repeat: attempts.Repeated, *, wait: bool
    ) -> Receipt | Record | erasure.Erasure | Changed:
        """What that write returned. A record or an erasure is given as it now stands."""
        outcome = repeat.outcome
        with self._database.read() as db:
            if "record" in outcome:
                return reading.get(db, self.actor, outcome["record"])
            if "erasure" in outcome:
                return erasure.receipt(db, self.actor, outcome["erasure"])
            if "changed" in outcome:
                return Changed(**outcome["changed"])
            stored = attempts.stored_by(db, outcome)
        return Receipt(stored, embedded=self._is_embedded(stored, wait=wait))
