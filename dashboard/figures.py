"""What the chart, bar and pager components are given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

from django.http import HttpRequest

from .pages import changed_url


@dataclass(frozen=True, slots=True)
class Chart:
    """One row for each point: its label, and a value for each series."""

    series: Sequence[str]
    rows: Sequence[tuple[str, Sequence[float | None]]]

    @classmethod
    def by_day(cls, series: Mapping[str, Mapping[str, float | None]]) -> Self:
        """From series that map ISO dates to values."""
        days = sorted({date.fromisoformat(day) for values in series.values() for day in values})
        rows = [
            (f"{day.day} {day:%b}", [values.get(str(day)) for values in series.values()])
            for day in days
        ]
        return cls(list(series), rows)


@dataclass(frozen=True, slots=True)
class Pager:
    """Pages over a forward cursor. The URL keeps the cursors so far, so a page has a way back."""

    first: int
    last: int
    count: int
    previous: str | None
    next: str | None

    @staticmethod
    def cursor(request: HttpRequest) -> str | None:
        return next(reversed(request.GET.getlist("after")), None)

    @classmethod
    def of(
        cls, request: HttpRequest, *, size: int, shown: int, count: int, next_cursor: str | None
    ) -> Self:
        trail = request.GET.getlist("after")

        def url(cursors: list[str]) -> str:
            return changed_url(request.path, request.GET, after=cursors, record=[])

        before = size * len(trail)
        previous = url(trail[:-1]) if trail else None
        following = url([*trail, next_cursor]) if next_cursor else None
        return cls(before + 1, before + shown, count, previous, following)
