"""Read times as programs, spreadsheets and people write them, and never guess in silence."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache, partial
from itertools import chain, product
from typing import Any

from babel import Locale, dates
from dateutil import parser

from quoth.types.common import clock
from quoth.types.common.zones import in_zone
from quoth.types.imports import DateOrder, DateQuestion

UNREADABLE = "Its date cannot be read. Write it as 2025-03-14 09:30, or leave it out."

_NONE = {"", "-", "--", "?", "n/a", "#n/a", "na", "nan", "nat", "none", "null", "unknown", "0"}
_NUMBER = re.compile(r"\d+(?:[.,]\d*)?(?:e[-+]?\d+)?")
_NUMERIC_DATE = re.compile(
    r"(?<![\d:./-])(\d\d?)([./-]|[ ,](?=\d\d?[ ,]\d{4}))"  # Spaces will do before a whole year.
    r" ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])"
)
_YEAR_FIRST = re.compile(r"\d{4}(\W+)\d\d?\1\d|^\d{8}")
_DAY_NUMBER, _PART_OF_DAY = re.compile(r"^[2-7]\d{4}(?= )"), re.compile(r"(?<= )0[.,]\d+$")
_DOTTED_CLOCK = re.compile(r"(.*\d{4}.*|.*\d[./-]\d\d,?)[ T](\d\d?)\.(\d\d)(?:\.(\d\d))?")
# The larger languages that Windows-1252 writes. No two of them give one name to different months.
_WESTERN = "en de de_AT fr es it pt nl da sv nb fi".split()
_EASTERN = "zh ja ko".split()
_SPREADSHEET_DAY_0 = datetime(1899, 12, 30)  # noqa: DTZ001
# Offsets in hours, unless the chosen time zone goes by that name. IST has no usual meaning.
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2}
_ZONES |= {"EEST": 3, "MSK": 3, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_ZONES |= {"UTC": 0, "GMT": 0, "Z": 0}


@cache
def _parser() -> parser.parser:
    months: list[set[str]] = [set() for _ in range(12)]
    for locale in _WESTERN:
        for form, width in product(("format", "stand-alone"), ("wide", "abbreviated")):
            for month, name in Locale.parse(locale).months[form][width].items():
                months[month - 1].add(name.rstrip("."))
    months[2].add("Mrz")  # As German Windows writes it.

    class Words(parser.parserinfo):
        JUMP = [*parser.parserinfo.JUMP, *"de den um uhr à às alle om er kl klo г sabado".split()]  # noqa: RUF001
        MONTHS = [tuple(names) for names in months]  # type: ignore[misc]

    return parser.parser(Words())


@cache
def _rewrites() -> list[tuple[re.Pattern[str], str]]:
    """They drop the weekday of a long date, and give East Asian dates and times Western marks."""
    days = (dates.get_day_names(locale=locale).values() for locale in _WESTERN + _EASTERN)
    rules = {
        "|".join(sorted(chain(*days), key=len, reverse=True)): " ",
        r"(\d{4}) ?[年년] ?(\d+) ?[月월] ?(\d+) ?[日일]": r"\1-\2-\3 ",
        r"^(\d\d)\. (\d+)\. (\d+)\. (?=오[전후])": r"20\1-\2-\3 ",
        r"[分분] ?(\d+)[秒초]": r":\1",
        r"[時时시] ?([\d:]+)[分분]?": r":\1",
    }
    for locale, half in product(_EASTERN, ("am", "pm")):
        name = dates.get_period_names("abbreviated", "format", locale)[half]
        rules[rf"{name} ?([\d:]+)"] = rf" \1 {half}"
    return [(re.compile(pattern, re.I), new) for pattern, new in rules.items()]


class Times:
    """Reads one file's times. Its other dates may show whether the day or the month is first."""

    def __init__(self, order: DateOrder | None = None, zone: tzinfo = UTC) -> None:
        self._order, self._zone = order, zone
        self._shown: set[DateOrder] = set()
        self._only_dots = True
        self.question: DateQuestion | None = None
        """The first date that could be read in two ways, when no order was given."""
        self.has_local = False
        """Some had no offset."""

    @property
    def evident_order(self) -> DateOrder | None:
        return next(iter(self._shown)) if len(self._shown) == 1 else None

    @property
    def is_dotted(self) -> bool:
        """All that is in doubt is written as 03.04.2025, which no locale starts with the month."""
        return self._only_dots and not self._shown

    def read(self, value: Any, place: str = "") -> datetime | None:
        """None where there is none. Raises ValueError for what is not a date."""
        if isinstance(value, dict) and len(value) < 3:  # As MongoDB and Firestore write them.
            value = next((value[k] for k in ("$date", "seconds", "_seconds") if k in value), value)
        if value is None:
            return None
        written = " ".join(unicodedata.normalize("NFKC", str(value)[:200]).split()).strip("'[]")
        if written.lower() in _NONE:
            return None
        try:
            moment = self._parse(written, place)
            if moment.tzinfo is None:
                moment = self.local(moment)
            if not 1900 <= moment.astimezone(UTC).year < 2200:
                raise ValueError(UNREADABLE)
            if not moment.utcoffset():  # Exports are stamped in UTC, wherever the speaker was.
                moment = in_zone(moment, self._zone)
        except (ValueError, ArithmeticError, OSError):
            raise ValueError(UNREADABLE) from None
        return moment

    def local(self, moment: datetime) -> datetime:
        """For a time with no offset."""
        self.has_local = True
        return moment.replace(tzinfo=self._zone)

    def read_if_any(self, *values: Any, place: str = "") -> datetime | None:
        """The first that can be read."""
        for value in values:
            with suppress(ValueError):
                if moment := self.read(value, place):
                    return moment
        return None

    def _parse(self, written: str, place: str) -> datetime:
        is_compact = re.fullmatch(r"(19|20)\d{6}(\d{4}|\d{6})?", written)
        if _NUMBER.fullmatch(written.lower()) and not is_compact:
            return _from_number(float(written.replace(",", ".")))
        written = _with_colons(written)
        with suppress(ValueError):
            return _spelled(written, self._zone) if is_compact else datetime.fromisoformat(written)
        for pattern, new in _rewrites():
            written = pattern.sub(new, written).strip(" ,")
        written = _DAY_NUMBER.sub(lambda days: str(_from_number(int(days[0])).date()), written)
        written = _PART_OF_DAY.sub(_as_clock, written)
        if found := _NUMERIC_DATE.search(written):
            written = written.replace(found[0], f"{self._day(found, place)} ", 1)
        return _spelled(written, self._zone)

    def _day(self, found: re.Match[str], place: str) -> date:
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        year += 0 if year > 99 else 2000 if year < 69 else 1900
        if max(first, second) > 12 or first == second:
            day = date(year, min(first, second), max(first, second))
            if first != second:
                self._shown.add("day-first" if first > 12 else "month-first")
            return day
        day_first, month_first = date(year, second, first), date(year, first, second)
        self._only_dots &= found[2] == "."
        if self._order is None and self.question is None:
            readings = (f"{day.day} {day:%B %Y}" for day in (day_first, month_first))
            self.question = DateQuestion(place, found[0], *readings)
        return month_first if self._order == "month-first" else day_first


