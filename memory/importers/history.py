"""Read an upload as one stream of records and skips. It is the same stream at every reading."""

from array import array
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import UTC
from itertools import chain
from pathlib import Path
from typing import Any, TextIO
from zoneinfo import ZoneInfo

from quoth.charsets import open_text, read_lines
from quoth.engine.exports import export_format
from quoth.engine.imports.items import ExportedItem, Item
from quoth.types.errors import InvalidInput
from quoth.types.imports import DateOrder, DateQuestion, Doubt, ImportChoices, Skip, TableLayout
from quoth.types.records import DERIVED_FROM

from . import columns, formats, json_entries, tables
from .archives import DAMAGE, DAMAGED, PASSED_OVER, ArchivedFile, TooLarge, Unpacker
from .base import OpenFile, Recent, label
from .cast import Cast
from .formats import Format
from .json_entries import Entry
from .readers import dumps
from .sightings import Sightings
from .times import Times

BESIDE = "It lies beside an export or transcripts. If it holds messages, import it by itself."


class UploadedHistory:
    """Its attributes are complete once it has been read to the end."""

    def __init__(
        self,
        upload: Path,
        name: str | None = None,
        choices: ImportChoices | None = None,
        orders: dict[int, DateOrder] | None = None,
        groups: Collection[int] = (),
        owners: Collection[str] = (),
    ) -> None:
        self.formats: dict[Format, None] = {}
        self.notes: dict[str, None] = {}
        self.orders = dict(orders or {})
        """By the number of the file. It gains those that a file's own dates show."""
        self.question: DateQuestion | None = None
        self.table: TableLayout | None = None
        self.doubt: Doubt | None = None
        self.has_local_times = False
        self._name, self._choices = name or "", choices or ImportChoices()
        self._unpacker, self._seen = Unpacker(upload), Recent()
        self.cast = Cast(self._choices.roles or {}, self._choices.user_id, {*groups}, owners)

    def __iter__(self) -> Iterator[Item]:
        first_fault, has_pages = None, False
        directory: dict[str, dict[str, Any]] = {}
        for number, member in enumerate(self._unpacker.members(self._name)):
            name = label(member.name) or ""
            within = f"{name}: " if member.is_inside else ""
            zone = ZoneInfo(self._choices.timezone) if self._choices.timezone else UTC
            times = Times(self.orders.get(number) or self._choices.dates, zone)
            workspace = label(member.workspace)
            reading = OpenFile(name, times, workspace, self.notes, self._seen, self.cast)
            reading.path = f"{self._name}/{name}" if member.is_inside else name
            reading.directory = directory
            try:
                for item in self._read(member, reading):
                    yield replace(item, place=within + item.place) if within else item
            except TooLarge:
                raise
            except (InvalidInput, *DAMAGE) as fault:
                said = fault.message if isinstance(fault, InvalidInput) else DAMAGED
                if not member.is_inside:
                    raise InvalidInput(said) from None
                if said != PASSED_OVER:
                    first_fault = first_fault or f"{within}{said}"
                has_pages |= name.lower().endswith(".html")
                reason = PASSED_OVER if isinstance(fault, formats.Sidecar) else said
                yield Skip(name, reason.removesuffix(formats.INSTEAD).strip())
            self._settle_dates(number, times, within)
        if not self.formats:
            advice = [formats.NOT_HTML if has_pages else None, first_fault]
            said = " ".join(filter(None, advice)) or formats.INSTEAD
            raise InvalidInput(f"The archive holds no history. {said}")

    def _settle_dates(self, number: int, times: Times, within: str) -> None:
        if times.question and times.evident_order:
            self.orders[number] = times.evident_order
            self.notes[f"Dates are read {times.evident_order}, as others in the file are."] = None
        elif times.question and times.is_dotted:
            self.notes["Dates with dots are read day-first, unless an order is given."] = None
        elif times.question and not self.question:
            self.question = replace(times.question, place=within + times.question.place)
        self.has_local_times |= times.has_local
        if times.has_local and not self._choices.timezone:
            self.notes["Times with no offset are read as UTC, unless a time zone is given."] = None

    def _read(self, member: ArchivedFile, reading: OpenFile) -> Iterator[Item]:
        if (file := member.file) is None:
            raise InvalidInput(member.fault or DAMAGED)
        with open_text(file, formats.INSTEAD) as text:
            yield from self._read_text(text, member, reading)

    def _read_text(self, text: TextIO, member: ArchivedFile, reading: OpenFile) -> Iterator[Item]:
        head = text.read(65_536).lstrip("\ufeff")
        if found := formats.of_head(head):
            entries = found.entries(text)
        elif json_entries.looks_like_json(head):
            formats.require_no_directory(json_entries.entries(text), reading)
            is_chosen = "text" in columns.tidy(self._choices.columns or {})
            found = formats.of_json(json_entries.entries(text), is_text_chosen=is_chosen)
            entries = found.entries(text)
        elif dumps.is_mem0_markdown(head):
            found, entries = formats.MEM0, dumps.markdown_entries(read_lines(text))
        else:
            found, entries = self._table(text, head, member)
        is_plain = found in (formats.MESSAGES, formats.TABLE)
        if is_plain and any(known.has_sidecars for known in self.formats):
            raise InvalidInput(BESIDE)
        self.formats[found], reading.has_people = None, found.has_people
        if found is formats.OWN:
            return self._own_export(read_lines(text))
        return (
            self._plain(found, entries, member, reading)
            if is_plain
            else found.read(entries, reading)
        )

    def _plain(
        self, found: Format, entries: Iterator[Entry], member: ArchivedFile, reading: OpenFile
    ) -> Iterator[Item]:
        """JSON has no header, so its columns are known only once it has been read."""
        chosen = self._choices.columns or {}
        reading.columns = seen = Sightings(columns.tidy(chosen))
        yield from found.read(entries, reading)
        self.doubt = self.doubt or columns.doubt_about(seen)
        if not self.table and (
            not member.is_inside or {*seen.chosen.values()} <= {"", *seen.values}
        ):
            self.table = columns.layout(list(seen.values), chosen)

    def _table(
        self, text: TextIO, head: str, member: ArchivedFile
    ) -> tuple[Format, Iterator[Entry]]:
        """An archive may hold any number of other tables, so none of those is guessed at."""
        chosen = self._choices.columns or {}
        layout, rows = columns.read(text, head, member.name, chosen, may_guess=not member.is_inside)
        if (first := next(rows, None)) is None:
            raise InvalidInput("The table has a header, but no rows. Export it again.")
        entries = (
            Entry(f"line {row.line}", row.cells, fault=row.fault and f"It {row.fault}.")
            for row in chain([first], rows)
        )
        if not chosen and dumps.has_mem0_fields(layout.columns):
            return formats.MEM0, entries
        self.table = self.table or layout
        if layout.is_guessed:
            guessed = {**chosen, "text": layout.used["text"]}
            self._choices = self._choices.model_copy(update={"columns": guessed})
        return formats.TABLE, entries

    def _own_export(self, lines: Iterator[str]) -> Iterator[Item]:
        """Its checksum is of the lines as they were written, however they were saved since."""
        written = (line.strip() for line in lines if line.strip() and line[:3] != tables.FENCE)
        pieces = (f"{line}\n".encode(errors="replace") for line in written)
        with self._unpacker.spooled(pieces) as file:
            count = export_format.verify(file)
            file.seek(0)
            file.readline()
            linked = array("q")  # Where each line that comes again starts, and its number.
            for number in range(2, count + 2):
                start, item = file.tell(), ExportedItem(f"line {number}", file.readline(), number)
                if _may_name_later_records(item):
                    linked.extend((start, number))
                yield item
            for start, number in zip(linked[::2], linked[1::2], strict=True):
                file.seek(start)
                yield ExportedItem(f"line {number}", file.readline(), number, again=True)


def _may_name_later_records(item: ExportedItem) -> bool:
    if not any(map(item.line.__contains__, (b'"links"', b'"parts"', b"\\u"))):
        return False  # Most lines need not be parsed to tell.
    has_links = any(link.type != DERIVED_FROM for link in item.record.links)
    return has_links or any(item.record.parts.values())
