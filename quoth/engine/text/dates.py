"""Find the dates that a text names, and work out which days they mean.

The patterns are explicit, because general date parsers take "we may" and "sat" for dates. They
cover English, ISO dates and the common Chinese and Japanese forms. Seasons are the northern ones.
"""

# ruff: noqa: E501 - the tables read best with a row to a line.

import re
from collections.abc import Callable, Iterable
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import chain, pairwise, product
from typing import Literal

from dateutil.relativedelta import relativedelta

from .offsets import COUNT, count_of, read_offset
from .periods import MONTHS, WEEKDAYS, Period

# "relative" is measured from the day it was said, and "yearless" could be in any year.
Form = Literal["absolute", "yearless", "relative"]
Found = re.Match[str]
Cues = AbstractSet[str | tuple[str, str]]  # Words, marks, and pairs of neighbouring words.


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    period: Period
    form: Form


def find_dates(text: str, today: date, *, only: Form | None = None) -> list[Mention]:
    """The dates in a text that was said on `today`, in order. Impossible ones are passed over,
    as are those that are only the starting point of a distance that cannot be worked out.
    """
    if not (words := _cues_in(text)):
        return []
    mentions: list[Mention] = []
    taken = bytearray(len(text))
    for cues, pattern, form, resolve in _RULES:
        if only not in (None, form) or any(map(words.isdisjoint, cues)):
            continue
        for found in pattern.finditer(text):
            start, end = found.span()
            if any(taken[start:end]):
                continue
            taken[start:end] = b"\1" * (end - start)
            try:
                mention = Mention(start, end, resolve(found, today), form)
                mentions.append(_with_offset(text, mention) if form == "relative" else mention)
            except (ValueError, OverflowError):
                continue
    return sorted(mentions, key=lambda mention: mention.start)


def _cues_in(text: str) -> Cues:
    """Those by which `_RULES` are chosen. Empty if it can hold no date."""
    plain = text.lower().encode("ascii", "replace")
    words = plain.translate(_LETTERS).decode().split()
    cues, digits = set(words), plain.translate(_DIGITS)
    if b"0" in digits:
        cues |= _NUMBER | _YEAR_NUMBER if b"0000" in digits else _NUMBER
    elif "May" not in text:
        cues.discard("may")
    if not text.isascii():
        cues.update(_UNSPACED_CUE.findall(text))
    if cues.isdisjoint(_FIRST_CUES):
        return set()
    return _CUES.intersection(chain(cues, pairwise(words)))


def _with_offset(text: str, anchor: Mention) -> Mention:
    """In "two weeks from today" the date is not today."""
    if (offset := read_offset(text, anchor.start, anchor.end)) is None:
        return anchor
    if offset.distance is None or anchor.period.days > 1:
        raise ValueError("The day that is meant cannot be worked out.")
    day = Period.day(anchor.period.first + offset.distance)
    return Mention(offset.start, offset.end, day, anchor.form)


_STEPS = {"last": -1, "past": -1, "this past": -1, "previous": -1, "this": 0, "next": 1}
_NAMED_DAYS = {
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
}
_UNSPACED = {
    word: (unit, step)
    for unit, steps in {
        "day": {"大前天": -3, "前天 一昨日": -2, "昨天 昨日 昨晚": -1, "今天 今日 今晚": 0, "明天 明日": 1, "后天 後天 明後日": 2, "大后天 大後天": 3},
        "week": {"上上周 上上个星期 先々週": -2, "下下周 下下个星期 再来週": 2, "上周 上星期 上个星期 先週": -1, "这周 本周 今週": 0, "下周 下星期 下个星期 来週": 1},
        "month": {"上上个月 先々月": -2, "下下个月 再来月": 2, "上个月 上個月 先月": -1, "这个月 本月 今月": 0, "下个月 下個月 来月": 1},
        "year": {"一昨年": -2, "再来年": 2, "去年 昨年": -1, "今年": 0, "明年 来年": 1},
    }.items()
    for words, step in steps.items()
    for word in words.split()
}  # fmt: skip
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(MONTHS, start=1)}
_WEEKDAY_NUMBERS = {name[:3].lower(): number for number, name in enumerate(WEEKDAYS)}


