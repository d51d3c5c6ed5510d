"""Manage a project's webhooks. `deliveries` sends to them."""

import base64
import json
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, get_args
from uuid import UUID

import httpx
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field

from accounts import audit
from accounts.access import Caller
from memory import models
from quoth.types.common.paging import KeyPaging
from quoth.types.common.validation import Flag, Input, Name, Pointer, printable
from quoth.types.errors import Busy, Conflict, InvalidInput, NotFound
from quoth.types.selections import Explained

from .. import pagination
from ..projects.files import memory_for
from ..usage.slots import Slots
from . import deliveries, destinations

CHORES: dict[Callable[[], object], float] = {deliveries.start_due: 0.5}

Event = Literal[
    "record.added",
    "record.imported",
    "record.edited",
    "record.rolled_back",
    "record.revoked",
    "record.restored",
    "record.abandoned",
    "record.moved",
    "record.erased",
    "record.approved",
    "record.rejected",
    "record.approval_added",
    "record.endorsed",
    "record.disputed",
    "assessment.withdrawn",
    "dispute.settled",
    "dispute.upheld",
    "fact.judged",
    "fact.verdict_undone",
    "settings.changed",
]
EVENTS: tuple[str, ...] = get_args(Event)
MOST_WEBHOOKS = 20

_BY_HAND = Slots(2)

Url = Annotated[Pointer, Field(max_length=2000)]
Description = Annotated[Name, Field(max_length=100)]


class NewWebhook(Input):
    url: Url
    description: Description | None = None
    events: list[Event] = []
    """With none, it gets every event."""


class WebhookChange(Input):
    cleared_by_null: ClassVar = frozenset({"description"})

    url: Url | None = None
    description: Description | None = None
    events: list[Event] | None = None
    enabled: Flag | None = None
    """Events wait while it is false."""


class WebhookRetry(Input):
    skip: Flag = False
    """Give up the event that is failing, and go on to the next."""


@dataclass(frozen=True, slots=True)
class Webhook:
    id: UUID
    url: str
    description: str | None
    events: list[str]
    status: Literal["active", "failing", "paused"]
    failures: int
    """Attempts in a row that failed."""
    last_error: str | None
    retry_at: datetime | None
    created_at: datetime
    secret: str | None
    """Only in the reply that made it."""

    @property
    def host(self) -> str:
        """Safe to show or keep, which a path with a token in it is not."""
        return httpx.URL(self.url).host


@dataclass(frozen=True, slots=True)
class Webhooks:
    results: list[Webhook]


@dataclass(frozen=True, slots=True)
class Delivery:
    message_id: str
    event: str
    attempt: int
    at: datetime
    status: int | None
    error: str | None
    """Null when it was delivered."""
    milliseconds: float
    id: str


@dataclass(frozen=True, slots=True)
class DeliveryDetail(Delivery):
    body: dict[str, Any] | None
    """What was posted. Null if a restore has taken its entry from the audit trail."""


@dataclass(frozen=True, slots=True)
class DeliveryPage:
    next: str | None
    results: list[Delivery]


def of_project(caller: Caller) -> Webhooks:
    return Webhooks([_shown(row) for row in _rows(caller)])


def get(caller: Caller, webhook_id: str) -> Webhook:
    return _shown(_find(_rows(caller), webhook_id))


def create(caller: Caller, data: Mapping[str, Any]) -> Webhook:
    """It hears of what happens from now on."""
    existing, new = _rows(caller), NewWebhook.parse(data)
    if existing.count() >= MOST_WEBHOOKS:
        raise InvalidInput(f"A project can have {MOST_WEBHOOKS} webhooks. Delete one first.")
    destinations.check(new.url)
    with memory_for(caller, "admin") as memory:
        row = models.Webhook(project=caller.project, cursor=memory.audit_end(), secret=_secret())
    _apply(row, new.model_dump())
    with transaction.atomic():
        row.save(force_insert=True)
        _audit(caller, "webhook.created", row, events=row.events)
    return _shown(row, secret=row.secret)


def change(caller: Caller, webhook_id: str, data: Mapping[str, Any]) -> Webhook:
    before = get(caller, webhook_id)
    changes = WebhookChange.parse(data).model_dump(exclude_unset=True)
    if changes.get("url", before.url) != before.url:
        destinations.check(changes["url"])
    with _changing(caller, webhook_id, "webhook.changed", fields=sorted(changes)) as row:
        if any(changes[name] != getattr(row, name) for name in changes.keys() - {"description"}):
            _start_over(row)
        _apply(row, changes)
    return _shown(row)


def rotate_secret(caller: Caller, webhook_id: str) -> Webhook:
    """For a day, events are signed with the old secret as well."""
    with _changing(caller, webhook_id, "webhook.rotated") as row:
        row.previous_secret, row.secret, row.rotated_at = row.secret, _secret(), timezone.now()
    return _shown(row, secret=row.secret)


def retry(caller: Caller, webhook_id: str, data: Mapping[str, Any]) -> Webhook:
    """End the wait after a failure, and resume the webhook if it is paused."""
    caller.require("admin")
    skip = WebhookRetry.parse(data).skip
    with _changing(caller, webhook_id, "webhook.skipped" if skip else "webhook.retried") as row:
        if skip and not row.failures:
            raise Conflict("No event is failing, so there is none to skip.")
        if skip or not row.enabled:
            _start_over(row)
        row.cursor += skip
        row.enabled, row.retry_at = True, None
    return _shown(row)


