"""Read a project's usage and traffic from its roll-ups."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any, Literal

from django.db.models import Subquery
from django.utils import timezone
from pydantic import AfterValidator

from accounts.access import Caller
from accounts.models import ApiKey
from memory.models import Portion, Rollup
from quoth.types.common.paging import KeyPaging
from quoth.types.common.validation import Input

from .. import pagination
from ..projects.files import memory_for
from . import events, latencies, quotas, rollups
from .rate_limits import Allowance
from .rollups import Counts, Span

Window = Literal["24h", "7d", "30d"]
WINDOWS: dict[str, tuple[Span, int]] = {"24h": ("hour", 24), "7d": ("day", 7), "30d": ("day", 30)}


def _period(text: str) -> str:
    try:
        if re.fullmatch("2[0-9]{3}(-[0-9]{2}){1,2}", text):
            date.fromisoformat(f"{text}-01"[:10])
            return text
    except ValueError:
        pass
    raise ValueError("must be a month such as 2026-03, or a day such as 2026-03-14")


class UsageQuery(Input):
    period: Annotated[str, AfterValidator(_period)] | None = None
    """A month such as `2026-03` or a day such as `2026-03-14`, in UTC. This month by default."""

    @property
    def span(self) -> Span:
        return "day" if self.period and self.period.count("-") == 2 else "month"

    @property
    def start(self) -> datetime:
        if self.period is None:
            return rollups.start_of("month", timezone.now())
        return datetime.fromisoformat(f"{self.period}-01"[:10]).replace(tzinfo=UTC)


class ShareQuery(KeyPaging, UsageQuery):
    """Those with the most recalls and records come first."""


class TrafficQuery(Input):
    window: Window = "24h"
    """That many whole hours or days in UTC, ending with the present one."""


@dataclass(frozen=True, slots=True)
class Point:
    start: datetime
    counts: Counts
    recall_p50_ms: float | None
    recall_p95_ms: float | None


@dataclass(frozen=True, slots=True)
class Traffic:
    total: Point
    points: list[Point]


@dataclass(frozen=True, slots=True)
class Usage:
    period: str
    total: Counts
    days: list[Point]
    quotas: list[Allowance]
    """Recalls, records and storage as they stand now, whichever period was asked for."""


@dataclass(frozen=True, slots=True)
class Share:
    id: str | None
    """A key's id or an end user's pseudonym. Null for what had no key, or no one known user."""
    name: str | None
    """The key's name, or the user's id until they are erased."""
    counts: Counts
    combined: bool
    """It stands for all keys or users, as the period is too old for them to be kept apart."""
    key_prefix: str | None = None
    """It tells two keys of one name apart."""


@dataclass(frozen=True, slots=True)
class SharePage:
    next: str | None
    results: list[Share]


def traffic(caller: Caller, params: Mapping[str, Any]) -> Traffic:
    events.prepare_to_read(caller)
    span, points = WINDOWS[TrafficQuery.parse(params).window]
    last = rollups.start_of(span, timezone.now())
    rows = rollups.series(caller.project.id, span, last - rollups.STEPS[span] * (points - 1), last)
    return Traffic(_point(rows), [_point([row]) for row in rows])


def usage(caller: Caller, params: Mapping[str, Any]) -> Usage:
    events.prepare_to_read(caller)
    query = UsageQuery.parse(params)
    last = min(query.start + rollups.STEPS[query.span] - timedelta(days=1), timezone.now())
    rows = rollups.series(caller.project.id, "day", query.start, last)
    return Usage(
        query.period or f"{query.start:%Y-%m}",
        Counts.of(rows),
        [_point([row]) for row in rows],
        quotas.allowances(caller.project.id),
    )


def shares(caller: Caller, by: Literal["key", "user"], params: Mapping[str, Any]) -> SharePage:
    events.prepare_to_read(caller)
    query = ShareQuery.parse(params)
    period = Rollup.objects.filter(project=caller.project, span=query.span, start=query.start)
    rows = rollups.portions(of_user=by == "user").filter(rollup=Subquery(period.values("pk")))
    found, cursor = pagination.page(rows, "operations", query)
    subjects = [rollups.subject_of(row) for row in found]
    names = _names(caller, by, [subject for subject in subjects if subject])
    results = []
    for subject, row in zip(subjects, found, strict=True):
        name, prefix = names.get(subject or "", (None, None))
        combined = row.subject == Portion.EVERYONE
        results.append(Share(subject, name, Counts.of([row]), combined, prefix))
    return SharePage(cursor, results)


def _names(caller: Caller, by: str, subjects: list[str]) -> dict[str, tuple[str, str | None]]:
    if by == "key":
        keys = ApiKey.objects.filter(id__in=subjects)
        return {str(key.id): (key.name, key.prefix) for key in keys}
    with memory_for(caller, "read") as memory:
        return {alias: (user, None) for alias, user in memory.users_behind(subjects).items()}


def _point(rows: list[Rollup]) -> Point:
    histogram: Counter[str] = Counter()
    for row in rows:
        histogram.update(row.latencies)
    p50, p95 = (latencies.percentile(histogram, percent) for percent in (50, 95))
    return Point(rows[0].start, Counts.of(rows), p50, p95)
