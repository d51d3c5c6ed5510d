"""Keep folders of documents in step. The caller reads the files: no path is opened here."""

from collections.abc import Callable
from typing import Unpack

import apsw

from quoth.types import keywords
from quoth.types.errors import InvalidInput, NotFound
from quoth.types.selections import Explained
from quoth.types.sources import (
    SECTIONS_PER_FILE,
    Documents,
    FileQuery,
    NewSync,
    Outage,
    Retired,
    Source,
    SourceFilePage,
    SourceName,
    SourcePage,
    SourceQuery,
    Sync,
    SyncedFile,
    SyncedFiles,
    UnreadFile,
)

from ..audit import store as audit
from ..base import Methods
from ..db.connection import let_others_write
from ..records import writes
from ..records.drafts import Drafter
from . import section_records, syncs
from . import store as sources
from .section_records import Split
from .store import SourceRow

SECTIONS_PER_STEP = 1000


class SourceMethods(Methods):
    def source_to_sync(self, /, **options: Unpack[keywords.SourceName]) -> Source:
        """The source that a sync of this `name` and `user_id` would change, with its patterns."""
        with self._database.read() as db:
            return sources.describe(db, self._named(db, SourceName.parse(options)))

    def begin_sync(self, /, **options: Unpack[keywords.NewSync]) -> Sync:
        """List a source's files, and learn which to send.

        It takes the place of any sync of that source that is under way.
        """
        asked = NewSync.parse(options)
        with self._database.write() as db:
            return syncs.begin(db, self.actor, asked)

    def sync_files(self, sync_id: str, /, **given: Unpack[keywords.Documents]) -> SyncedFiles:
        """Store some files, and retire what they no longer say."""
        batch, drafter = (
            Documents.parse(given),
            Drafter(self.actor, self.settings(), self._database),
        )
        if len({file.path for file in batch.files}) < len(batch.files):
            raise InvalidInput("must not list a path twice", field="files")
        with self._database.read() as db:
            source = sources.for_change(db, self.actor, sync_id, by="sync")
        problems = list(batch.problems)
        stored: list[SyncedFile] = []
        ready: list[Split] = []
        for file in batch.files:
            if len((split := Split(file, source, drafter)).sections) > SECTIONS_PER_FILE:
                detail = f"It has more than {SECTIONS_PER_FILE:,} sections. Divide it."
                problems.append(UnreadFile(path=file.path, detail=detail))
                continue
            ready.append(split)
            if sum(len(one.sections) for one in ready) >= SECTIONS_PER_STEP:
                stored, ready = stored + self._store_files(sync_id, ready, []), []
        stored += self._store_files(sync_id, ready, problems)
        unread = [SyncedFile(one.path, "unreadable", problem=one.detail) for one in problems]
        return SyncedFiles(source.user_id or None, stored + unread)

    def finish_sync(self, sync_id: str, /) -> Retired:
        """Retire the files that were not listed. It is refused while any are still to be sent."""

        def ready(db: apsw.Connection) -> SourceRow:
            source = sources.for_change(db, self.actor, sync_id, by="sync")
            syncs.require_all_sent(db, source)
            return source

        def end(db: apsw.Connection) -> Source:
            syncs.end(db, source := ready(db))
            if source.unfinished or source.synced_at is None:
                self._log(db, "source.synced", source)
            return sources.describe(db, sources.get(db, self.actor, source.id))

        retired = self._retire_gone(ready)
        return Retired(self._write(end), *retired)

    def report_outage(self, /, **options: Unpack[keywords.Outage]) -> Source:
        """Say that a source's folder cannot be read. What was stored from it is kept."""
        outage = Outage.parse(options)
        with self._database.write() as db:
            source = self._named(db, outage)
            syncs.note_outage(db, source, outage.detail)
            if source.unavailable is None:
                self._log(db, "source.unavailable", source)
            return sources.describe(db, sources.get(db, self.actor, source.id))

    def sources(self, /, **options: Unpack[keywords.SourceQuery]) -> SourcePage:
        """In order of name."""
        query = SourceQuery.parse(options)
        with self._database.read() as db:
            return sources.page(db, self.actor, query)

    def source(self, source_id: str) -> Source:
        with self._database.read() as db:
            return sources.describe(db, sources.get(db, self.actor, source_id))

    def source_files(
        self, source_id: str, /, **options: Unpack[keywords.FileQuery]
    ) -> SourceFilePage:
        query = FileQuery.parse(options)
        with self._database.read() as db:
            return sources.files(db, sources.get(db, self.actor, source_id), query)

    def remove_source(self, source_id: str, /, **why: Unpack[keywords.Explained]) -> Retired:
        """Retire all of its files. It leaves no tombstones, so the folder can be synced again."""
        reason = Explained.parse(why).reason

        def still_there(db: apsw.Connection) -> SourceRow:
            source = sources.for_change(db, self.actor, source_id)
            syncs.give_up(db, source)
            return source

        def remove(db: apsw.Connection) -> None:
            source = still_there(db)
            while syncs.retire_some(db, self.actor, source, reason):  # Synced meanwhile.
                pass
            self._log(db, "source.removed", source, reason)
            db.execute("DELETE FROM sources WHERE pk = ?", (source.pk,))

        before = self.source(source_id)
        retired = self._retire_gone(still_there, reason)
        self._write(remove)
        self._database.empty_log()
        return Retired(before, *retired)

    def _named(self, db: apsw.Connection, name: SourceName) -> SourceRow:
        if (source := syncs.named(db, self.actor, name)) is None:
            raise NotFound(f"There is no source called {name.name}.")
        return source

    def _store_files(
        self, sync_id: str, splits: list[Split], problems: list[UnreadFile]
    ) -> list[SyncedFile]:
        """In one transaction, so that no recall sees a file half changed."""
        with self._database.read() as db:
            held = [section_records.held(db, one.source, one.document.path) for one in splits]
        for split, known in zip(splits, held, strict=True):
            for name in split.sections.keys() - known.keys():
                split.draft(name)

        def apply(db: apsw.Connection) -> list[SyncedFile]:
            source = sources.for_change(db, self.actor, sync_id, by="sync")
            outcomes = [section_records.store(db, split) for split in splits]
            writes.log_stored(db, self.actor, [one for _, added, _ in outcomes for one in added])
            syncs.retire(db, self.actor, [pk for _, _, gone in outcomes for pk in gone])
            for problem in problems:
                syncs.note_problem(db, source, problem)
            return [outcome for outcome, _, _ in outcomes]

        return self._write(apply)

    def _retire_gone(
        self, source: Callable[[apsw.Connection], SourceRow], reason: str | None = None
    ) -> tuple[int, int]:
        """A few files to a transaction, so that other writers get turns."""
        files = sections = 0
        while step := self._write(lambda db: syncs.retire_some(db, self.actor, source(db), reason)):
            files, sections = files + step[0], sections + step[1]
            let_others_write()
        return files, sections

    def _log(
        self, db: apsw.Connection, action: str, source: SourceRow, reason: str | None = None
    ) -> None:
        user_id = source.user_id or None
        audit.log(db, self.actor, action, user_id=user_id, reason=reason, source_id=source.id)
