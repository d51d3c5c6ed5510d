"""The date that a note gives itself. A copy, a clone or an unzipping changes its file's time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath

from dateutil import parser

from .sections import front_matter

_FIELD = re.compile(r"""["']?([A-Za-z][\w -]*?)["']?\s*[:=]\s*(.*)""")
_MADE = ("created", "createdat", "datecreated", "creationdate", "published", "pubdate")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR, _DAY, _GAP = r"(?:19|20)\d\d", r"\d\d?(?:st|nd|rd|th)?", "[-_., ]+"
_YEAR_FIRST = re.compile(rf"(?<!\d)({_YEAR})[-_./ ](\d\d?)[-_./ ](\d\d?)(?!\d)")
_COMPACT = re.compile(rf"(?<![^\W_])({_YEAR})(\d\d)(\d\d)(?:\d{{4}}|\d{{6}})?(?!\d)")
_YEAR_LAST = re.compile(
    rf"(?<![^\W_])(?:{_DAY}{_GAP}{_MONTH}|{_MONTH}{_GAP}{_DAY}|\d\d?[-_./]\d\d?)"
    rf"[-_.,/ ]+{_YEAR}(?!\d)",
    re.IGNORECASE,
)


def stated_date(path: str, lines: list[str]) -> datetime | None:
    """Its front matter's `date`, the date in its name, or when its front matter says it was made.

    It has no offset unless one was written. A date such as 03/04/2024 is not guessed at.
    """
    fields = dict(_fields(lines))
    file = PurePosixPath(path)
    in_folders = re.search(rf"{_YEAR}/\d\d/\d\d(?!\d)", path)
    said = [fields.get("date"), file.stem, in_folders and in_folders[0], *map(fields.get, _MADE)]
    return next(filter(None, map(_read, filter(None, said))), None)


def _fields(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Of YAML, or of TOML between `+++`."""
    end = front_matter(lines)
    if lines[0] == "+++" and "+++" in lines[1:]:
        end = lines.index("+++", 1)
    for found in filter(None, (_FIELD.match(line[:200]) for line in lines[1:end])):
        yield re.sub("[-_ ]", "", found[1].lower()), found[2].partition(" #")[0].strip("\"' \t")


def _read(written: str) -> datetime | None:
    with suppress(ValueError):
        if re.match(rf"{_YEAR}-\d\d-\d\d[T ]\d\d:", written):
            return datetime.fromisoformat(re.sub(" (?=[-+])", "", written))
    with suppress(ValueError, OverflowError):
        if found := _YEAR_FIRST.search(written) or _COMPACT.search(written):
            year, month, day = map(int, found.groups())
            return datetime(year, month, day)  # noqa: DTZ001
        if found := _YEAR_LAST.search(written):
            spaced = re.sub("[-_./]", " ", found[0])
            one, other = (parser.parse(spaced, dayfirst=way) for way in (True, False))
            return one if one == other or re.fullmatch(r"\d+\.\d+\.\d+", found[0]) else None
    return None
