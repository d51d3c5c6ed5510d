"""A project's monthly recalls and records, and its storage.

The control plane holds the quotas and the counts. Requests are checked against a tally of both
that processes share, so they see each other's use at once and ask the database nothing.
"""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone
from pydantic import Field

from accounts import audit
from accounts.access import Caller
from memory.models import Quota
from quoth.types.common.validation import Input, Whole

from .. import siblings
from ..projects import files
from . import counters, events, rate_limits, rollups
from .rate_limits import Allowance, LimitReached

Monthly = Literal["recalls", "records"]
Amount = Annotated[Whole, Field(ge=0, le=10**12)]

MEGABYTE = 10**6
RECHECK_SECONDS = 0.5

_unlimited_until: dict[UUID, float] = {}  # Most projects have no quota, and can skip the tally.
_recheck_everywhere = siblings.everywhere("recheck quotas", _unlimited_until.clear)


class Quotas(Input):
    """Null is no limit. A change names only the fields that it alters."""

    cleared_by_null: ClassVar = frozenset(
        {"recalls_per_month", "records_per_month", "storage_megabytes"}
    )

    recalls_per_month: Amount | None = None
    records_per_month: Amount | None = None
    storage_megabytes: Amount | None = None


def get(caller: Caller) -> Quotas:
    caller.require("admin")
    return _stored(caller.project.id)


def change(caller: Caller, data: Mapping[str, Any]) -> Quotas:
    if not caller.is_owner:
        raise PermissionDenied("Only an owner, or an organization key, can change quotas.")
    if changes := Quotas.parse(data).model_dump(exclude_unset=True):
        with transaction.atomic():
            Quota.objects.update_or_create(project=caller.project, defaults=changes)
            audit.log(caller.name, "quotas.changed", caller.project, **changes)
        with counters.shared(f"quota-{caller.project.id}") as tally:
            tally.clear()
        _recheck_everywhere()
    return _stored(caller.project.id)


def allowances(project: UUID) -> list[Allowance]:
    """Recalls, records and storage as they stand, with or without a limit."""
    tally = _load(project)
    return [_monthly(tally, "recalls"), _monthly(tally, "records"), _storage(project, tally)]


def pressing(project: UUID) -> list[Allowance]:
    """Those that are nearly or wholly used."""
    with _tally(project) as tally:
        limited = [_monthly(tally, "recalls"), _monthly(tally, "records")]
    if tally["limits"]["storage"] is not None:
        limited.append(_storage(project, tally))
    return [allowance for allowance in limited if allowance.is_near]


def require_room(project: UUID, resource: Monthly, count: int) -> None:
    if _is_unlimited(project):
        return
    with _tally(project) as tally:
        monthly = _monthly(tally, resource)
    if count and monthly.limit is not None and monthly.used + count > monthly.limit:
        raise LimitReached(
            f"This would pass the project's monthly quota of {resource}: {monthly.used:,} of "
            f"{monthly.limit:,} are used. An owner can raise it.",
            monthly,
        )
    if resource == "records" and tally["limits"]["storage"] is not None:
        rate_limits.note(storage := _storage(project, tally))
        if storage.is_spent:
            size = tally["limits"]["storage"] // MEGABYTE
            advice = "Erase some records, or have an owner raise it."
            raise LimitReached(
                f"The project's storage quota of {size:,} MB is full. {advice}", storage
            )


def spend(project: UUID, resource: Monthly, count: int) -> None:
    """Call it before the event is buffered, or a tally that loads now would count it twice."""
    if _is_unlimited(project):
        return
    with _tally(project) as tally:
        if tally["limits"][resource] is not None:
            tally[resource] += count
            rate_limits.note(_monthly(tally, resource))


def storage_limit(project: UUID) -> int | None:
    """In bytes."""
    with _tally(project) as tally:
        limit: int | None = tally["limits"]["storage"]
        return limit


def reload_all() -> None:
    """The control plane has the last word, as after a restore."""
    counters.drop("quota-")


def _is_unlimited(project: UUID) -> bool:
    return time.monotonic() < _unlimited_until.get(project, 0)


@contextmanager
def _tally(project: UUID) -> Iterator[dict[str, Any]]:
    with counters.shared(f"quota-{project}") as tally:
        if tally.get("month") != _month().isoformat():
            tally.update(_load(project))
        if set(tally["limits"].values()) == {None}:
            _unlimited_until[project] = time.monotonic() + RECHECK_SECONDS
        yield tally


def _load(project: UUID) -> dict[str, Any]:
    quotas, month = _stored(project), _month()
    if quotas.model_dump(exclude_none=True):
        events.EVENTS.flush_everywhere()
    (used,) = rollups.series(project, "month", month, month)
    storage = quotas.storage_megabytes and quotas.storage_megabytes * MEGABYTE
    monthly = {"recalls": quotas.recalls_per_month, "records": quotas.records_per_month}
    return {
        "month": month.isoformat(),
        "limits": monthly | {"storage": storage},
        "recalls": used.recalls,
        "records": used.records,
    }


def _stored(project: UUID) -> Quotas:
    found = Quota.objects.filter(project=project).values(*Quotas.model_fields).first()
    return Quotas.parse(found or {})


def _month() -> datetime:
    return rollups.start_of("month", timezone.now())


def _monthly(tally: dict[str, Any], resource: Monthly) -> Allowance:
    resets_at = datetime.fromisoformat(tally["month"]) + rollups.STEPS["month"]
    return Allowance(resource, tally[resource], tally["limits"][resource], resets_at)


def _storage(project: UUID, tally: dict[str, Any]) -> Allowance:
    with files.OPEN.use(project) as memory:
        return Allowance("storage", memory.stored_bytes(), tally["limits"]["storage"], None)
