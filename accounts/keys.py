"""API keys. Names, users and scopes stay out of the audit trail: any may be an end user's id."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar
from uuid import UUID, uuid4

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils import timezone

from . import audit, names, team, tokens
from .access import OPERATOR, ORGANIZATION_PREFIX, Authority, Caller, Manager, domain_of
from .models import ApiKey, Key, OrganizationKey, Permission

K = TypeVar("K", bound=Key)

DEFAULT_PERMISSIONS = ("read", "write")
DEFAULT_OVERLAP = timedelta(days=1)
LONGEST_OVERLAP = timedelta(days=30)
HIGHEST_RATE = 1_000_000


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
    key = ApiKey(
        project=caller.project,
        name=names.checked("name", name.strip()),
        permissions=[known for known in Permission.values if known in permissions],
        user_id="" if user_id is None else names.checked("user_id", user_id, 256),
        scopes=scopes and sorted({names.checked("scopes", scope, 256) for scope in scopes}),
        expires_at=expires_at,
        requests_per_minute=requests_per_minute,
    )
    limits = {"permissions": key.permissions, "scopes": key.scopes and len(key.scopes)}
    return _issue(caller, key, "key.created", bound=bool(key.user_id), **limits)


@transaction.atomic
def create_for_organization(
    manager: Manager, *, name: str, expires_at: datetime | None = None
) -> tuple[OrganizationKey, str]:
    name = names.checked("name", name.strip())
    key = OrganizationKey(organization=manager.organization, name=name, expires_at=expires_at)
    return _issue(manager, key, "key.created")


def listed(by: Authority, *, working: bool | None = None) -> QuerySet[Any]:
    """Newest first. `working` keeps those that do, or those that no longer do."""
    keys: QuerySet[Any] = domain_of(by).keys.order_by("-created_at", "id")
    if isinstance(by, Caller):
        keys = keys.select_related("connection")
    works = Q(revoked_at=None) & (Q(expires_at=None) | Q(expires_at__gt=timezone.now()))
    return keys if working is None else keys.filter(works if working else ~works)


def made_by(by: Authority, email: str) -> list[Key]:
    """Those that would outlast the member. An owner is shown all of the organization's."""
    places = [by]
    if isinstance(by, Manager):
        places += [by.inside(project.slug) for project in by.organization.projects.all()]
    made = (key for one in places for key in listed(one, working=True).filter(created_by=email))
    return [key for key in made if not is_connected(key)]


def holder(caller: Caller) -> str:
    """The member behind a caller, through however many keys that made keys.

    The command line makes keys for nobody in particular, so such a key stands for itself.
    """
    key: Key | None = caller.key
    name, seen = caller.name, set()
    while key and key.id not in seen and key.created_by not in ("", OPERATOR):
        seen.add(key.id)
        name, prefix = key.created_by, key.created_by.removeprefix("key ")
        if prefix == name:
            break
        above = OrganizationKey.objects.filter(organization=caller.project.organization_id)
        key = (
            caller.project.keys.filter(prefix=prefix).first() or above.filter(prefix=prefix).first()
        )
    return name


def is_connected(key: Key) -> bool:
    """Whether it stands for an app that a member connected through OAuth."""
    return hasattr(key, "connection")


def page(
    by: Authority, *, limit: int, working: bool | None = None, cursor: UUID | None = None
) -> tuple[list[Key], int, UUID | None]:
    """Some keys, how many there are in all, and the cursor of the next page."""
    every = rest = listed(by, working=working)
    if cursor:
        made = get(by, cursor).created_at
        rest = every.filter(Q(created_at__lt=made) | Q(created_at=made, id__gt=cursor))
    found = list(rest[: limit + 1])
    return found[:limit], every.count(), found[limit - 1].id if len(found) > limit else None


def get(by: Authority, key_id: UUID) -> Key:
    key: Key | None = listed(by).filter(id=key_id).first()
    if key is None:
        raise Http404(f"There is no key {key_id}.")
    return key


