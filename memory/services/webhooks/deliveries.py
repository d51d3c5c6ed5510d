"""Send each webhook its project's audit trail, in order, in the Standard Webhooks format.

The trail is the queue: an entry is written with its change, so no event is lost or invented. A
cursor moves only after a 2xx reply, so an event arrives at least once, always with the same id.
"""

import base64
import hmac
import logging
import threading
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic_core import to_json

from accounts import audit, nodes
from memory.models import Delivery, Webhook
from quoth.types.audit import AuditEntry

from ..projects import files
from . import destinations

logger = logging.getLogger("quoth")

SECRET_PREFIX = "whsec_"
SECRET_OVERLAP = timedelta(hours=24)
RETRY_SECONDS = (5, 30, 120, 600, 1800, 3600, 7200, 18_000, 36_000, 36_000, 72_000, 72_000)
ENTRIES_PER_TURN = 200
TURN_SECONDS = 1
# All that leaves of an entry's detail. What is added to the trail later stays in until it is here.
SENT_DETAIL = ("count", "record_ids", "erasure_id")

TEST = "webhook.test"

_sending: dict[UUID, threading.Thread] = {}


@dataclass(frozen=True, slots=True)
class Message:
    """One event, which is the same however often it is sent."""

    id: str
    event: str
    at: datetime
    data: dict[str, Any]

    @classmethod
    def of(cls, entry: AuditEntry) -> "Message":
        data = {"seq": entry.seq} | {k: entry.detail[k] for k in SENT_DETAIL if k in entry.detail}
        return cls(f"msg_{entry.hash[:32]}", entry.action, entry.at, data)

    def body(self, webhook: Webhook) -> bytes:
        about = {"project": webhook.project.slug}
        return to_json({"type": self.event, "timestamp": self.at, "data": about | self.data})


def start_due() -> list[threading.Thread]:
    """Each webhook with something to send gets a thread, so a slow receiver holds up no other."""
    for done in [id for id, thread in _sending.items() if not thread.is_alive()]:
        del _sending[done]
    for webhook in _due():
        if webhook.id not in _sending and _is_behind(webhook):
            thread = threading.Thread(target=_send_all, args=[webhook.id], daemon=True)
            _sending[webhook.id] = thread
            thread.start()
    return list(_sending.values())


def take_turn(webhook_id: UUID) -> bool:
    """Send for a moment, then write down how it went. False when there was nothing to do."""
    webhook = next(iter(_due(id=webhook_id)), None)
    if webhook is None or not _is_behind(webhook):
        return False
    with files.OPEN.use(webhook.project_id) as memory:
        cursor = min(webhook.cursor, memory.audit_end())  # A restored trail may be shorter.
        entries = memory.audit_after(cursor, ENTRIES_PER_TURN)
    made: list[Delivery] = []
    deadline = time.monotonic() + TURN_SECONDS
    for entry in entries:
        if wants(webhook, entry):
            made.append(send(webhook, Message.of(entry), 1 if made else webhook.failures + 1))
            if made[-1].error:
                break
        cursor = entry.seq
        if time.monotonic() > deadline:
            break
    _record(webhook, cursor, made)
    return bool(entries)


def wants(webhook: Webhook, entry: AuditEntry) -> bool:
    return not webhook.events or entry.action in webhook.events


def send_test(webhook: Webhook) -> Delivery:
    message = Message(f"msg_{uuid4().hex}", TEST, timezone.now(), {})
    made = send(webhook, message, attempt=1)
    made.at = message.at  # So that `message_of` can make it again.
    return made


def message_of(delivery: Delivery) -> Message | None:
    """Made again from the trail. None if a restore has taken its entry away."""
    if delivery.event == TEST:
        return Message(delivery.message_id, TEST, attempts_like(delivery).earliest("at").at, {})
    with files.OPEN.use(delivery.webhook.project_id) as memory:
        entry = memory.audit_entry(delivery.event, delivery.message_id.removeprefix("msg_"))
    return Message.of(entry) if entry else None


def attempts_like(delivery: Delivery) -> QuerySet[Delivery]:
    return delivery.webhook.deliveries.filter(message_id=delivery.message_id)


def _due(**which: Any) -> list[Webhook]:
    waited = Q(retry_at=None) | Q(retry_at__lte=timezone.now())
    ours = Webhook.objects.filter(project__in=nodes.own_projects())
    return list(ours.filter(waited, enabled=True, **which).select_related("project"))


def _is_behind(webhook: Webhook) -> bool:
    if not files.path_of(webhook.project_id).exists():
        return False
    try:
        with files.OPEN.use(webhook.project_id) as memory:
            return memory.audit_end() != webhook.cursor
    except Exception:  # The worker reports a damaged file. Other projects' webhooks go on.
        return False


def _send_all(webhook_id: UUID) -> None:
    try:
        while take_turn(webhook_id):
            pass
    except Exception:
        logger.exception("Webhook %s met a fault, and will be tried again.", webhook_id)
        time.sleep(RETRY_SECONDS[1])  # Or its receiver would get the same events twice a second.
    finally:
        connection.close()


def send(webhook: Webhook, message: Message, attempt: int) -> Delivery:
    body = message.body(webhook)
    made = Delivery(webhook=webhook, message_id=message.id, event=message.event)
    made.attempt, made.at = attempt, timezone.now()
    began = time.perf_counter()
    try:
        made.status = destinations.post(webhook.url, _headers(webhook, message.id, body), body)
        if not 200 <= made.status < 300:
            redirect = " Redirects are not followed." if 300 <= made.status < 400 else ""
            made.error = f"It answered {made.status}.{redirect}"
    except destinations.Undeliverable as error:
        made.error = str(error)
    made.milliseconds = round((time.perf_counter() - began) * 1000, 2)
    return made


def _headers(webhook: Webhook, message_id: str, body: bytes) -> dict[str, str]:
    now = timezone.now()
    overlapping = webhook.rotated_at and now < webhook.rotated_at + SECRET_OVERLAP
    secrets = [webhook.secret, webhook.previous_secret] if overlapping else [webhook.secret]
    timestamp = str(int(now.timestamp()))
    content = f"{message_id}.{timestamp}.".encode() + body
    return {
        "Content-Type": "application/json",
        "User-Agent": f"Quoth/{settings.QUOTH_VERSION}",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(_signature(secret, content) for secret in secrets),
    }


def _signature(secret: str, content: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    return f"v1,{base64.b64encode(hmac.digest(key, content, 'sha256')).decode()}"


@transaction.atomic
def _record(before: Webhook, cursor: int, made: list[Delivery]) -> None:
    """While it was sending, someone may have changed the webhook, skipped ahead or deleted it."""
    webhook = Webhook.objects.select_for_update().filter(id=before.id).first()
    if webhook is None:
        return
    Delivery.objects.bulk_create(made)
    if webhook.cursor != before.cursor:
        return
    webhook.cursor = cursor
    webhook.failures, webhook.retry_at, webhook.last_error = 0, None, ""
    if made and made[-1].error and webhook.url == before.url:
        _back_off(webhook, made[-1])
    webhook.save()


def _back_off(webhook: Webhook, failed: Delivery) -> None:
    """A webhook that is paused keeps its place, so resuming it loses nothing."""
    webhook.failures, webhook.last_error = failed.attempt, failed.error
    if failed.status == 410 or failed.attempt > len(RETRY_SECONDS):
        webhook.enabled = False
        audit.log("webhooks", "webhook.paused", webhook.project, webhook=str(webhook.id))
    else:
        webhook.retry_at = timezone.now() + timedelta(seconds=RETRY_SECONDS[failed.attempt - 1])
