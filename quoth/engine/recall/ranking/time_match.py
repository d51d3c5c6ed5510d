"""How well days fit the times that a query names."""

from dataclasses import replace
from datetime import date

import numpy as np

from ...text.spans import TimeSpan, in_year_before
from ..index.arrays import Floats, Ints
from ..index.view import View

MOST_SPANS = 4
DAYS_TO_FADE_AFTER = 7  # People tell of things for a while afterwards, and seldom long before.
DAYS_TO_FADE_BEFORE = 2
OPEN_SIDE_FIT = 0.6
VAGUEST_TELLING = 31  # Days. "Last year" says little about one week of that year.


def settle_years(view: View, spans: list[TimeSpan]) -> list[TimeSpan]:
    """A date with no year means the latest year in which something was said at that time."""
    return [_settled(view, span) if span.yearless else span for span in spans[:MOST_SPANS]]


def said_during(days: Ints, spans: list[TimeSpan]) -> Floats:
    """1 inside a span, fading to 0 outside."""
    fit = np.zeros(len(days), np.float32)
    for span in spans:
        late = (days - span.period.last.toordinal()).astype(np.float32)
        early = (span.period.first.toordinal() - days).astype(np.float32)
        away = np.maximum(late / DAYS_TO_FADE_AFTER, early / DAYS_TO_FADE_BEFORE).clip(0, 30)
        near = np.exp(-away)
        if span.open_side:
            beyond = OPEN_SIDE_FIT * ((early if span.open_side == "before" else late) > 0)
            # "Before March" leaves March out, but "before 3 March" is often said on that day.
            near = np.maximum(beyond, near * (span.period.days == 1 or span.open_side == "after"))
        fit = np.maximum(fit, near)
    return fit


def told_of(first: Ints, days: Ints, spans: list[TimeSpan]) -> Floats:
    """1 where the period that a passage speaks of meets a span."""
    fit = np.zeros(len(first), np.bool_)
    for span in spans:
        period = span.period
        if span.open_side != "before" or period.days == 1:
            meets = (first <= period.last.toordinal()) & (first + days > period.first.toordinal())
            fit |= meets & (days <= max(VAGUEST_TELLING, period.days))
    return fit.astype(np.float32)


def _settled(view: View, span: TimeSpan) -> TimeSpan:
    days, period = view.days[0], span.period
    while len(days := days[days <= period.last.toordinal()]):
        latest = date.fromordinal(max(int(days.max()), 800))  # Leaves a year to step back into.
        period = in_year_before(span.period, latest)
        if latest <= period.last:
            return replace(span, period=period)
        if period.last.toordinal() >= days.max():
            break
    return span