def _shifted(unit: str, steps: int, today: date) -> Period:
    """The calendar day, week, weekend, month or year that lies some steps from today's."""
    if unit == "day":
        return Period.day(today + timedelta(steps))
    if unit == "month":
        year, month = divmod(12 * today.year + today.month - 1 + steps, 12)
        return Period.month(date(year, month + 1, 1))
    if unit == "year":
        return Period.year(date(today.year + steps, 1, 1))
    week = Period.week(today + timedelta(weeks=steps))
    return week if unit == "week" else Period(week.last - timedelta(1), week.last)


def _count(found: Found) -> int:
    return count_of(found["count"])


def _step(found: Found) -> int:
    return _STEPS[found["step"].lower()]


def _month_number(found: Found) -> int:
    return _MONTH_NUMBERS.get(found["month"][:3].lower()) or int(found["month"])


def _season(name: str, year: int) -> Period:
    first = date(year, _SEASON_STARTS[name.lower()], 1)
    return Period(first, first + relativedelta(months=3, days=-1))


def _nearest(in_year: Callable[[int], Period], step: int, today: date) -> Period:
    """The last, this or the next turn of something that comes once a year."""
    turns = [in_year(today.year + offset) for offset in (-2, -1, 0, 1)]
    if step < 0:
        return [turn for turn in turns if turn.last < today][-1]
    if step > 0:
        return next(turn for turn in turns if turn.first > today)
    return next((turn for turn in turns if turn.first <= today <= turn.last), turns[2])


def _calendar_date(found: Found, today: date) -> Period:
    """A day or a month. With no year, the latest one that has begun."""
    day, year = found.groupdict().get("day"), found.groupdict().get("year")
    month, number = _month_number(found), int(day or 1)
    latest = today.year - ((month, number) > (today.month, today.day))
    first = date(int(year or latest), month, number)
    return Period.day(first) if day else Period.month(first)


def _day_range(found: Found, today: date) -> Period:
    """Days that share a month, as in "9-10 May". The later may be in the next: "2026-05-31/01"."""
    first = _calendar_date(found, today).first
    month = int(found.groupdict().get("last_month") or first.month)
    last = first + relativedelta(month=month, day=int(found["last"]))
    if last < first:
        last += relativedelta(months=12 if month != first.month else 1)
    return Period(first, last)


def _days_before_month(found: Found, today: date) -> Period:
    """In "room 30 - 2 May" only the second number is a day."""
    month, last = _month_number(found), int(found["last"])
    if int(found["day"]) < last:
        return _day_range(found, today)
    latest = today.year - ((month, last) > (today.month, today.day))
    return Period.day(date(int(found.groupdict().get("year") or latest), month, last))


def _whole_year(found: Found, today: date) -> Period:
    return Period.year(date(int(found["year"]), 1, 1))


def _season_of_year(found: Found, today: date) -> Period:
    return _season(found["season"], int(found["year"]))


def _named_day(found: Found, today: date) -> Period:
    return _shifted("day", _NAMED_DAYS[found[0].lower()], today)


def _unspaced(found: Found, today: date) -> Period:
    return _shifted(*_UNSPACED[found[0]], today)


def _ago(found: Found, today: date) -> Period:
    return _shifted(found["unit"].lower(), -_count(found), today)


def _ahead(found: Found, today: date) -> Period:
    unit, count = found["unit"].lower(), _count(found)
    return _shifted("day", 7 * count, today) if unit == "week" else _shifted(unit, count, today)


def _trailing(found: Found, today: date) -> Period:
    count = 3 if (found["count"] or "").lower() == "few" else _count(found) if found["count"] else 1
    unit = found["unit"].lower()
    months = {"month": count, "year": 12 * count}.get(unit, 0)
    days = {"day": count, "week": 7 * count}.get(unit, 0)
    return Period(today - relativedelta(months=months, days=days), today)


def _stepped_unit(found: Found, today: date) -> Period:
    return _shifted(found["unit"].lower(), _step(found), today)


def _stepped_weekday(found: Found, today: date) -> Period:
    gap = _WEEKDAY_NUMBERS[found["weekday"][:3].lower()] - today.weekday()
    days = {-1: -(-gap % 7 or 7), 0: gap, 1: gap % 7 or 7}[_step(found)]
    return _shifted("day", days, today)


def _stepped_season(found: Found, today: date) -> Period:
    return _nearest(lambda year: _season(found["season"], year), _step(found), today)


def _stepped_month(found: Found, today: date) -> Period:
    month = _month_number(found)
    return _nearest(lambda year: Period.month(date(year, month, 1)), _step(found), today)


