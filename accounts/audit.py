"""The audit trail of accounts and keys. Each entry's hash covers the one before it."""

import hashlib
import json
from datetime import UTC
from typing import Any

from django.db import transaction
from django.utils import timezone

from .models import AuditEntry, AuditHead, Organization, Project


@transaction.atomic
def log(
    actor: str, action: str, about: Organization | Project | None, reason: str = "", **detail: Any
) -> None:
    """Call it inside the transaction of the change. `detail` must not name an end user."""
    head, _ = AuditHead.objects.select_for_update().get_or_create(pk=1)
    project = about if isinstance(about, Project) else None
    entry = AuditEntry(
        seq=head.seq + 1,
        at=timezone.now(),
        actor=actor,
        action=action,
        organization_id=project.organization_id if project else about.id if about else None,
        project_id=project.id if project else None,
        detail=detail,
        reason=reason,
    )
    head.seq, head.hash = entry.seq, _hash(head.hash, entry)
    entry.hash = head.hash
    entry.save(force_insert=True)
    head.save()


def verify() -> tuple[int, str, int | None]:
    """How many entries are sound, the last one's hash, and the first that is altered or missing."""
    expected = AuditHead.objects.first() or AuditHead()
    count, head = 0, ""
    for entry in AuditEntry.objects.order_by("seq").iterator():
        if entry.seq != count + 1 or _hash(head, entry) != entry.hash:
            return count, head, count + 1
        count, head = entry.seq, entry.hash
    return count, head, count + 1 if count < expected.seq else None


def _hash(previous: str, entry: AuditEntry) -> str:
    """A reason is free text that may have to be taken back, so it stays outside."""
    about = (entry.organization_id, entry.project_id)
    chained = (entry.seq, entry.at.astimezone(UTC), entry.actor, entry.action, *about, entry.detail)
    written = json.dumps([previous, *chained], default=str, sort_keys=True)
    return hashlib.sha256(written.encode()).hexdigest()
