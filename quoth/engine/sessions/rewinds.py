"""Abandon the turns that a user went back on, known by the ids that their agent gave them."""

from typing import Annotated

from pydantic import Field

from quoth.types.common.validation import Input, Name, UserId
from quoth.types.selections import Changed

from ..db import access
from ..db.sql import one_of, where
from ..records.methods import RecordMethods


class Rewind(Input):
    user_id: UserId = None
    session_id: Name
    external_ids: Annotated[list[Name], Field(max_length=10_000, fail_fast=True)]


class RewindMethods(RecordMethods):
    def rewind(self, rewind: Rewind) -> Changed:
        """It can be repeated. A turn whose status someone has set is left as it is."""
        user_id = access.acting_user(self.actor, rewind.user_id) or access.UNNAMED
        turns = where("r.session_id = ? AND r.user_id = ?", rewind.session_id, user_id)
        turns &= one_of("r.external_id", rewind.external_ids)
        turns &= where("r.kind = 'message' AND r.status = 'active' AND r.status_at IS NULL")
        turns &= access.readable(self.actor) & access.writable(self.actor)
        return self._write(lambda db: self._set(db, turns, "abandoned", "The chat was rewound."))
