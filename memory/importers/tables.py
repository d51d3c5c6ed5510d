"""Read rows from CSV as spreadsheets save it, and from JSON Lines. Both stream."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from ..engine import InvalidInput, limits

DELIMITERS = ",;\t|"
HEADER_WITHIN = 30  # Lines. A title and notes may stand above it.

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.TEXT_BYTES))


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    """Where it starts in the file."""
    cells: dict[str, Any] = field(default_factory=dict)
    """By column name, as `column_name` writes it. Empty cells are left out."""
    fault: str | None = None
    """Why it could not be read. The rows after it still are."""


def column_name(heading: str) -> str:
    """`User ID`, `user-id` and `userId` are all `user_id`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()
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
    above, delimiter, header = _find_header(head, key_columns)
    return _csv_rows(chain(head[above + 1 :], lines), above + 1, delimiter, header)


def _find_header(head: list[str], key_columns: Collection[str]) -> tuple[int, str, list[str]]:
    """The first line that names a key column beside others, or else one that names it alone."""
    found = []
    for above, line in enumerate(head):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                header = [column_name(cell) for cell in cells]
                if any(name in key_columns for name in header):
                    found.append((above, delimiter, header))
    if not found:
        wanted = " or ".join(key_columns)
        raise InvalidInput(
            f"No header was found. CSV starts with a row that names a column {wanted}, "
            "and JSON Lines with an object."
        )
    above, delimiter, header = max(found, key=lambda one: sum(map(bool, one[2])) > 1)
    if twice := next((name for name in header if name and header.count(name) > 1), None):
        raise InvalidInput(f"Line {above + 1} has two columns named {twice}.")
    return above, delimiter, header


def _csv_rows(lines: Iterable[str], above: int, delimiter: str, header: list[str]) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = above + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            yield Row(line, fault=f"has a quote out of place, or a cell too long ({error})")
            continue
        if any(cells[len(header) :]):
            advice = f"put double quotes round any cell with {delimiter!r} in it"
            yield Row(line, fault=f"has more cells than the header; {advice}")
        elif any(cells) and not _repeats(header, cells):
            named = zip(header, map(_unguarded, cells), strict=False)
            yield Row(line, {name: cell for name, cell in named if name and cell})


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Files that were joined repeat their header."""
    return all(column_name(cell[:100]) == name for name, cell in zip(header, cells, strict=False))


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