def _either(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_FULL_MONTH = rf"(?P<month>(?-i:May)|{_either(set(MONTHS) - {'May'})})"
_MONTH = rf"(?P<month>{_either([*MONTHS, *_MONTH_NUMBERS, 'sept'])})\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_LAST = r"(?P<last>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_TO = r"(?: ?[-/&\u2013] ?| (?:to|and|or|through|until) (?:the )?)"
# In "May 9 to 12 people" and "May 9 - 10:30" the second number is no day.
_TO_LAST = rf"(?:[-/\u2013]|{_TO}(?=\d\d?(?:st|nd|rd|th|$|[,.?!;)]| (?:19|20)\d\d))){_LAST}(?![:.,]\d| ?[ap]m)"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>{COUNT})"
_UNIT = r"(?P<unit>day|weekend|week|month|year)"
_STEP = rf"(?<!the )(?<!my )(?<!our )(?P<step>{_either(_STEPS)})"
_WEEKDAY = rf"(?P<weekday>{_either(WEEKDAYS)}|(?-i:Mon|Tues?|Wed|Thu(?:rs?)?|Fri|Sat|Sun))"
_SEASON = rf"(?P<season>{_either(_SEASON_STARTS)})"
_BOUNDS = "since before after thereafter until between".split()
_BOUND = "|".join(f"(?<={word} )" for word in _BOUNDS)
_WITHIN = "in during of early late mid".split()
_UNSPACED_DAYS = r"(?P<month>\d\d?)月(?P<day>\d\d?)[日号]?(?:[-~\u2013\u301c\uff5e、至到和]|から)(?P<last>\d\d?)[日号]"
_NOT_AFTER_MONTH = "".join(f"(?<!{month} )" for month in MONTHS)
_AFTER_MONTH = "|".join(f"(?<={month} {word} )" for month in MONTHS for word in ("and", "to"))

# A rule runs only on a text that holds a cue of each of its sets, which spares most texts them all.
_MONTHS = {name.lower() for name in MONTHS} | {*_MONTH_NUMBERS, "sept"}
_STEP_WORDS = {"last", "past", "previous", "this", "next"}
_UNITS = {unit + end for unit in "day weekend week month year".split() for end in ("", "s")}
_WEEKDAYS = {name.lower() for name in WEEKDAYS} | {*_WEEKDAY_NUMBERS, "tues", "thur", "thurs"}
_SEASONS = set(_SEASON_STARTS)
_NUMBER, _YEAR_NUMBER = {"0"}, {"0000"}  # As a cue, every digit is read as a nought.
_LETTERS = re.sub(rb"[^a-z]", b" ", bytes(range(256)))  # For `bytes.translate`.
_DIGITS = re.sub(rb"\d", b"0", bytes(range(256)))
_UNSPACED_CUE = re.compile(rf"[月年]|{_either(_UNSPACED)}")


def _pairs(first: Iterable[str], second: Iterable[str]) -> Cues:
    return set(product(first, second))


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE | re.ASCII)


