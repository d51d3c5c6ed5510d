"""API keys."""

from collections.abc import Collection, Mapping
from datetime import datetime
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import timezone

from . import audit, names, tokens
from .access import Caller
from .models import ApiKey, Permission

PREFIX = "qth_"
DEFAULT_PERMISSIONS = ("read", "write")


@transaction.atomic
def create(
    caller: Caller,
    *,
    name: str,
    permissions: Collection[str] = DEFAULT_PERMISSIONS,
    user_id: str | None = None,
    scopes: Collection[str] | None = None,
    expires_at: datetime | None = None,
    requests_per_minute: int | None = None,
) -> tuple[ApiKey, str]:
    """The key and its token. The token cannot be had again."""
    caller.require("admin")
    if not permissions or not set(permissions) <= set(Permission.values):
        known = ", ".join(Permission.values)
        raise ValidationError({"permissions": f"A key needs one or more permissions from {known}."})
    if "admin" in permissions and (user_id is not None or scopes is not None):
        raise ValidationError(
            {"permissions": "A key that is limited to a user or to scopes cannot be admin."}
        )
    if scopes is not None and not scopes:
        raise ValidationError({"scopes": "Name at least one scope, or leave scopes out."})
    if expires_at and expires_at <= timezone.now():
        raise ValidationError({"expires_at": "The expiry must be in the future."})
    if (last := caller.key and caller.key.expires_at) and not (expires_at and expires_at <= last):
        raise PermissionDenied("A key cannot create one that outlives it.")
    token = tokens.new_token(PREFIX)
    key = ApiKey.objects.create(
        project=caller.project,
        name=names.checked("name", name.strip()),
        prefix=token[:12],
        digest=tokens.digest(token),
        permissions=[known for known in Permission.values if known in permissions],
        user_id="" if user_id is None else names.checked("user_id", user_id, 256),
        scopes=scopes and sorted({names.checked("scopes", scope, 256) for scope in scopes}),
        expires_at=expires_at,
        requests_per_minute=requests_per_minute,
    )
    limits = {"permissions": key.permissions, "scopes": key.scopes, "bound": bool(key.user_id)}
    audit.log(caller.name, "key.created", caller.project, key=key.prefix, **limits)
    return key, token


@transaction.atomic
def mark_used(times: Mapping[UUID, datetime]) -> None:
    """For the batched request log. Processes report in any order, so time never goes back."""
    for key_id, time in times.items():
        ApiKey.objects.filter(id=key_id).exclude(last_used_at__gte=time).update(last_used_at=time)
