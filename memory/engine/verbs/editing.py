"""Edit records, and look back over their versions."""

from typing import Annotated, Any

import apsw
from pydantic import Field

from ..errors import InvalidInput
from ..inputs import Edit
from ..paging import OPAQUE
from ..results import Record
from ..selectors import Rollback
from ..store import audit, capture, editing, history, reading, review
from ..store.drafts import Drafter
from ..store.history import History
from ..validation import Input
from .base import Verbs


class HistoryQuery(Input):
    limit: Annotated[int, Field(ge=1, le=50)] = 20
    cursor: Annotated[int, Field(ge=1, lt=2**31), OPAQUE] | None = None
    """The `next` of the page before."""


class Editing(Verbs):
    def edit(self, record_id: str, /, **changes: Any) -> Record:
        """Add a version with new `text`, `tags` or `metadata`, or change `expires_at`."""
        change = Edit.parse(changes)
        if not change.model_fields_set - {"version", "reason"}:
            raise InvalidInput("An edit needs text, tags, metadata or expires_at.")
        return self._edit(record_id, change, "record.edited")

    def roll_back(self, record_id: str, /, **options: Any) -> Record:
        """Add a version that repeats the earlier one `to_version`. None is ever taken away."""
        rollback = Rollback.parse(options)
        earlier = self.history(record_id, cursor=rollback.to_version + 1, limit=1).results[0]
        if earlier.version != rollback.to_version:
            raise InvalidInput(f"must be at most {earlier.version}", field="to_version")
        content = {"text": earlier.text, "tags": earlier.tags, "metadata": earlier.metadata}
        change = Edit.parse(content | {"version": rollback.version, "reason": rollback.reason})
        return self._edit(record_id, change, "record.rolled_back", to_version=earlier.version)

    def history(self, record_id: str, /, **options: Any) -> History:
        """A record's versions, each with what changed in it."""
        query = HistoryQuery.parse(options)
        with self._database.read() as db:
            pk = reading.locate(db, self.actor, record_id)
            return history.versions(db, pk, before=query.cursor, limit=query.limit)

    def _edit(self, record_id: str, change: Edit, action: str, **detail: Any) -> Record:
        with self._database.read() as db:
            record = reading.get(db, self.actor, record_id)
        settings = self.settings()
        change, content, redacted = Drafter(self.actor, settings).revision(change, record)

        def apply(db: apsw.Connection) -> Record:
            existing = editing.for_change(db, self.actor, record_id)
            if fields := editing.edit(db, existing, change, content):
                what: dict[str, Any] = detail | {"fields": fields}
                if redacted:
                    what["redacted"] = redacted
                audit.log(
                    db, self.actor, action, records=[existing.pk], reason=change.reason, **what
                )
            if "text" in fields:
                review.after_new_text(db, self.actor, existing.pk)
            edited = reading.get(db, self.actor, record_id)
            if "text" in fields and capture.has_findings(edited, settings):
                capture.draw_from(db, [edited.id], settings)
            return edited

        return self._write(apply)