# Where two rules match the same words, the earlier one holds.
_RULES: tuple[tuple[list[Cues], re.Pattern[str], Form, Callable[[Found, date], Period]], ...] = (
    ([_YEAR_NUMBER], _words(rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)(?:/|\u2013|\.\.| (?:to|and) (?=[\d-]+(?:$|[,.?!;)])))(?:(?P<last_month>0\d|1[012])-)?{_LAST}(?![-/:.]\w)"), "absolute", _day_range),
    ([_YEAR_NUMBER, _MONTHS], _words(rf"(?<![-/:.]){_DAY}{_TO}{_LAST} (?:of )?{_MONTH},? ?{_YEAR}"), "absolute", _days_before_month),
    ([_YEAR_NUMBER, _MONTHS], _words(rf"{_MONTH} {_DAY}{_TO_LAST},? {_YEAR}"), "absolute", _day_range),
    ([{"月"}], re.compile(rf"{_YEAR}年{_UNSPACED_DAYS}"), "absolute", _day_range),
    ([_YEAR_NUMBER], _words(rf"{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:T\d\d)?"), "absolute", _calendar_date),
    ([_YEAR_NUMBER, _MONTHS], _words(rf"{_DAY} (?:of )?{_MONTH},? ?{_YEAR}"), "absolute", _calendar_date),
    ([_YEAR_NUMBER, _MONTHS], _words(rf"{_MONTH} {_DAY}(?:, ?| ){_YEAR}"), "absolute", _calendar_date),
    ([_YEAR_NUMBER, _MONTHS], _words(rf"{_MONTH},? (?:of )?{_YEAR}"), "absolute", _calendar_date),
    ([_YEAR_NUMBER, _SEASONS], _words(rf"{_SEASON} (?:of )?{_YEAR}"), "absolute", _season_of_year),
    ([{"月"}], re.compile(rf"{_YEAR}年(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?"), "absolute", _calendar_date),
    ([{"月"}], re.compile(rf"(?<!\d){_UNSPACED_DAYS}"), "yearless", _day_range),
    ([{"月"}], re.compile(r"(?<!\d)(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?"), "yearless", _calendar_date),
    ([_YEAR_NUMBER], _words(rf"(?:in|during|of|throughout) {_YEAR}"), "absolute", _whole_year),
    ([{"年"}], re.compile(rf"(?<!\d){_YEAR}年"), "absolute", _whole_year),
    ([_MONTHS, _NUMBER], _words(rf"(?<![-/:.]){_NOT_AFTER_MONTH}{_DAY}{_TO}{_LAST} (?:of )?{_FULL_MONTH}"), "yearless", _days_before_month),
    ([_MONTHS, _NUMBER], _words(rf"(?!(?-i:may|march|mar) ){_MONTH} {_DAY}{_TO_LAST}"), "yearless", _day_range),
    ([_MONTHS, _NUMBER], _words(rf"{_DAY} (?:of )?{_FULL_MONTH}"), "yearless", _calendar_date),
    ([_MONTHS, _NUMBER], _words(rf"(?!(?-i:may|march|mar) ){_MONTH} {_DAY}"), "yearless", _calendar_date),
    ([_MONTHS, _pairs(_STEP_WORDS, _MONTHS)], _words(rf"{_STEP} {_FULL_MONTH}"), "relative", _stepped_month),
    ([_MONTHS, _pairs(_WITHIN, _MONTHS)], _words(rf"(?:{_either(_WITHIN)})[ -]{_FULL_MONTH}"), "yearless", _calendar_date),
    ([_MONTHS, _pairs([*_BOUNDS, "from"], _MONTHS)], _words(rf"(?:{_BOUND}|(?<=from )(?=\w+ (?:to|until) )){_FULL_MONTH}"), "yearless", _calendar_date),
    ([_MONTHS, _pairs(["and", "to"], _MONTHS)], _words(rf"(?:{_AFTER_MONTH}){_FULL_MONTH}"), "yearless", _calendar_date),
    ([_YEAR_NUMBER], _words(rf"(?:(?<=since )|(?<=before )|(?<=until )){_YEAR}"), "absolute", _whole_year),
    ([{name.split()[-1] for name in _NAMED_DAYS}], _words(_either(_NAMED_DAYS)), "relative", _named_day),
    ([{"ago", "back"}, _pairs(_UNITS, ["ago", "back"])], _words(rf"(?<![\d.,-])(?<!half ){_COUNT} {_UNIT}s? (?:ago|back)(?! (?:on |this |last )?(?:today|tomorrow|yesterday|tonight|{_either(WEEKDAYS)}))"), "relative", _ago),
    ([_UNITS, {("from", "now")}], _words(rf"{_COUNT} {_UNIT}s? from now"), "relative", _ahead),
    ([_UNITS, {("past", "weekend")}], _words(r"the (?P<step>past) (?P<unit>weekend)"), "relative", _stepped_unit),
    ([_UNITS, _pairs(["the"], ["last", "past"])], _words(rf"the (?:last|past) (?:(?P<count>few|{COUNT}) )?(?P<unit>day|week|month|year)s?(?! of)"), "relative", _trailing),
    ([_UNITS, _pairs(_STEP_WORDS, _UNITS)], _words(rf"{_STEP} (?P<unit>weekend|week|month|year)(?! of)"), "relative", _stepped_unit),
    ([_WEEKDAYS, _pairs(_STEP_WORDS, _WEEKDAYS)], _words(rf"{_STEP} {_WEEKDAY}(?! of)"), "relative", _stepped_weekday),
    ([_SEASONS, _pairs(_STEP_WORDS, _SEASONS)], _words(rf"{_STEP} {_SEASON}"), "relative", _stepped_season),
    ([set(_UNSPACED)], re.compile(_either(_UNSPACED)), "relative", _unspaced),
)  # fmt: skip
_FIRST_CUES = {cue for rule in _RULES for cue in rule[0][0]}
_CUES = {cue for rule in _RULES for cues in rule[0] for cue in cues}
