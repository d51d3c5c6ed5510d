"""Store a batch of an import's items, adding only what is new and bringing back nothing erased."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

import apsw

from quoth.types.errors import Conflict, Forbidden, InvalidInput
from quoth.types.imports import Import, Skip
from quoth.types.records import NewRecord
from quoth.types.settings import Settings

from ..audit import store as audit
from ..compiler import backlog
from ..db import access
from ..db.access import Actor
from ..db.sql import where
from ..erasure import tombstones
from ..exports import export_parts, loader
from ..exports.export_format import ExportedRecord
from ..facts import capture
from ..records import writes
from ..records.drafts import Draft, Drafter, finish
from ..records.rows import pk_of
from ..settings import store as settings_store
from ..settings import users
from . import store as imports
from .items import ExportedItem, Item, Said

ERASED = "It was erased here, and does not come back."
CLASHES = "Another record has its external id, or one that it was derived from is not here."

Outcome = Literal["stored", "updated", "duplicate", "linked"] | Skip


@dataclass(frozen=True)
class PreparedItem:
    item: Item
    draft: Draft | None = None
    arrival: loader.Arrival | None = None


@dataclass(frozen=True, slots=True)
class ImportTask:
    """Items with all that preparing them takes, so that another process can do it."""

    items: list[Item]
    actor: Actor
    settings: Settings
    chosen: dict[str, str]
    """The fields that every record gets."""
    zones: dict[str, str]

    @classmethod
    def of(cls, db: apsw.Connection, found: Import, items: list[Item]) -> "ImportTask":
        actor, fields = imports.actor_of(db, found), {"user_id", "workspace", "scope"}
        owners = {item.fields.get("user_id") for item in items if isinstance(item, Said)}
        owners |= {found.choices.user_id, actor.user_id, access.UNNAMED}
        zones = {user: users.timezone_of(db, user) for user in owners if user is not None}
        chosen = found.choices.model_dump(include=fields, exclude_none=True)
        return cls(items, actor, settings_store.load(db), chosen, zones)

    def prepare(self) -> list[PreparedItem]:
        """The slow part, before the lock. A record that cannot be stored becomes a skip."""
        drafter = Drafter(self.actor, self.settings, self.zones)
        # A step at a time for all of them, as its code then stays in the processor's cache.
        parsed = [self._parse(item) for item in self.items]
        ready = [_prepare(drafter, *pair) for pair in parsed]
        finish(begun for one in ready if (begun := one.draft or one.arrival))
        return ready

    def _parse(self, item: Item) -> tuple[Item, NewRecord | ExportedRecord | None]:
        if isinstance(item, Skip) or (isinstance(item, ExportedItem) and item.again):
            return item, None
        if isinstance(item, ExportedItem):
            return item, item.record.model_copy(update=self.chosen) if self.chosen else item.record
        try:
            access.acting_user(self.actor, item.fields.get("user_id"))
            return item, NewRecord.parse(item.fields | self.chosen)
        except (InvalidInput, Forbidden) as fault:
            return _refused(item, fault), None


def _prepare(
    drafter: Drafter, item: Item, record: NewRecord | ExportedRecord | None
) -> PreparedItem:
    if isinstance(record, ExportedRecord):
        return PreparedItem(item, arrival=loader.prepare(record, drafter.settings))
    try:
        return PreparedItem(item, drafter.begin(record, "") if record else None)
    except (InvalidInput, Forbidden) as fault:
        return PreparedItem(_refused(item, fault))


class Batch:
    """Serves one transaction."""

    def __init__(self, db: apsw.Connection, task: ImportTask) -> None:
        self.users: Counter[str] = Counter()
        """How many records were written for each."""
        self._db, self._actor, self._settings = db, task.actor, task.settings
        self._has_tombstones = tombstones.are_any(db)
        self._added: list[int] = []
        self._revised: list[int] = []
        self._said: list[str] = []
        self._cut_off = 0
        self._parts: dict[str, export_parts.Part] = {}

    def store(self, found: Import, batch: list[PreparedItem]) -> None:
        outcomes = dict(enumerate(map(self._store, batch), start=found.done + 1))
        skips = {item: skip for item, skip in outcomes.items() if isinstance(skip, Skip)}
        counts = Counter[str](outcome for outcome in outcomes.values() if isinstance(outcome, str))
        counts["cut_off"] = self._cut_off
        imports.advance(self._db, found, counts, self._added, skips, found.done + len(batch))
        for action, records in ("record.imported", self._added), ("record.edited", self._revised):
            if records:
                audit.log(self._db, self._actor, action, records=records, import_id=found.id)
        if found.choices.compile is False:
            backlog.remove(self._db, [*self._added, *self._revised])
        capture.draw_from(self._db, self._said, self._settings)

    def _store(self, ready: PreparedItem) -> Outcome:
        if isinstance(item := ready.item, Skip):
            return item
        if isinstance(item, ExportedItem):
            return self._restore(item, ready.arrival)
        assert ready.draft
        try:
            return self._add(item, ready.draft)
        except (Conflict, Forbidden) as fault:  # Raised before anything is written.
            return _refused(item, fault)

    def _add(self, said: Said, draft: Draft) -> Outcome:
        db = self._db
        if said.repeats or (said.ids == "global" and self._is_in_another_session(said, draft)):
            return "duplicate"
        # It may have come without an id before.
        if self._has_tombstones and self._was_erased(_named(draft, None)):
            return Skip(said.place, ERASED)
        draft = self._apart_from_namesake(draft) if said.ids == "file" else draft
        stored = writes.store(db, self._actor, draft, syncing=writes.InSession())
        if stored.suppressed:
            return Skip(said.place, ERASED)
        pk = pk_of(db, stored.id) or 0
        if said.abandoned is not None:  # Unless someone has set its status here.
            db.execute(
                """UPDATE records SET status = ?1 WHERE pk = ?2 AND status != ?1
                AND status IN ('active', 'abandoned') AND status_at IS NULL""",
                ("abandoned" if said.abandoned else "active", pk),
            )
        if stored.duplicate:
            return "duplicate"
        self.users[draft.user_id] += 1
        self._cut_off += draft.cut_off
        self._said += [] if said.abandoned else [stored.id]
        (self._added if stored.version == 1 else self._revised).append(pk)
        return "stored" if stored.version == 1 else "updated"

    def _is_in_another_session(self, said: Said, draft: Draft) -> bool:
        if draft.content.digest not in self._texts_of(draft, in_session="!="):
            return False
        beside = (self._texts_of(_named(draft, name), in_session="!=") for name in said.beside)
        return not said.beside or any(beside)

    def _apart_from_namesake(self, draft: Draft) -> Draft:
        """Where another text has its id, it gets one of its own, and so overwrites nothing."""
        plain = draft.record.external_id or ""
        own = _named(draft, f"{plain[:240]}#{draft.content.digest.hex()[:12]}")
        if self._texts_of(own) or self._was_erased(own):
            return own
        taken = self._texts_of(draft)
        is_free = not taken or draft.content.digest in taken
        return draft if is_free or self._was_erased(draft) else own

    def _was_erased(self, draft: Draft) -> bool:
        return tombstones.resend_of(self._db, self._actor, draft) is not None

    def _texts_of(self, draft: Draft, in_session: str = "=") -> list[bytes]:
        place = (draft.record.external_id, draft.user_id, draft.session_id)
        named = where(
            f"r.external_id = ? AND r.user_id = ? AND r.session_id {in_session} ?", *place
        )
        named &= access.readable(self._actor)
        sql = f"""SELECT v.content_hash FROM records r INDEXED BY records_by_external_id
            CROSS JOIN versions v ON v.record = r.pk WHERE {named.sql}"""
        return [row[0] for row in self._db.execute(sql, named.values)]

    def _restore(self, item: ExportedItem, arrival: loader.Arrival | None) -> Outcome:
        db = self._db
        self._parts = self._parts or export_parts.describe(db)
        export_parts.require_known(self._parts, item.record)
        if arrival is None:
            loader.attach(db, item.record, self._parts)
            return "linked"
        outcome, pk = loader.store(db, tombstones.Seal(db), arrival)
        if pk:
            loader.attach(db, arrival.record, self._parts, is_new=True)
            self._added.append(pk)
            self._cut_off += arrival.cut_off
            self.users[arrival.record.user_id or ""] += 1
            return "stored"
        if outcome == "existing":
            return "duplicate"
        return Skip(item.place, ERASED if outcome == "suppressed" else CLASHES)


def _named(draft: Draft, external_id: str | None) -> Draft:
    return replace(draft, record=draft.record.model_copy(update={"external_id": external_id}))


def _refused(item: Item, fault: InvalidInput | Forbidden | Conflict) -> Skip:
    return Skip(item.place, f"Its {(fault.field or 'record').partition('[')[0]} {fault.message}.")
