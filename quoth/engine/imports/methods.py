"""Import a history: keep its upload, store what a reader finds in it, and undo that."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import apsw

from quoth.types.common import clock
from quoth.types.common.paging import Paging
from quoth.types.common.validation import to_json
from quoth.types.common.zones import DEFAULT_ZONE
from quoth.types.erasure import Erasure
from quoth.types.errors import Conflict, Forbidden, InvalidInput, QuothError
from quoth.types.imports import (
    PREVIEW_HOURS,
    QUOTH,
    DateOrder,
    Doubt,
    Import,
    ImportChoices,
    ImportPage,
    NewImport,
    Preview,
    SkipPage,
)
from quoth.types.selections import Explained

from ..audit import store as audit
from ..base import Methods
from ..compiler import estimates
from ..db import access
from ..db.access import Actor
from ..db.sql import Where, where
from ..embeddings import vectors
from ..erasure import store as erasure
from ..jobs import store as jobs
from ..records import selections
from ..redaction import redactor
from ..settings import store as settings_store
from ..settings import users
from . import batches, uploads
from . import store as imports
from .items import Item

SAMPLE_LENGTH = 300
_WHOLE_PROJECT = (
    "A Quoth export carries owners, scopes and states, so a key that is limited to a user or "
    "scopes cannot import one."
)


class ImportMethods(Methods):
    """An import is `reading`, `ready`, `running`, and then finished. The server moves it along."""

    _scrubbed: Callable[[str], Erasure]

    def begin_import(self, pieces: Iterable[bytes], size: int = 0, /, **options: Any) -> Import:
        """Keep an upload, of `size` bytes if that is known. `NewImport` lists the options."""
        asked, import_id = NewImport.parse(options), str(uuid4())
        choices = imports.permitted(self.actor, asked)
        with self._database.read() as db:
            uploads.require_room(size, room := imports.room(db))
            choices = _with_zone(db, choices)
        arrived = uploads.receive(self._database.path, import_id, pieces, room)
        try:
            with self._database.write() as db:
                uploads.require_room(size := arrived.stat().st_size, imports.room(db))
                about = {"name": asked.name and self._redacted(asked.name), "starts": asked.start}
                about |= imports.as_columns(db, self.actor, choices)
                imports.add(db, id=import_id, bytes=size, **about)
            arrived.rename(self.upload_of(import_id))
        finally:
            arrived.unlink(missing_ok=True)
        uploads.sweep(self._database)  # An erasure may have come between the row and the name.
        return self.get_import(import_id)

    def start_import(self, import_id: str, /, **options: Any) -> Import:
        """Store what its preview showed. `ImportChoices` lists the options."""
        asked = ImportChoices.parse(options).model_dump(exclude_none=True)
        with self._database.write() as db:
            found = _waiting(db, self.actor, import_id)
            choices = imports.permitted(self.actor, found.choices.model_copy(update=asked))
            if choices.columns == found.choices.columns:
                found = replace(found, choices=_with_zone(db, choices))
                choices = imports.in_earlier_zone(db, self.actor, found)
                _start(db, self.actor, replace(found, choices=choices))
            else:
                _read_again(db, self.actor, found.id, choices, starts=True)
        return self.get_import(import_id)

    def revise_import(self, import_id: str, /, **options: Any) -> Import:
        """Make its preview again, with these `ImportChoices` in place of the earlier ones."""
        choices = imports.permitted(self.actor, ImportChoices.parse(options))
        with self._database.write() as db:
            _read_again(
                db, self.actor, _waiting(db, self.actor, import_id).id, choices, starts=False
            )
        return self.get_import(import_id)

    def cancel_import(self, import_id: str) -> Import:
        """Stop it and remove its upload. What it has stored stays."""
        with self._database.write() as db:
            self._cancel(db, imports.get(db, self.actor, import_id))
        uploads.sweep(self._database)
        return self.get_import(import_id)

    def undo_import(self, import_id: str, /, **why: Any) -> Erasure:
        """Erase the records that it added. They leave no tombstone, and can be imported again."""
        reason = Explained.parse(why).reason

        def apply(db: apsw.Connection) -> str:
            self._cancel(db, found := imports.get(db, self.actor, import_id))
            imports.change(db, found.id, status="undone", error=None)
            records = selections.pks(db, self._undoable(found))
            audit.log(db, self.actor, "import.undone", import_id=found.id)
            return erasure.begin(db, self.actor, records, reason, for_good=False)

        return self._scrubbed(self._write(apply))

    def preview_undo(self, import_id: str) -> Erasure:
        with self._database.read() as db:
            found = imports.get(db, self.actor, import_id)
            return erasure.preview(db, selections.pks(db, self._undoable(found)), self.actor)

    def get_import(self, import_id: str) -> Import:
        with self._database.read() as db:
            found = imports.get(db, self.actor, import_id)
            if found.status == "ready" and (seen := found.preview):  # These change as it waits.
                seen.imported_before = imports.earlier(db, self.actor, seen.opening)
                if not self.actor.is_limited:
                    size = (seen.characters, seen.conversations)
                    seen.compiling = estimates.of_text(self.settings(), *size)
        return found

    def imports(self, /, **options: Any) -> ImportPage:
        with self._database.read() as db:
            return imports.page(db, self.actor, Paging.parse(options))

    def import_skips(self, import_id: str, /, **options: Any) -> SkipPage:
        """In the order of the file."""
        with self._database.read() as db:
            found = imports.get(db, self.actor, import_id)
            return imports.skips(db, found.id, Paging.parse(options))

    # What follows is for the job that reads uploads.

    def upload_of(self, import_id: str) -> Path:
        return uploads.folder_of(self._database.path) / import_id

    def tend_imports(self) -> list[Import]:
        """The unfinished ones, after clearing away previews that nobody came back to."""
        access.require_unlimited(self.actor)
        with self._database.read() as db:
            unfinished = imports.unfinished(db)
        for found in unfinished:
            seconds = (clock.now() - clock.to_micros(found.created_at)) / clock.SECOND
            if found.status == "ready" and seconds > PREVIEW_HOURS * 3600:
                self.end_import(found.id, f"It was not started within {PREVIEW_HOURS} hours.")
            elif seconds > uploads.ABANDONED_SECONDS and not self.upload_of(found.id).exists():
                self.end_import(found.id, "Its upload is gone. Import the file again to go on.")
        uploads.sweep(self._database)
        return unfinished

    def show_import(
        self, import_id: str, preview: Preview, orders: dict[int, DateOrder], marks: uploads.Marks
    ) -> None:
        """Give it the preview from a first reading, and start it if that was asked for."""
        samples = [
            replace(
                sample,
                text=self._redacted(sample.text)[:SAMPLE_LENGTH],
                speaker=sample.speaker and sample.speaker[:SAMPLE_LENGTH],
            )
            for sample in preview.samples
        ]
        shown = imports.PREVIEWS.dump_json(replace(preview, samples=samples)).decode()
        with self._database.write() as db:
            if (found := imports.get(db, self.actor, import_id)).status != "reading":
                return
            read = {"preview": shown, "orders": to_json(orders), "marks": marks.packed()}
            imports.change(db, import_id, status="ready", **read)
            actor = imports.actor_of(db, found)
            _require_reach(actor, preview)
            starts = db.execute("SELECT starts FROM imports WHERE id = ?", (import_id,)).get
            found = replace(found, preview=preview)
            if (choices := imports.in_earlier_zone(db, actor, found)) is not found.choices:
                _read_again(db, actor, import_id, choices, starts=starts)
            elif starts and preview.doubts:
                raise InvalidInput(_advice(preview.doubts[0]))
            elif starts and (found.choices.dates or not preview.date_question):
                _start(db, actor, found)

    def date_orders(self, import_id: str) -> dict[int, DateOrder]:
        with self._database.read() as db:
            orders = db.execute("SELECT orders FROM imports WHERE id = ?", (import_id,)).get
        return {int(file): order for file, order in json.loads(orders or "{}").items()}

    def import_task(self, import_id: str, items: list[Item]) -> batches.ImportTask:
        with self._database.read() as db:
            return batches.ImportTask.of(db, imports.get(db, self.actor, import_id), items)

    def store_import(
        self,
        import_id: str,
        after: int,
        task: batches.ImportTask,
        ready: list[batches.PreparedItem],
    ) -> Counter[str]:
        """Store what a task prepared, which follows `after` items. Counts each user's records."""
        # Only the commit that ends an import waits for the disk: until then its upload is kept.
        with (
            self._database.write(durable=False) as db,
            vectors.embedding_new_passages(db, jobs.BACKGROUND),
        ):
            found = imports.get(db, self.actor, import_id)
            if (found.status, found.done) != ("running", after):
                raise Conflict("The import has been stopped, or is being run elsewhere.")
            if settings_store.load(db) != task.settings:
                raise Conflict("The settings have changed since these items were redacted.")
            (batch := batches.Batch(db, task)).store(found, ready)
        return batch.users

    def end_import(self, import_id: str, fault: QuothError | str | None = None) -> None:
        with self._database.write() as db:
            uploads.end(db, _this(import_id), "failed" if fault else "complete", _said(fault))
        uploads.sweep(self._database)

    def _cancel(self, db: apsw.Connection, found: Import) -> None:
        if not found.finished_at:
            uploads.end(db, _this(found.id), "cancelled")
            audit.log(db, self.actor, "import.cancelled", import_id=found.id)

    def _undoable(self, found: Import) -> Where:
        reach = access.readable(self.actor) & access.writable(self.actor)
        return imports.added_by(found.id) & (reach if self.actor.is_limited else Where())

    def _redacted(self, text: str) -> str:
        return redactor.clean(self.settings(), text)[0]


