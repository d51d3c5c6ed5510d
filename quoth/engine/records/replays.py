"""Answer a request that repeats an idempotency key."""

from quoth.types.erasure import Erasure
from quoth.types.records import Receipt, Record
from quoth.types.selections import Changed

from ..db import idempotency
from ..erasure import store as erasure
from . import reads
from .methods import RecordMethods


class ReplayMethods(RecordMethods):
    def require_first(self, attempt: idempotency.Attempt) -> None:
        """Raises `Repeated` if a write with this idempotency key has taken effect."""
        with self._database.read() as db:
            idempotency.require_first(db, attempt)

    def first_result(
        self, repeat: idempotency.Repeated, *, wait: bool
    ) -> Receipt | Record | Erasure | Changed:
        """What that write returned. A record or an erasure is given as it now stands."""
        outcome = repeat.outcome
        with self._database.read() as db:
            if "record" in outcome:
                return reads.get(db, self.actor, outcome["record"])
            if "erasure" in outcome:
                return erasure.receipt(db, self.actor, outcome["erasure"])
            if "changed" in outcome:
                return Changed(**outcome["changed"])
            stored = idempotency.stored_by(db, outcome)
        return Receipt(stored, embedded=self._is_embedded(stored, wait=wait))
