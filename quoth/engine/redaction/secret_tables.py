"""Secrets in tables, where a column's heading or a row's first cell names them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .credentials import Name, classify, fits, is_code, is_placeholder, looks_random
from .foreign_passwords import PASSWORD_WORD, password_words
from .secret_numbers import number_kind
from .secrets import Removal

_LONGEST_HEADING = 40
_LONGEST_VALUE = 2000
# Two or more lines in a row that each hold the separator.
_TABLES = {
    mark: re.compile(rf"(?m)^(?:[^\n{mark}]*+[{mark}][^\n]*+(?:\n|\Z)){{{least},}}+")
    for mark, least in (("|", 1), ("\t", 2), (",", 2), (";", 2))
}
_HINTS = "pass pw pin secret token key card ssn social".split()
_RULE = re.compile(r"[\s|:]*+-[\s|:-]*")
_CELLS = {mark: re.compile(rf"(?:\\.|[^\n{mark}])*+") for mark in _TABLES}
_DRESSED = re.compile(r"\s*+(\*\*|[`\"']|)(.*)\1\s*", re.DOTALL)
_PLAIN_HEADING = re.compile(r"\w[\w -]*")
_BORDER = re.compile(r"(?m)^[ \t]*+(?=[^\n]*?[+\u2500-\u257f])[=+\u2500-\u257f-]{5,}+\r?$")
_HTML_ROW = re.compile(r"(?is)<tr\b(?:(?!</?tr\b).)*+</tr>(?:\s|</?t(?:head|body)>)*+")
_HTML_PART = re.compile(r"(?i)(</t[dh]>)|(</tr>)|</?[a-z][^<>]{0,200}+>|\n")

Cell = tuple[int, str]  # Where it starts, and what it holds.


def find_tabled(text: str) -> Iterator[Removal]:
    if not (_may_hold_a_table(text) and _may_name_a_secret(text)):
        return
    text = _with_bars(text)
    marks = [mark for mark in _TABLES if mark in text and (mark == "|" or "\n" in text)]
    for mark in marks:
        for table in _TABLES[mark].finditer(text):
            named_in = table[0] if mark == "|" else table[0].partition("\n")[0]
            if _may_name_a_secret(named_in):
                yield from _in_table(table, mark)


def _may_hold_a_table(text: str) -> bool:
    return any(map(text.__contains__, ("\n", "|", "│", "┃", "</")))


def _may_name_a_secret(text: str) -> bool:
    return any(map(text.lower().__contains__, _HINTS)) or any(password_words(text))


def _with_bars(text: str) -> str:
    """Tables that are drawn, or in HTML, as Markdown has them. Every value keeps its place."""

    def in_a_row(part: re.Match[str]) -> str:
        return ("|" if part[1] else "\n" if part[2] else "").ljust(len(part[0]))

    text = _BORDER.sub(lambda border: "|".ljust(len(border[0])), text)
    if "</" in text:
        text = _HTML_ROW.sub(lambda row: _HTML_PART.sub(in_a_row, row[0]), text)
    return text.replace("│", "|").replace("┃", "|")


def _in_table(table: re.Match[str], mark: str) -> Iterator[Removal]:
    rows: list[list[Cell]] = []
    ruled, at = False, table.start()
    for line in table[0].split("\n"):
        if mark == "|" and _RULE.fullmatch(line):
            rows, ruled = rows[-1:], True  # The headings are on the line above the rule.
        elif line.strip("| "):
            rows.append(_cells(line, at, mark))
        at += len(line) + 1
    if not rows:
        return
    headings = [value for _, value in rows[0]]
    if mark != "|":
        is_data = all(map(_PLAIN_HEADING.fullmatch, headings)) and f"{mark} " not in table[0][:200]
        rows = [row for row in rows if is_data and len(row) == len(headings)]
    columns: list[list[Cell]] = [[] for _ in headings]
    for row in rows[1:]:
        for column, cell in zip(columns, row, strict=False):
            column.append(cell)
    for heading, column in zip(headings, columns, strict=True):
        yield from _under(heading, column, words_too=ruled)
    for row in rows if mark == "|" else ():
        is_pair = len(row) == 2 and not (ruled and row is rows[0])
        for (_, label), cell in pairwise(row):
            yield from _under(label, [cell], words_too=is_pair)


def _cells(line: str, at: int, mark: str) -> list[Cell]:
    """Without the bars at the edges, or the quotes and emphasis round a value."""
    cells, start = [], 0
    while start <= len(line) and (cell := _CELLS[mark].match(line, start)):
        written = cell[0].rstrip()
        bare = _DRESSED.fullmatch(written) if len(written) <= _LONGEST_VALUE else None
        cells.append((at + start + bare.start(2), bare[2]) if bare else (at + start, " "))
        start = cell.end() + 1
    if mark == "|":
        cells = cells[not cells[0][1] : len(cells) - (not cells[-1][1])]
    return cells


def _name(heading: str) -> Name | None:
    heading = heading.partition("(")[0].strip(" :")
    if len(heading) > _LONGEST_HEADING or heading.count(" ") > 2:
        return None
    if heading.upper() == "PIN" or PASSWORD_WORD.fullmatch(heading.rpartition(" ")[2]):
        return Name("password", 4 if heading.upper() == "PIN" else 0)
    return Name("password") if PASSWORD_WORD.fullmatch(heading) else classify(heading)


def _under(heading: str, cells: list[Cell], *, words_too: bool) -> Iterator[Removal]:
    for start, value in cells:
        if kind := number_kind(heading, value):
            yield start, start + len(value), kind
    if not (cells and (name := _name(heading))):
        return
    filled = [
        cell for cell in cells if not (is_placeholder(cell[1][:120]) or is_code(cell[1][:120]))
    ]
    secrets = [cell for cell in filled if _is_secret(name, cell[1][:120], words_too)]
    # Once a column is known to hold passwords, those that read as words go too.
    for start, value in filled if secrets and name.kind == "password" else secrets:
        yield start, start + len(value), name.kind


def _is_secret(name: Name, value: str, words_too: bool) -> bool:
    if " " in value:
        return False
    if name.kind != "password":
        return fits(Name(name.kind, max(name.shortest, 12)), value)
    if looks_random(value, 6) or re.fullmatch(r"[A-Za-z]{4,}[!#$%&*@]+", value):
        return True
    if value.isdigit():
        return len(value) >= 4 and name.shortest <= 4
    is_word = re.fullmatch(r"[a-z]{6,}|(?:[A-Z][a-z]+){3,}|[a-z]+(?:-[a-z]+){2,}", value)
    return words_too and not name.shortest and bool(is_word)
