"""The stretches of time that a question is about: its dates, read with the words round them."""

import re
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from .dates import Mention
from .periods import Period

Side = Literal["before", "after"]

_OPEN_ENDED = re.compile(r"(?i)\b(?:(?P<before>before|until|prior to)|after|since) (?:the )?$")
_OPENS_RANGE = re.compile(r"(?i)\b(?:between|from) (?:the )?$")
_JOINS_RANGE = re.compile(r"(?i) ?(?:and|to|until|through|[-\u2013]) ?(?:the )?")
_ALWAYS_JOINS = re.compile(r"(?i) ?(?:through|[-/\u2013]|\.\.) ?")
_LOOK_BACK = 16


@dataclass(frozen=True, slots=True)
class TimeSpan:
    period: Period
    yearless: bool = False
    open_side: Side | None = None
    """For "before March" and "since March": the side on which time runs on."""


def read_spans(text: str, mentions: list[Mention]) -> list[TimeSpan]:
    # In "last week, as of 3 May 2023" the week is not measured from today.
    if any(mention.form == "absolute" for mention in mentions):
        mentions = [mention for mention in mentions if mention.form != "relative"]
    spans: list[TimeSpan] = []
    for earlier, mention in zip([None, *mentions], mentions, strict=False):
        if earlier and _is_range(text, earlier, mention):
            spans[-1] = _joined(spans[-1], mention)
        else:
            spans.append(TimeSpan(mention.period, mention.form == "yearless", _side(text, mention)))
    return spans


def in_year_before(period: Period, day: date) -> Period:
    """The latest turn of a yearly period that has begun by this day."""
    moved = period.moved(years=day.year - period.first.year)
    return moved if moved.first <= day else moved.moved(years=-1)


def _lead(text: str, mention: Mention) -> str:
    return text[max(mention.start - _LOOK_BACK, 0) : mention.start]


def _side(text: str, mention: Mention) -> Side | None:
    found = _OPEN_ENDED.search(_lead(text, mention))
    return None if not found else "before" if found["before"] else "after"


def _is_range(text: str, first: Mention, second: Mention) -> bool:
    between = text[first.end : second.start]
    if _ALWAYS_JOINS.fullmatch(between):
        return True
    return bool(_OPENS_RANGE.search(_lead(text, first)) and _JOINS_RANGE.fullmatch(between))


def _joined(start: TimeSpan, end: Mention) -> TimeSpan:
    """An end with no year takes its year from the other end."""
    first, last = start.period, end.period
    if start.yearless:
        first = in_year_before(first, last.last)
    elif end.form == "yearless":
        last = last.moved(years=first.first.year - last.first.year)
        last = last if last.last >= first.first else last.moved(years=1)
    whole = Period(min(first.first, last.first), max(first.last, last.last))
    return replace(start, period=whole, yearless=start.yearless and end.form == "yearless")
