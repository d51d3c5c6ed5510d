"""Read rows from CSV as spreadsheets save it, and from JSON Lines. Both stream."""

import csv
import json
import re
import unicodedata
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from quoth.types import limits
from quoth.types.errors import InvalidInput

DELIMITERS = ",;\t|"
FENCE = "```"  # Round what was copied from a chat.
HEADER_WITHIN = 30  # Lines. A title and notes may stand above it.

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.TEXT_BYTES))


class NoHeader(InvalidInput):
    pass


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    """Where it starts in the file."""
    cells: dict[str, Any] = field(default_factory=dict)
    """By column name, as `column_name` writes it. Empty cells are left out."""
    fault: str | None = None
    """Why it could not be read. The rows after it still are."""


@dataclass(frozen=True, slots=True)
class Table:
    columns: list[str]
    rows: Iterator[Row]


@dataclass(frozen=True, slots=True)
class _Header:
    line: int
    delimiter: str
    columns: list[str]


@lru_cache(maxsize=256)  # Each item of a JSON list has the same few.
def column_name(heading: str) -> str:
    """`User ID`, `user-id` and `userId` are all `user_id`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", heading)).lower()
    return re.sub(r"[\W_]+", "_", words).strip("_")


def read_rows(lines: Iterable[str], key_columns: Collection[str]) -> Iterator[Row]:
    """CSV or JSON Lines, told apart by content. A CSV header has one of the `key_columns`."""
    lines = iter(lines)
    head = list(islice(lines, HEADER_WITHIN))
    first = next((line.strip() for line in head if line.strip()), "")
    if not first:
        raise InvalidInput("The file is empty.")
    if re.match(r"\[\s*(\{|\]|$)", first):
        raise InvalidInput("The file is one JSON list. Put each object on a line of its own.")
    if first.startswith("{"):
        return _json_rows(chain(head, lines))
    return read_table(chain(head, lines), key_columns).rows


def read_table(
    lines: Iterable[str], key_columns: Collection[str], known: Collection[str] = ()
) -> Table:
    """The header must name one of the `key_columns`. `known` are all the names that are used."""
    lines = iter(lines)
    head = list(islice(lines, HEADER_WITHIN))
    header = _find_header(head, key_columns, known)
    return Table(header.columns, _csv_rows(chain(head[header.line :], lines), header))


def _find_header(head: list[str], key_columns: Collection[str], known: Collection[str]) -> _Header:
    """The line with the most known names. Of equals, the first that has several columns."""

    def merit(header: _Header) -> tuple[int, bool]:
        return sum(name in known for name in header.columns), sum(map(bool, header.columns)) > 1

    header = max(_possible_headers(head, key_columns), key=merit, default=None)
    if header is None:
        wanted = " or ".join(key_columns)
        raise NoHeader(
            f"No header was found. CSV starts with a row that names a column {wanted}, "
            "and JSON Lines with an object."
        )
    used = [name for name in header.columns if name and (name in known or not known)]
    if twice := next((name for name in used if used.count(name) > 1), None):
        raise InvalidInput(f"Line {header.line} has two columns named {twice}.")
    # With one column, a comma is part of the text.
    return replace(header, delimiter="\x1f") if len(header.columns) == 1 else header


def _possible_headers(head: list[str], key_columns: Collection[str]) -> Iterator[_Header]:
    for number, line in enumerate(head, start=1):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                columns = [column_name(cell[:100]) for cell in cells]
                if any(name in key_columns for name in columns):
                    yield _Header(number, delimiter, columns)
                    # Three one-word names are no title, so what follows are rows, even one that
                    # reads `user,assistant,Hello`.
                    if sum(len(cell.split()) == 1 for cell in cells) >= 3:
                        return


def _csv_rows(lines: Iterator[str], header: _Header) -> Iterator[Row]:
    columns, delimiter = header.columns, header.delimiter
    for line, cells in _split(lines, header.line + 1, delimiter, len(columns)):
        if cells is None:
            yield Row(line, fault="has a quote out of place, or a cell too long")
        elif any(cells[len(columns) :]):
            advice = f"put double quotes round any cell with {delimiter!r} in it"
            yield Row(line, fault=f"has more cells than the header; {advice}")
        elif any(cells) and not _repeats(columns, cells) and cells != [FENCE]:
            named = zip(columns, map(_unguarded, cells), strict=False)
            yield Row(line, {name: cell for name, cell in named if name and cell})


def _split(
    lines: Iterator[str], line: int, delimiter: str, width: int
) -> Iterator[tuple[int, list[str] | None]]:
    """Each row's line and cells. A quote that is left open does not take the next rows with it."""
    again: deque[str] = deque()
    taken: list[str] = []

    def take() -> str:
        taken.append(again.popleft() if again else next(lines, ""))
        return taken[-1]

    while True:
        cells = None
        try:
            row = csv.reader(
                iter(take, ""), delimiter=delimiter, skipinitialspace=True, strict=True
            )
            cells = next(row)
        except StopIteration:
            return
        except csv.Error:
            if _is_padded(whole := "".join(taken), delimiter):
                cells = next(csv.reader([whole], delimiter=delimiter, skipinitialspace=True))
            elif delimiter == "\t" and taken[0].count("\t") == width - 1:  # Often left unquoted.
                cells = taken[0].split("\t")
                again.extendleft(reversed(taken[1:]))
                del taken[1:]
            else:
                rows = (n for n in range(1, len(taken)) if taken[n].count(delimiter) >= width - 1)
                end = next(rows, len(taken))
                again.extendleft(reversed(taken[end:]))
                del taken[end:]
        yield line, cells and [cell.strip() for cell in cells]
        line += len(taken)
        taken.clear()


def _is_padded(row: str, delimiter: str) -> bool:
    """Its only fault is spaces after a closing quote."""
    cell = f"""(?: *"(?:[^"]|"")*+" *|(?! *")[^{delimiter}\n]*+)"""
    whole = re.fullmatch(f"{cell}(?:[{delimiter}]{cell})*+\n?", row)
    return bool(whole) and len(row) < csv.field_size_limit()


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Files that were joined repeat their header."""
    pairs = zip(header, cells, strict=False)
    is_whole = len(cells) >= sum(map(bool, header))
    return is_whole and all(column_name(cell[:100]) == name for name, cell in pairs)


def _unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a cell from being taken for a formula."""
    return re.sub(r"^'(?=\s*[-=+@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])", "", cell)


def _json_rows(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            yield Row(number, fault=f"is not valid JSON ({getattr(error, 'msg', 'too large')})")
            continue
        if isinstance(value, dict):
            filled = ((name, cell) for name, cell in value.items() if cell not in (None, ""))
            yield Row(number, {column_name(name): cell for name, cell in filled})
        else:
            yield Row(number, fault="is not a JSON object")
