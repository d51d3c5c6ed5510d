"""`Memory`'s method that hands work to another agent."""

from dataclasses import replace
from typing import Unpack

import apsw

from quoth.types import keywords
from quoth.types.errors import InvalidInput, NotFound
from quoth.types.handovers import DONE, EVIDENCE, TODO, Handover, address
from quoth.types.records import Edit, NewRecord, Stored

from ..audit import store as audit
from ..db.access import Actor
from . import edits, reads, writes
from .drafts import Draft
from .methods import RecordMethods


class HandoverMethods(RecordMethods):
    def hand_over(self, /, text: str, **fields: Unpack[keywords.Handover]) -> Stored:
        """Leave a to-do that leads the brief of the agent `to`, until it is tagged `done`."""
        asked = Handover.parse({"text": text, **fields})
        given = asked.model_dump(exclude={"to", "evidence", "name"}, exclude_none=True)
        tags = [TODO, address(asked.to)]
        todo = {"kind": "note", "role": "assistant", "speaker": asked.name, "tags": tags}
        drafter = self._drafter()

        def store(db: apsw.Connection, actor: Actor, drafts: list[Draft]) -> list[Stored]:
            cited = [_cited(db, actor, *each) for each in enumerate(asked.evidence)]
            (stored,) = writes.store_all(db, actor, drafts)
            if stored.suppressed:
                return [stored]
            existing = edits.for_change(db, actor, stored.id)
            links = [(existing.pk, EVIDENCE, pk) for pk in cited if pk != existing.pk]
            db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", links)
            # A to-do that comes up again is open again, and may have a new addressee.
            kept = [tag for tag in reads.get(db, actor, stored.id).tags if tag != DONE]
            if fields := edits.edit(db, existing, Edit.parse({"tags": kept + tags}), None):
                audit.log(db, actor, "record.edited", records=[existing.pk], fields=fields)
            return [replace(stored, version=stored.version + bool(fields))]

        draft = drafter.draft(NewRecord.parse(given | todo), "")
        return self._store(drafter, [draft], wait=False, how=store).records[0]


def _cited(db: apsw.Connection, actor: Actor, number: int, record_id: str) -> int:
    try:
        return reads.locate(db, actor, record_id)
    except NotFound:
        raise InvalidInput("is not the id of a record", field=f"evidence[{number}]") from None
