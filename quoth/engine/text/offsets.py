"""Distances from a named day, as in "two weeks from today" and "the day after tomorrow"."""

import re
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

_SMALL = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_NUMBERS = {"a": 1, "an": 1, "a couple": 2, "a couple of": 2} | {
    **{word: number for number, word in enumerate(_SMALL, start=1)},
    **{word: 10 * number for number, word in enumerate(_TENS, start=2)},
}
COUNT = (
    rf"\d{{1,3}}|(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_SMALL[:9])}))?"
    rf"|{'|'.join(reversed(_SMALL))}|a couple(?: of)?|an?"
)

_LENGTHS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}
_UNIT = "|".join(_LENGTHS)
_REACH = 90
_PART = re.compile(rf"(?i)\b({COUNT}) (?:calendar |more )?({_UNIT})s?\b")
_PARTS = rf"{_PART.pattern[4:]}(?:,? (?:and )?{_PART.pattern[4:]}){{0,2}}(?:'? time)?"
_FORWARD = "from|after|past|following|later than"
_BACKWARD = "before|prior to|ahead of|ago|earlier than"
_EXACT = re.compile(
    rf"(?i)(?:(?P<parts>{_PARTS})|\b(?:the )?day) "
    rf"(?:(?:{_FORWARD}|(?P<back>{_BACKWARD}))(?: on)? (?:the day (?P<then>after|before) )?)\Z"
)
_INEXACT = re.compile(
    rf"(?i)\b(?:{_UNIT}|weekend|night|morning|evening|afternoon|hour|quarter|decade|half|wk|yr|hr"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun|week|work)day)s?(?:'? time| or (?:so|two|more))? "
    rf"(?:{_FORWARD}|{_BACKWARD})(?: on)? \Z"
    rf"|\b(?:{COUNT}) (?:week|fortnight)s? (?:on )?\Z"  # "A week today" is a date or a duration.
)
_HINT = re.compile(rf"(?i)(?:{_FORWARD}|{_BACKWARD}|weeks?|fortnight)(?: on)? \Z")
_TRAILING = re.compile(
    rf"(?i) ?(?:(?:plus|\+|(?P<back>minus)) ?(?P<parts>{_PARTS})"
    r"|(?<=[yw] )(?P<weeks>week|fortnight)(?=[.,;!?]|\Z| at\b))"  # "Tomorrow week".
)
_TRAILING_INEXACT = re.compile(
    r"(?:から|より|の|起|开始|的|之?[后後前]的?)?.?[\d一二两三四五六七八九十半]{1,3}"
    r"(?:天|日|周|週間?|个?星期|个?月|[かヶ]月|年)[之以]?[后後前]"
)
# What makes a count part of a larger number, a range or a fraction.
_UNSURE = re.compile(
    rf"(?i)(?:\d[.,/]|(?:\d|\b(?:{COUNT}|{_UNIT}))s? ?(?:[-\u2013]|or|to|and a half)"
    r"|\b(?:hundred|thousand)(?: and)?|\b(?:half|quarter|third)(?: of)?|\d) ?\Z"
)
_QUALIFIED = re.compile(  # As in "five business days" and "the third day".
    rf"(?i)\b(?:business|working|school|trading|first|second|third|\w+th|\d\w\w|{COUNT}) \Z"
)


class Offset(NamedTuple):
    start: int
    end: int
    """These take in the words of the day that it is measured from."""
    distance: relativedelta | None
    """None when it is vague, or is counted in something other than calendar days."""


def count_of(words: str) -> int:
    words = words.lower()
    if words.isdigit():
        return int(words)
    return _NUMBERS.get(words) or sum(_NUMBERS[word] for word in re.split("[ -]", words))


def read_offset(text: str, start: int, end: int) -> Offset | None:
    """What the words beside the relative date `text[start:end]` add to it, if anything."""
    first = max(start - _REACH, 0)
    if _TRAILING_INEXACT.match(text, end):
        return Offset(start, end, None)
    if _PART.match(text, start) and _UNSURE.search(text, first, start):  # "Two or three days ago".
        return Offset(start, end, None)
    if not _HINT.search(text, max(start - 24, 0), start):
        return _trailing(text, start, end)
    if found := _EXACT.search(text, first, start):
        lead = text[first : found.start()]
        is_qualified = found[0][:3].lower() == "day" and _QUALIFIED.search(lead)
        is_vague = _UNSURE.search(lead) or _INEXACT.search(lead) or is_qualified
        return Offset(found.start(), end, None if is_vague else _distance(found))
    if _INEXACT.search(text, first, start):
        return Offset(start, end, None)
    return _trailing(text, start, end)


def _trailing(text: str, start: int, end: int) -> Offset | None:
    found = _TRAILING.match(text, end)
    return found and Offset(start, found.end(), _distance(found))


def _distance(found: re.Match[str]) -> relativedelta:
    words = found["parts"] or found.groupdict().get("weeks") or "day"
    parts = _PART.findall(words) or [("a", words)]
    length = sum((_LENGTHS[unit.lower()] * count_of(n) for n, unit in parts), relativedelta())
    then = {"after": 1, "before": -1}.get((found.groupdict().get("then") or "").lower(), 0)
    return (-length if found["back"] else length) + relativedelta(days=then)
