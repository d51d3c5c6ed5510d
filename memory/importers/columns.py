"""Which of a table's columns holds what: as its headings say, as was chosen, or as a guess."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TextIO

from quoth.charsets import read_lines
from quoth.types.errors import InvalidInput
from quoth.types.imports import Doubt, TableLayout

from . import formats, tables
from .base import role_of
from .fields import COLUMNS, KEY_COLUMNS, USES, Chosen
from .readers.message_lists import has_text
from .sightings import MOST_COLUMNS, Sightings
from .tables import Row, column_name

WORDS_IN_A_HEADING = 5
_SIDES = re.compile(r"direction|(is_)?(from_me|mine|me|sender|out(going|bound)?|in(coming|bound))")
_PEOPLE = re.compile(r"(actor|author|sender|speaker|from|participant|peer)(_(id|email|handle))?")


def tidy(choices: Chosen) -> Chosen:
    """By the names that columns have here. The text is never in no column."""
    names = ((use, column_name(heading)) for use, heading in choices.items())
    return {use: name for use, name in names if name or use != "text"}


def read(
    text: TextIO, head: str, name: str, choices: Chosen, *, may_guess: bool
) -> tuple[TableLayout, Iterator[Row]]:
    chosen = dict(tidy(choices))
    table, guess = _table(text, name, chosen), None
    if not table and may_guess and "text" not in chosen and not name.lower().endswith(".md"):
        guess = _wordiest(head.splitlines(keepends=True)[: 2 * tables.HEADER_WITHIN])
    if guess:
        chosen["text"] = guess
        table = _table(text, name, chosen)
    if not table and "text" not in chosen:
        raise InvalidInput(formats.about_text(head))
    columns = list(dict.fromkeys(filter(None, table.columns if table else [])))
    found = layout(columns, {**chosen, **{use: name for use, name in choices.items() if name}})
    assert table
    return replace(found, is_guessed=bool(guess)), table.rows


def layout(columns: list[str], choices: Chosen) -> TableLayout:
    chosen = tidy(choices)
    for use, column in chosen.items():
        if column and column not in columns:
            raise InvalidInput(f"The file has no column named {choices[use]}.")
    free = [column for column in columns if column not in chosen.values()]
    named = {use: next((n for n in names if n in free), "") for use, names in USES.items()}
    used = {str(use): column for use, column in (named | dict(chosen)).items() if column}
    return TableLayout(columns[:MOST_COLUMNS], used, is_guessed=False)


def doubt_about(seen: Sightings) -> Doubt | None:
    """A column that tells speakers apart and is not used would make all of them the user."""
    if not seen.chosen.keys().isdisjoint({"role", "speaker"}):
        return None
    for name, values in seen.values.items():
        if len(values) < 2 or name in seen.chosen.values() or name in COLUMNS:
            continue
        roles = set(map(role_of, values))
        has_roles = "user" in roles and len(roles - {None}) > 1
        is_role = has_roles or (seen.has_nameless and _SIDES.fullmatch(name))
        if is_role or (seen.has_nameless and _PEOPLE.fullmatch(name)):
            reason = f"The column {name} seems to say who speaks, and is not used."
            return Doubt(reason, "columns", "role" if is_role else "speaker", name)
    return None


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
            if column and not any(column in names for names in USES.values()):
                letters[column] += sum(map(str.isalpha, cell))
    return next((column for column, count in letters.most_common(1) if count), None)
