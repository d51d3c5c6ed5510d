"""Runs of calendar days, and how they are written in a note."""

import calendar
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

# Not from `calendar`, whose names follow the process's locale.
MONTHS = (
    "January February March April May June July August September October November December".split()
)
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


@dataclass(frozen=True, slots=True)
class Period:
    """From `first` to `last`, both included."""

    first: date
    last: date

    @classmethod
    def day(cls, day: date) -> "Period":
        return cls(day, day)

    @classmethod
    def week(cls, day: date) -> "Period":
        monday = day - timedelta(day.weekday())
        return cls(monday, monday + timedelta(6))

    @classmethod
    def month(cls, day: date) -> "Period":
        return cls(day.replace(day=1), day.replace(day=calendar.monthrange(day.year, day.month)[1]))

    @classmethod
    def year(cls, day: date) -> "Period":
        return cls(date(day.year, 1, 1), date(day.year, 12, 31))

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def moved(self, *, years: int) -> "Period":
        step = relativedelta(years=years)
        return Period(self.first + step, self.last + step)

    def __str__(self) -> str:
        first, last = self.first, self.last
        if first == last:
            return write_day(first)
        if self == Period.year(first):
            return str(first.year)
        if self == Period.month(first):
            return f"{MONTHS[first.month - 1]} {first.year}"
        if (first.year, first.month) == (last.year, last.month):
            return f"{first.day} to {write_day(last)}"
        return f"{write_day(first)} to {write_day(last)}"


def write_day(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"
