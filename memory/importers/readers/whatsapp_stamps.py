"""The date and time that open each message of a WhatsApp chat, as phones write them."""

import re
import unicodedata
from collections import defaultdict
from datetime import date, datetime, time
from functools import cache
from itertools import product

from babel.dates import format_time

from ..times import Times

UNREADABLE = "Its date or time cannot be read. Export the chat with the phone set to English."
MARKS = "\u200b\u200e\u200f\u061c\u202a\u202b\u202c\u2066\u2067\u2068\u2069"
"""They set the direction of text, and cannot be seen."""

_GAP = rf"[\s{MARKS}]"
_DAY = rf"(?P<day>\d{{1,4}}(?:{_GAP}?[-./年년月월]{_GAP}?\d{{1,4}}){{2}}[.日일]?)"
_WORDS = rf"[^\d\[\]:{MARKS}–-]{{0,20}}?"  # Such as "klo", "p. m." or "下午".  # noqa: RUF001
_CLOCK = r"(?P<hour>\d\d?)(?:[:.]|\sh\s)(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
_ORDERS = (
    rf"{_DAY}(?!\d){_GAP}?(?P<before>{_WORDS}){_GAP}?{_CLOCK}(?P<after>{_WORDS})",
    rf"(?P<before>){_CLOCK}(?P<after>{_WORDS}){_DAY}",
)
STYLES = [
    re.compile(rf"[{MARKS}]{{0,3}}{frame.replace('@', f'{order}[{MARKS}]?')}")
    for frame in (rf"\[[{MARKS}]?@\]\s", r"@\s[-–]\s", r"@(?<=[:.]\d\d[:.]\d\d):\s")  # noqa: RUF001
    for order in _ORDERS
]
"""Those of iOS, Android and old versions of iOS."""

_LOCALES = """en es pt de fr it nl sv fi cs hu tr el ru uk ar he fa ur hi bn gu mr pa ta te kn ml sw
    id ms vi th zh zh_Hant ja ko""".split()
_FILLERS = {"", *"at à às alle um uhr om kl klo h be г р ч น".split()}  # noqa: RUF001
_BUDDHIST_ERA = 543


class Clock:
    """Reads the stamps of one chat, in order."""

    def __init__(self, times: Times) -> None:
        self._times, self._last = times, 0.0
        self._day: tuple[str, date] | None = None

    def read(self, stamp: re.Match[str], place: str) -> datetime:
        """Raises ValueError for what is not a date and a time."""
        if not self._day or self._day[0] != stamp["day"]:
            self._day = stamp["day"], self._date(stamp, place)
        hour = _hour(int(stamp["hour"]), _tidy(stamp["before"]), _tidy(stamp["after"]))
        clock = time(hour, int(stamp["minute"]), int(stamp["second"] or 0))
        at = self._times.local(datetime.combine(self._day[1], clock))
        if at.timestamp() < self._last - 600:  # The hour that comes twice when clocks go back.
            at = at.replace(fold=1)
        self._last = at.timestamp()
        return at

    def _date(self, stamp: re.Match[str], place: str) -> date:
        numbers = re.findall(r"\d+", written := stamp["day"])
        first, second, third = map(int, numbers)
        if len(numbers[0]) == 4:
            return date(_year(first), second, third)
        if "오" in stamp["before"]:  # Korean starts with the year, however short.
            return date(2000 + first, second, third)
        mark = "." if "." in written else "-" if "-" in written else "/"
        year = f"{_year(third)}" if third > 50 else f"{third:02}"
        as_written = f"{first:0{len(numbers[0])}}{mark}{second:0{len(numbers[1])}}{mark}{year}"
        if (day := self._times.read(as_written, place)) is None:
            raise ValueError
        return day.date()


def _year(written: int) -> int:
    """Thai phones count from the Buddha, and write 2025 as 2568 or 68."""
    year = written + 2500 if written < 100 else written
    year -= _BUDDHIST_ERA * (year > 2500)
    if not 2000 <= year < 2200:
        raise ValueError
    return year


def _tidy(words: str) -> str:
    return re.sub(r"[\s.,،]", "", unicodedata.normalize("NFKC", words)).casefold()


def _hour(hour: int, before: str, after: str) -> int:
    """On a 12-hour clock, the words beside it say which half of the day it is."""
    if hour > 12 or {before, after} <= _FILLERS:
        return hour
    if after in ("am", "pm"):
        return hour % 12 + 12 * (after == "pm")
    if (hours := _periods().get(after) or _periods().get(before)) is None:
        raise ValueError
    # "At night" may be said of an hour just beyond where the language's rules end it.
    halves = (hour % 12, hour % 12 + 12)
    return min(halves, key=lambda one: min(min((one - h) % 24, (h - one) % 24) for h in hours))


@cache
def _periods() -> dict[str, set[int]]:
    """The hours that each name for a part of the day is used for."""
    hours = defaultdict(set)
    for locale, pattern, hour, minute in product(
        _LOCALES, ("a", "aaaa", "B", "BBBB"), range(24), (0, 30)
    ):
        hours[_tidy(format_time(time(hour, minute), pattern, locale=locale))].add(hour)
    return hours | {"vorm": set(range(12)), "nachm": set(range(12, 24))}  # As older phones have it.