def _with_zone(db: apsw.Connection, choices: ImportChoices) -> ImportChoices:
    """Unless one was chosen, times follow the zone of the user, or else of the project."""
    zone = choices.timezone or users.timezone_of(db, choices.user_id)
    return choices if zone == DEFAULT_ZONE else choices.model_copy(update={"timezone": zone})


def _waiting(db: apsw.Connection, actor: Actor, import_id: str) -> Import:
    if (found := imports.get(db, actor, import_id)).status != "ready":
        raise Conflict(f"This import is {found.status}, so it cannot be started or changed.")
    return found


def _read_again(
    db: apsw.Connection, actor: Actor, import_id: str, choices: ImportChoices, *, starts: bool
) -> None:
    chosen = imports.as_columns(db, actor, _with_zone(db, choices))
    imports.change(
        db, import_id, status="reading", starts=starts, preview=None, marks=None, **chosen
    )


def _start(db: apsw.Connection, actor: Actor, found: Import) -> None:
    assert found.preview
    _require_reach(actor, found.preview)
    if (question := found.preview.date_question) and not found.choices.dates:
        raise InvalidInput(f"must be day-first or month-first: {question}", field="dates")
    imports.change(db, found.id, status="running", **imports.as_columns(db, actor, found.choices))
    about: dict[str, Any] = {"import_id": found.id, "formats": found.preview.formats}
    audit.log(db, actor, "import.started", user_id=found.choices.user_id, **about)


def _advice(doubt: Doubt) -> str:
    """An error is kept, and an unknown role may be a person's name. So it is not quoted."""
    if doubt.option == "roles":
        advice = "Say in `roles` whether it is user, assistant, other, tool or system"
    else:
        advice = f"Give `columns`, as in {to_json({doubt.name: doubt.value})}"
    return f"{doubt.reason} {advice}, or choose in the preview."


def _require_reach(actor: Actor, preview: Preview) -> None:
    if actor.is_limited and QUOTH in preview.formats:
        raise Forbidden(_WHOLE_PROJECT)


def _this(import_id: str) -> Where:
    return where("id = ?", import_id)


def _said(fault: QuothError | str | None) -> str | None:
    return None if fault is None else str(fault)
