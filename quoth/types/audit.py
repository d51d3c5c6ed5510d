"""The audit trail."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from .common.paging import Paging
from .common.validation import Name, RecordId, Time, UserId


class AuditQuery(Paging):
    """Which entries to list, newest first. Its values may be strings, as they are in a URL."""

    action: Name | None = None
    actor: Name | None = None
    since: Time | None = None
    until: Time | None = None


class MemoryAuditQuery(AuditQuery):
    user_id: UserId = None
    record_id: RecordId | None = None


@dataclass(frozen=True, slots=True)
class AuditEntry:
    seq: int
    at: datetime
    actor: str
    action: str
    pseudonym: str | None
    """The end user whose records changed, if there was just one."""
    user_id: str | None
    """Who the pseudonym stands for, until that user is erased."""
    detail: dict[str, Any]
    reason: str | None
    hash: str


@dataclass(frozen=True, slots=True)
class AuditPage:
    next: str | None
    results: list[AuditEntry]


@dataclass(frozen=True, slots=True)
class ChainCheck:
    entries: int
    head: str
    """The last good entry's hash. Keep it elsewhere to notice a trail that was rewritten whole."""
    broken_at: int | None
    """The first entry that is altered or missing."""
