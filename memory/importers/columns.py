"""Which of a table's columns holds what: as its headings say, as was chosen, or as a guess."""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TextIO

from quoth.charsets import read_lines
from quoth.types.errors import InvalidInput
from quoth.types.imports import ColumnUse, TableLayout

from . import formats, tables
from .readers.message_lists import COLUMNS, KEY_COLUMNS, NAMES, has_text
from .tables import Row, column_name

MOST_COLUMNS = 100
WORDS_IN_A_HEADING = 5
_NAMES: dict[ColumnUse, list[str]] = {
    "text": NAMES["text"],
    "speaker": NAMES["speaker"],
    "role": NAMES["role"],
    "occurred_at": NAMES["at"],
    "session_id": NAMES["session_id"],
    "user_id": NAMES["user_id"],
}

Chosen = Mapping[ColumnUse, str]


def read(
    text: TextIO, head: str, name: str, choices: Chosen, *, may_guess: bool
) -> tuple[TableLayout, Iterator[Row]]:
    """In the rows, a column that was chosen has the usual name for what it holds."""
    chosen = {use: column_name(heading) for use, heading in choices.items()}
    if not chosen.get("text"):
        chosen.pop("text", None)
    table, guess = _table(text, name, chosen), None
    if not table and may_guess and "text" not in chosen and not name.lower().endswith(".md"):
        guess = _wordiest(head.splitlines(keepends=True)[: 2 * tables.HEADER_WITHIN])
    if guess:
        chosen["text"] = guess
        table = _table(text, name, chosen)
    if not table and "text" not in chosen:
        raise InvalidInput(formats.about_text(head))
    for use, column in chosen.items():
        if column and not (table and column in table.columns):
            raise InvalidInput(f"The table has no column named {choices.get(use, column)}.")
    assert table
    columns = list(dict.fromkeys(filter(None, table.columns)))
    free = [column for column in columns if column not in chosen.values()]
    named = {use: next((n for n in names if n in free), "") for use, names in _NAMES.items()}
    used = {str(use): column for use, column in (named | chosen).items() if column}
    rows = (replace(row, cells=_renamed(row.cells, chosen)) for row in table.rows)
    return TableLayout(columns[:MOST_COLUMNS], used, bool(guess)), rows if chosen else table.rows


def _table(text: TextIO, name: str, chosen: Chosen) -> tables.Table | None:
    keys = [chosen["text"]] if "text" in chosen else KEY_COLUMNS
    try:
        table = tables.read_table(read_lines(text), keys, COLUMNS | {*chosen.values()} - {""})
    except tables.NoHeader:
        return None
    if "text" in chosen:
        return table
    columns = [column for column in table.columns if column]
    # A line of prose may be the word "Note" or "Text" alone, and that does not make a table.
    is_prose = name.lower().endswith(".md") or columns[0] in ("note", "comment")
    return table if has_text(columns) and not (len(columns) == 1 and is_prose) else None


def _wordiest(lines: list[str]) -> str | None:
    """Of the columns that have no other meaning, under the first line that could be a header."""
    for start in range(min(len(lines), tables.HEADER_WITHIN)):
        for delimiter in tables.DELIMITERS:
            with suppress(csv.Error):
                header, *rows = csv.reader(
                    lines[start:], delimiter=delimiter, skipinitialspace=True
                )
                if _is_header(header, [row for row in rows if any(row)]):
                    return _with_most_letters([column_name(cell[:100]) for cell in header], rows)
    return None


def _is_header(cells: list[str], rows: list[list[str]]) -> bool:
    """Short names, over rows that mostly have as many cells. Prose with commas in it does not."""
    names = [cell.strip() for cell in cells if cell.strip()]
    are_names = all(len(n.split()) <= WORDS_IN_A_HEADING and not n[0].isdigit() for n in names)
    fitting = sum(len(row) == len(cells) for row in rows)
    return len(names) > 1 and are_names and fitting > 0.7 * len(rows)


def _with_most_letters(columns: list[str], rows: list[list[str]]) -> str | None:
    letters: Counter[str] = Counter()
    for row in rows:
        for column, cell in zip(columns, row, strict=False):
            if column and not any(column in names for names in _NAMES.values()):
                letters[column] += sum(map(str.isalpha, cell))
    return next((column for column, count in letters.most_common(1) if count), None)


def _renamed(cells: dict[str, Any], chosen: Chosen) -> dict[str, Any]:
    displaced = {name for use in chosen for name in _NAMES[use]} | {*chosen.values()}
    kept = {name: cell for name, cell in cells.items() if name not in displaced}
    return kept | {_NAMES[use][0]: cells[name] for use, name in chosen.items() if name in cells}