@transaction.atomic
def update(by: Authority, key_id: UUID, **changes: Any) -> Key:
    """Its `name` and `requests_per_minute`. What a key may do is fixed when it is made."""
    key = get(by, key_id)
    if "name" in changes:
        key.name = names.checked("name", changes["name"].strip())
    if "requests_per_minute" in changes:
        if not isinstance(key, ApiKey):
            raise ValidationError({"requests_per_minute": "An organization key has no rate limit."})
        key.requests_per_minute = changes["requests_per_minute"]
        _check_rate(by, key.requests_per_minute)
    if changes:
        key.save(update_fields=list(changes))
        audit.log(by.name, "key.changed", domain_of(by), key=key.prefix, changed=sorted(changes))
    return key


@transaction.atomic
def rotate(by: Authority, key_id: UUID, *, overlap: timedelta = DEFAULT_OVERLAP) -> tuple[Key, str]:
    """A new key with the same limits and length of life. The old one ends after the overlap."""
    old, now = get(by, key_id), timezone.now()
    if not timedelta(0) <= overlap <= LONGEST_OVERLAP:
        raise ValidationError(f"The overlap must be from 0 to {LONGEST_OVERLAP.days} days.")
    if is_connected(old):
        raise ValidationError("A connected app renews its own tokens. Revoke it to end them.")
    if old.revoked_at or old.rotated_at:
        raise ValidationError(f"This key has been {'revoked' if old.revoked_at else 'rotated'}.")
    new = get(by, key_id)
    new.id, new.created_at, new.last_used_at, new._state.adding = uuid4(), now, None, True
    if old.expires_at:
        life = min(old.expires_at - old.created_at, datetime.max.replace(tzinfo=UTC) - now)
        new.expires_at = min(now + life, by.expires_at or now + life)
    old.rotated_at, old.expires_at = now, min(now + overlap, old.expires_at or now + overlap)
    old.save(update_fields=["rotated_at", "expires_at"])
    seconds = int(overlap.total_seconds())
    return _issue(by, new, "key.rotated", replaces=old.prefix, overlap_seconds=seconds)


@transaction.atomic
def revoke(by: Authority, key_id: UUID, reason: str = "") -> Key:
    """Its open invitations go with it, or whoever stole it would keep a way in."""
    key = get(by, key_id)
    if not key.revoked_at:
        key.revoked_at = timezone.now()
        key.save(update_fields=["revoked_at"])
        audit.log(by.name, "key.revoked", domain_of(by), reason, key=key.prefix)
        team.withdraw_invitations(domain_of(by).invitations.filter(invited_by=key.actor), by.name)
    return key


@transaction.atomic
def mark_used(times: Mapping[UUID, datetime]) -> None:
    """For the batched request log. Processes report in any order, so time never goes back."""
    for key_id, time in times.items():
        ApiKey.objects.filter(id=key_id).exclude(last_used_at__gte=time).update(last_used_at=time)


def mark_organization_key_used(key: OrganizationKey) -> None:
    """Its requests are in no project's log. One write a minute is enough."""
    now = timezone.now()
    if not key.last_used_at or now - key.last_used_at > timedelta(minutes=1):
        OrganizationKey.objects.filter(id=key.id).update(last_used_at=now)


def _issue(by: Authority, key: K, action: str, **detail: Any) -> tuple[K, str]:
    if key.expires_at and key.expires_at <= timezone.now():
        raise ValidationError({"expires_at": "The expiry must be in the future."})
    if by.expires_at and not (key.expires_at and key.expires_at <= by.expires_at):
        last = by.expires_at.isoformat(timespec="seconds")
        raise PermissionDenied(f"A key cannot create one that outlives it. This one ends {last}.")
    if isinstance(key, ApiKey):
        _check_rate(by, key.requests_per_minute)
    token = tokens.new_token(tokens.KEY_PREFIX if isinstance(key, ApiKey) else ORGANIZATION_PREFIX)
    key.prefix, key.digest, key.created_by = tokens.shown(token), tokens.digest(token), by.name
    key.save()
    audit.log(by.name, action, domain_of(by), key=key.prefix, **detail)
    return key, token


def _check_rate(by: Authority, rate: int | None) -> None:
    if rate is not None and not 1 <= rate <= HIGHEST_RATE:
        problem = f"The limit must be from 1 to {HIGHEST_RATE:,} requests a minute."
        raise ValidationError({"requests_per_minute": problem})
    own = by.key.requests_per_minute if isinstance(by.key, ApiKey) else None
    if own and (rate is None or rate > own):
        raise PermissionDenied(f"A key cannot grant more than its own {own:,} requests a minute.")