def _from_number(number: float) -> datetime:
    """Days as a spreadsheet counts them, or time since 1970 in a unit that its size shows."""
    if 20_000 <= number < 80_000:
        return _SPREADSHEET_DAY_0 + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 10**10:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError


def _with_colons(written: str) -> str:
    """The Nordic 14.05 after a date. But 0.25 is a spreadsheet's part of a day."""
    found = _DOTTED_CLOCK.fullmatch(written)
    if not found or (_PART_OF_DAY.search(written) and "." not in found[1]):
        return written
    return f"{found[1]} {found[2]}:{found[3]}:{found[4] or '00'}"


def _as_clock(part: re.Match[str]) -> str:
    return str(timedelta(seconds=min(round(float(part[0].replace(",", ".")) * 86_400), 86_399)))


def _spelled(written: str, zone: tzinfo) -> datetime:
    """It must leave nothing to guess: if so, two different sets of defaults give the same time."""
    written = re.sub(r"\([^)]*\)", " ", written)
    written = re.sub(r"\b(?:GMT|UTC) ?(?=[-+]\d)", "", written)  # dateutil turns these round.
    guesses = ((2000, 1, False), (2004, 3, not _YEAR_FIRST.search(written)))
    first, second = (
        _parser().parse(
            written,
            datetime(year, month, month),  # noqa: DTZ001
            dayfirst=day_first,
            tzinfos=partial(_offset, zone),
        )
        for year, month, day_first in guesses
    )
    if first != second:
        raise ValueError
    return first


def _offset(zone: tzinfo, name: str | None, seconds: int | None) -> int | None:
    """CST is China's for a file from Shanghai, and otherwise Chicago's."""
    if seconds is not None or name is None:
        return seconds
    for month in (1, 7):
        if (own := datetime.now(zone).replace(month=month, day=1)).tzname() == name:
            return clock.offset_of(own)
    if name not in _ZONES:
        raise ValueError
    return _ZONES[name] * 3600
