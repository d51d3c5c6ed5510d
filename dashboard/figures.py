"""What the chart, bar and pager components are given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from django.http import HttpRequest

from memory.services.usage.figures import Point

from .pages import changed_url


@dataclass(frozen=True, slots=True)
class Chart:
    """One row for each point: its label, and a value for each series."""

    series: Sequence[str]
    rows: Sequence[tuple[str, Sequence[float | None]]]

    @classmethod
    def of(
        cls,
        points: Sequence[Point],
        series: Mapping[str, Callable[[Point], float | None]],
        *,
        hourly: bool = False,
    ) -> Self:
        """From usage, with a way to read each series off a point."""
        labels = [f"{p.start:%H:%M}" if hourly else f"{p.start.day} {p.start:%b}" for p in points]
        values = [[read(point) for read in series.values()] for point in points]
        return cls(list(series), list(zip(labels, values, strict=True)))


@dataclass(frozen=True, slots=True)
class Pager:
    """Pages over a forward cursor. The URL keeps the cursors so far, so a page has a way back."""

    first: int
    last: int
    count: int | None
    """None for a list that would be slow to count."""
    previous: str | None
    next: str | None

    @staticmethod
    def cursor(request: HttpRequest) -> str | None:
        return next(reversed(request.GET.getlist("after")), None)

    @classmethod
    def of(
        cls,
        request: HttpRequest,
        *,
        size: int,
        shown: int,
        count: int | None = None,
        next_cursor: str | None,
    ) -> Self:
        trail = request.GET.getlist("after")

        def url(cursors: list[str]) -> str:
            return changed_url(request.path, request.GET, after=cursors, record=[])

        before = size * len(trail)
        previous = url(trail[:-1]) if trail else None
        following = url([*trail, next_cursor]) if next_cursor else None
        return cls(before + 1, before + shown, count, previous, following)