def delete(caller: Caller, webhook_id: str, data: Mapping[str, Any]) -> Webhook:
    row = _find(_rows(caller), webhook_id)
    reason, shown = Explained.parse(data).reason, _shown(row)
    with transaction.atomic():
        _audit(caller, "webhook.deleted", row, reason=reason or "")
        row.delete()
    return shown


def test(caller: Caller, webhook_id: str) -> Delivery:
    """Send one `webhook.test` event now. It is logged, and never retried."""
    row = _find(_rows(caller), webhook_id)
    return _by_hand(caller, row, lambda: deliveries.send_test(row))


def delivery(caller: Caller, webhook_id: str, delivery_id: str) -> DeliveryDetail:
    found = _find_delivery(caller, webhook_id, delivery_id)
    message = deliveries.message_of(found)
    body = json.loads(message.body(found.webhook)) if message else None
    return DeliveryDetail(**asdict(_delivery(found)), body=body)


def resend(caller: Caller, webhook_id: str, delivery_id: str) -> Delivery:
    """Send a delivery's event once more, now, with the same id and body."""
    earlier = _find_delivery(caller, webhook_id, delivery_id)
    if (message := deliveries.message_of(earlier)) is None:
        raise Conflict("That event is no longer in the audit trail, so it cannot be sent again.")
    attempt = deliveries.attempts_like(earlier).count() + 1
    made = _by_hand(
        caller, earlier.webhook, lambda: deliveries.send(earlier.webhook, message, attempt)
    )
    with _changing(caller, webhook_id, "webhook.resent", event=message.event) as row:
        if not made.error and row.failures and message.data.get("seq") == row.cursor + 1:
            _start_over(row)  # It was the event that the rest wait behind.
            row.cursor += 1
    return made


def log(caller: Caller, webhook_id: str, params: Mapping[str, Any]) -> DeliveryPage:
    rows = _find(_rows(caller), webhook_id).deliveries.all()
    found, cursor = pagination.page(rows, "at", KeyPaging.parse(params))
    return DeliveryPage(cursor, [_delivery(row) for row in found])


def _by_hand(caller: Caller, row: models.Webhook, send: Callable[[], models.Delivery]) -> Delivery:
    """The caller waits for the receiver, so only a few may at once."""
    with _BY_HAND.take(caller) as has_slot:
        if not has_slot:
            raise Busy("Other events are being sent by hand. Try again in a moment.")
        made = send()
    with transaction.atomic():
        _find(_rows(caller).select_for_update(), str(row.id))  # It may be gone by now.
        made.save()
    return _delivery(made)


def _find_delivery(caller: Caller, webhook_id: str, delivery_id: str) -> models.Delivery:
    row = _find(_rows(caller), webhook_id)
    try:
        return row.deliveries.get(pk=int(delivery_id))
    except (models.Delivery.DoesNotExist, ValueError):
        raise NotFound(f"There is no delivery {printable(delivery_id)}.") from None


def _rows(caller: Caller) -> QuerySet[models.Webhook]:
    caller.require("admin")
    return models.Webhook.objects.filter(project=caller.project)


def _find(rows: QuerySet[models.Webhook], webhook_id: str) -> models.Webhook:
    try:
        return rows.get(id=webhook_id)
    except (models.Webhook.DoesNotExist, ValidationError):
        raise NotFound(f"There is no webhook {printable(str(webhook_id))}.") from None


@contextmanager
def _changing(
    caller: Caller, webhook_id: str, action: str, **detail: Any
) -> Iterator[models.Webhook]:
    with transaction.atomic():
        row = _find(_rows(caller).select_for_update(), webhook_id)
        yield row
        row.save()
        _audit(caller, action, row, **detail)


def _apply(row: models.Webhook, changes: dict[str, Any]) -> None:
    for name, value in changes.items():
        setattr(row, name, "" if value is None else value)
    row.events = [event for event in EVENTS if event in row.events]


def _start_over(row: models.Webhook) -> None:
    row.failures, row.retry_at, row.last_error = 0, None, ""


def _audit(caller: Caller, action: str, row: models.Webhook, **detail: Any) -> None:
    which = {"webhook": str(row.id), "host": _shown(row).host}
    audit.log(caller.name, action, caller.project, **which, **detail)


def _secret() -> str:
    return deliveries.SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def _shown(row: models.Webhook, secret: str | None = None) -> Webhook:
    return Webhook(
        id=row.id,
        url=row.url,
        description=row.description or None,
        events=row.events,
        status="paused" if not row.enabled else "failing" if row.failures else "active",
        failures=row.failures,
        last_error=row.last_error or None,
        retry_at=row.retry_at,
        created_at=row.created_at,
        secret=secret,
    )


def _delivery(row: models.Delivery) -> Delivery:
    what = (row.message_id, row.event, row.attempt, row.at, row.status)
    return Delivery(*what, row.error or None, row.milliseconds, str(row.pk))
