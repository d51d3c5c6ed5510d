"""Running totals by hour, day and month. Pages read these, and never add up the request log."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime, timedelta
from typing import Literal, Self
from uuid import UUID

from dateutil.relativedelta import relativedelta
from django.db import transaction
from django.db.models import QuerySet, Value

from memory.models import Counted, Portion, Rollup

Span = Literal["hour", "day", "month"]
By = Literal["project", "key", "user"]
Place = tuple[str, str, datetime, str]  # Its `By`, `span`, `start` and `subject`.

STEPS = {
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "month": relativedelta(months=1),
}
KEEP_APART = {"day": timedelta(days=62), "month": timedelta(days=400)}  # Each key's and user's.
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
    def of(cls, rows: Iterable[Counted]) -> Self:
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


def places(hour: datetime, key: str, user: str) -> Iterator[Place]:
    """The rows that one event counts in."""
    yield "project", "hour", hour, ""
    spans: tuple[Span, ...] = ("day", "month")
    for span in spans:
        start = start_of(span, hour)
        yield "project", span, start, ""
        yield "key", span, start, key
        yield "user", span, start, user


def add(project: UUID, gains: dict[Place, Gain]) -> None:
    """Exact only in a transaction that holds the project's lock."""
    parts: dict[tuple[str, datetime, bool], dict[bytes, Counter[str]]] = defaultdict(dict)
    totals: dict[tuple[str, datetime], Rollup] = {}
    for (by, span, start, subject), gain in gains.items():
        if by == "project":
            totals[span, start] = _add_to_total(project, span, start, gain)
        else:
            parts[span, start, by == "user"][bytes.fromhex(subject.replace("-", ""))] = gain.counts
    for (span, start, of_user), counts in parts.items():
        _add_to_portions(totals[span, start], of_user, counts)


def portions(of_user: bool) -> QuerySet[Portion]:
    """Django would test a plain boolean with no `=`, and SQLite would then not use the indexes."""
    return Portion.objects.filter(of_user=Value(of_user))


def subject_of(portion: Portion) -> str | None:
    """A key's id or a user's pseudonym, if it is that of one."""
    if (subject := bytes(portion.subject)) in (Portion.NOBODY, Portion.EVERYONE):
        return None
    return subject.hex() if portion.of_user else str(UUID(bytes=subject))


@transaction.atomic
def combine_some(rollup: Rollup) -> bool:
    """Add some of a past period's portions to the one for everyone. False when none was left."""
    some = list(rollup.portions.exclude(subject=Portion.EVERYONE)[:ROWS_PER_QUERY])
    for of_user in {portion.of_user for portion in some}:
        counts = Counts.of(portion for portion in some if portion.of_user == of_user)
        _add_to_portions(rollup, of_user, {Portion.EVERYONE: Counter(asdict(counts))})
    Portion.objects.filter(pk__in=[portion.pk for portion in some]).delete()
    return bool(some)


def series(project: UUID, span: Span, first: datetime, last: datetime) -> list[Rollup]:
    """The project's rows from one start to another, with empty ones where nothing happened."""
    found = Rollup.objects.filter(project=project, span=span)
    stored = {row.start: row for row in found.filter(start__range=(first, last))}
    rows = []
    while first <= last:
        rows.append(stored.get(first) or Rollup(start=first))
        first += STEPS[span]
    return rows


def _add_to_total(project: UUID, span: str, start: datetime, gain: Gain) -> Rollup:
    place = {"project_id": project, "span": span, "start": start}
    total = Rollup.objects.filter(**place).first() or Rollup(**place)
    for name, count in _grown(total, gain.counts).items():
        setattr(total, name, count)
    total.latencies = gain.latencies + Counter(total.latencies)
    total.save()
    return total


def _add_to_portions(rollup: Rollup, of_user: bool, gains: dict[bytes, Counter[str]]) -> None:
    waiting = list(gains)
    for at in range(0, len(waiting), ROWS_PER_QUERY):
        some = waiting[at : at + ROWS_PER_QUERY]
        found = portions(of_user).filter(rollup=rollup, subject__in=some)
        stored = {bytes(portion.subject): portion for portion in found}
        grown = [
            Portion(
                rollup=rollup, of_user=of_user, subject=one, **_grown(stored.get(one), gains[one])
            )
            for one in some
        ]
        for portion in grown:
            portion.operations = portion.recalls + portion.records
        Portion.objects.bulk_create(
            grown,
            update_conflicts=True,
            unique_fields=["rollup", "of_user", "subject"],
            update_fields=[*COUNTS, "operations"],
        )


def _grown(before: Counted | None, gain: Counter[str]) -> dict[str, int]:
    return {name: getattr(before, name, 0) + gain[name] for name in COUNTS}
