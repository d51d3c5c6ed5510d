"""What the control plane has taken away since a backup, and a restore must not give back."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.sessions.models import Session
from django.db import transaction

from accounts import audit, connections
from accounts.models import ApiKey, AuditEntry, Connection, OrganizationKey, Project
from memory.services.projects import backups

KEYS: tuple[Any, ...] = (ApiKey, OrganizationKey)
ENDINGS = ("revoked_at", "rotated_at", "expires_at")
REASON = "Done after the backup was made"


@dataclass(frozen=True, slots=True)
class Withdrawals:
    projects: set[UUID] = field(default_factory=set)
    keys: dict[UUID, dict[str, Any]] = field(default_factory=dict)
    """Each key's `ENDINGS`."""
    restores: set[datetime] = field(default_factory=set)
    """When the control plane was itself restored. Two with the same restores share one history,
    so the later knows all that the earlier does."""
    unknown_from: dict[UUID, datetime] = field(default_factory=dict)
    """By project: from when one of those restores may have missed erasures."""

    expiries: dict[UUID, datetime] = field(default_factory=dict)
    """Each key's latest. A connected app's moves on whenever it spends a refresh token."""

    def add(self, other: "Withdrawals") -> None:
        """Of two endings of a key, the sooner stands."""
        self.projects.update(other.projects)
        for key, expiry in other.expiries.items():
            self.expiries[key] = max(expiry, self.expiries.get(key, expiry))
        for key, endings in other.keys.items():
            ours = self.keys.setdefault(key, {})
            for name, time in endings.items():
                ours[name] = min(filter(None, (time, ours.get(name))), default=None)


def read(*, since: datetime) -> Withdrawals:
    """`since` is when the backup that is being restored was made."""
    found = Withdrawals(
        deleted_projects(),
        {key.pop("id"): key for model in KEYS for key in model.objects.values("id", *ENDINGS)},
    )
    found.expiries.update({k: e["expires_at"] for k, e in found.keys.items() if e["expires_at"]})
    for entry in AuditEntry.objects.filter(action=backups.RESTORED, at__gt=since):
        found.restores.add(entry.at)
        gap = entry.detail.get("erasures_unknown_from", entry.detail["made_at"])
        if gap and (project := entry.project_id):
            began = datetime.fromisoformat(gap)
            found.unknown_from[project] = min(began, found.unknown_from.get(project, began))
    return found


def deleted_projects() -> set[UUID]:
    deletions = AuditEntry.objects.filter(action="project.deleted")
    return {project for project in deletions.values_list("project_id", flat=True) if project}


@transaction.atomic
def repeat(later: Withdrawals) -> tuple[list[str], int]:
    """The slugs of the projects that were deleted again, and how many keys were ended again."""
    deleted = [project for project in Project.objects.all() if project.id in later.projects]
    for project in deleted:
        audit.log("operator", "project.deleted", project, REASON, slug=project.slug)
        project.delete()
    Session.objects.all().delete()  # Some have been signed out since.
    ended = sum(_end(key, later) for model in KEYS for key in model.objects.all())
    return [project.slug for project in deleted], ended + _end_renewed(later)


def _end_renewed(later: Withdrawals) -> int:
    """The backup has only tokens that these apps have since spent, and that must not work again."""
    unrevoked = Connection.objects.filter(key__revoked_at=None).select_related("key__project")
    renewed = [
        one
        for one in unrevoked
        if (expiry := one.key.expires_at) and later.expiries.get(one.pk, expiry) > expiry
    ]
    for connection in renewed:
        connections.end(connection, "operator", "Its tokens were renewed after the backup was made")
    return len(renewed)


def _end(key: ApiKey | OrganizationKey, later: Withdrawals) -> bool:
    sooner = {
        name: time
        for name, time in later.keys.get(key.id, {}).items()
        if time and (getattr(key, name) is None or time < getattr(key, name))
    }
    if sooner:
        type(key).objects.filter(id=key.id).update(**sooner)
        about = key.project if isinstance(key, ApiKey) else key.organization
        action = "key.revoked" if "revoked_at" in sooner else "key.rotated"
        audit.log("operator", action, about, REASON, key=key.prefix)
    return bool(sooner)
