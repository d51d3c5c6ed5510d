"""Export records with their whole history, and import them again."""

import shutil
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Unpack

from quoth.types import keywords
from quoth.types.errors import InvalidInput
from quoth.types.exports import ExportRequest, Imported

from ..audit import store as audit
from ..base import Methods
from ..db import access
from ..records import drafts
from . import export_format, export_parts, loader, other_lines, record_lines
from .export_format import ExportedRecord


class ExportMethods(Methods):
    def export(self, /, **options: Unpack[keywords.ExportRequest]) -> Iterator[bytes]:
        """JSON Lines, in pieces to write one after another."""
        access.require_unlimited(self.actor)
        request = ExportRequest.parse(options)
        user_id = request.user_id
        with self._database.read() as db:
            pks = record_lines.chosen(db, user_id)
        with self._database.write() as db:
            action = "user.exported" if user_id else "project.exported"
            audit.log(db, self.actor, action, user_id=user_id, reason=request.reason)
        about = {"exported_at": datetime.now(UTC).isoformat(), "user_id": user_id}
        others = other_lines.pages(self._database, user_id) if user_id else ()
        return export_format.sealed(about, record_lines.pages(self._database, pks, user_id), others)

    def load_export(self, file: IO[bytes]) -> Imported:
        """Import an export from a binary file. All of it is checked before any is stored.

        Each page is then one transaction. If that is cut short, loading it again adds the rest.
        """
        access.require_unlimited(self.actor)
        if not (hasattr(file, "seekable") and isinstance(file.read(0), bytes)):
            raise InvalidInput('must be a binary file, as from open(path, "rb")', field="file")
        if not file.seekable():
            with TemporaryFile(dir=self._database.path.parent) as spool:
                shutil.copyfileobj(file, spool)
                spool.seek(0)
                return self.load_export(spool)
        start = file.tell()
        records = export_format.verify(file)

        def pages() -> Iterator[list[ExportedRecord]]:
            file.seek(start)
            return export_format.pages(file, records)

        self._require_storable(pages())
        counts = sum(map(self._load_page, pages()), Counter[str]())
        if counts.pop("loose", 0):
            self._attach_forwards(pages())
        return Imported(**counts)

    def _require_storable(self, pages: Iterator[list[ExportedRecord]]) -> None:
        with self._database.read() as db:
            parts = export_parts.describe(db)
        for page in pages:
            for record in page:
                export_parts.require_known(parts, record)

    def _load_page(self, page: list[ExportedRecord]) -> Counter[str]:
        settings = self.settings()
        ready = [loader.prepare(record, settings) for record in page]
        drafts.finish(ready)
        return self._write(partial(loader.store_page, actor=self.actor, page=ready))

    def _attach_forwards(self, pages: Iterator[list[ExportedRecord]]) -> None:
        for page in pages:
            with self._database.write() as db:
                parts = export_parts.describe(db)
                for record in page:
                    loader.attach(db, record, parts)
