"""Running totals by hour, day and month. Pages read these, and never add up the request log."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Literal, Self
from uuid import UUID

from dateutil.relativedelta import relativedelta

from ..models import Rollup

Span = Literal["hour", "day", "month"]
By = Literal["project", "key", "user"]
Place = tuple[str, str, datetime, str]  # A row's `by`, `span`, `start` and `subject`.

STEPS = {
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "month": relativedelta(months=1),
}
ROWS_PER_QUERY = 500


@dataclass(frozen=True, slots=True)
class Counts:
    requests: int = 0
    refused: int = 0
    """Requests that were answered with 4xx."""
    failed: int = 0
    """Requests that were answered with 5xx."""
    recalls: int = 0
    empty_recalls: int = 0
    records: int = 0
    """Records written. Duplicates and edits are not counted."""
    context_tokens: int = 0

    @classmethod
    def of(cls, rows: Iterable[Rollup]) -> Self:
        rows = list(rows)
        return cls(*(sum(getattr(row, name) for row in rows) for name in COUNTS))


COUNTS = [count.name for count in fields(Counts)]


@dataclass(slots=True)
class Gain:
    counts: Counter[str] = field(default_factory=Counter)
    latencies: Counter[str] = field(default_factory=Counter)


def start_of(span: Span, moment: datetime) -> datetime:
    hour = moment.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
    return hour if span == "hour" else hour.replace(hour=0, day=1 if span == "month" else hour.day)


def places(hour: datetime, key: str, user: str | None) -> Iterator[Place]:
    """The rows that one event counts in."""
    yield "project", "hour", hour, ""
    spans: tuple[Span, ...] = ("day", "month")
    for span in spans:
        start = start_of(span, hour)
        yield "project", span, start, ""
        yield "key", span, start, key
        if user is not None:
            yield "user", span, start, user


def add(project: UUID, gains: dict[Place, Gain]) -> None:
    """Exact only in a transaction that holds the project's lock."""
    waiting = list(gains)
    for at in range(0, len(waiting), ROWS_PER_QUERY):
        some = waiting[at : at + ROWS_PER_QUERY]
        stored = _stored(project, some)
        Rollup.objects.bulk_create(
            [_grown(project, place, stored.get(place), gains[place]) for place in some],
            update_conflicts=True,
            unique_fields=["project", "by", "span", "start", "subject"],
            update_fields=[*COUNTS, "operations", "latencies"],
        )


def series(project: UUID, span: Span, first: datetime, last: datetime) -> list[Rollup]:
    """The project's rows from one start to another, with empty ones where nothing happened."""
    found = Rollup.objects.filter(project=project, by="project", span=span)
    stored = {row.start: row for row in found.filter(start__range=(first, last))}
    rows = []
    while first <= last:
        rows.append(stored.get(first) or Rollup(start=first))
        first += STEPS[span]
    return rows


def _stored(project: UUID, wanted: list[Place]) -> dict[Place, Rollup]:
    by, span, start, subject = map(set, zip(*wanted, strict=True))
    rows = Rollup.objects.filter(
        project=project, by__in=by, span__in=span, start__in=start, subject__in=subject
    )
    return {(row.by, row.span, row.start, row.subject): row for row in rows}


def _grown(project: UUID, place: Place, before: Rollup | None, gain: Gain) -> Rollup:
    by, span, start, subject = place
    counts = {name: getattr(before, name, 0) + gain.counts[name] for name in COUNTS}
    return Rollup(
        project_id=project,
        by=by,
        span=span,
        start=start,
        subject=subject,
        operations=counts["recalls"] + counts["records"],
        latencies=gain.latencies + Counter(before.latencies if before else {}),
        **counts,
    )
