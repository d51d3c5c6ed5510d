"""Apps that members connect through OAuth, and their tokens, which are stored only as hashes."""

from collections.abc import Collection
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from . import audit, names, tokens
from .access import ACCESS_PREFIX, Caller, permissions_of
from .models import ApiKey, Connection, ConnectionToken, Member, Permission, User

Kind = ConnectionToken.Kind

PERMISSIONS = ("read", "write", "delete")  # Settings and keys are not an app's to change.
PREFIXES = {Kind.CODE: "qth_code_", Kind.ACCESS: ACCESS_PREFIX, Kind.REFRESH: "qth_refresh_"}
LIVES = {
    Kind.CODE: timedelta(minutes=5),
    Kind.ACCESS: timedelta(hours=1),
    Kind.REFRESH: timedelta(days=90),
}
KEPT_OF_A_KIND = 20
RACE = timedelta(seconds=10)
"""Two of an app's own processes may refresh at once. The slower is refused, but is no thief."""


@transaction.atomic
def create(
    caller: Caller,
    code: str,
    *,
    name: str,
    permissions: Collection[str],
    user_id: str | None,
    **client: str,
) -> Connection:
    """`client` has the `Connection`'s own fields. It ends with its code, unless that is spent."""
    assert caller.user, "Only a member can connect an app."
    allowed = [one for one in PERMISSIONS if caller.can(one)]
    if not permissions or not set(permissions) <= set(allowed):
        problem = f"As {caller.role} of {caller.project.name}, you can allow only"
        raise ValidationError({"permissions": f"{problem} {' and '.join(allowed)}."})
    unseen = tokens.new_token(tokens.KEY_PREFIX)
    key = ApiKey.objects.create(
        project=caller.project,
        name=names.checked("name", name),
        prefix=tokens.shown(unseen),
        digest=tokens.digest(unseen),
        permissions=_in_order(permissions),
        user_id="" if user_id is None else names.checked("user_id", user_id, 256),
        created_by=caller.name,
        expires_at=timezone.now() + LIVES[Kind.CODE],
    )
    connection = Connection.objects.create(key=key, user=caller.user, **client)
    _keep(connection, Kind.CODE, code, key.permissions)
    limits = {"permissions": key.permissions, "bound": bool(key.user_id)}
    audit.log(caller.name, "key.connected", key.project, key=key.prefix, **limits)
    return connection


def of_user(user: User) -> QuerySet[Connection]:
    """Those that work, newest first."""
    working = user.connections.filter(key__revoked_at=None, key__expires_at__gt=timezone.now())
    return working.select_related("key__project").order_by("-key__created_at")


def new_token(kind: Kind) -> str:
    return tokens.new_token(PREFIXES[kind])


def find(token: str, client_id: str) -> ConnectionToken | None:
    """Only for the app that it was given to. It may have expired or been spent."""
    with_key = ConnectionToken.objects.select_related("connection__key__project")
    found = with_key.filter(digest=tokens.digest(token)).first()
    return found if found and found.connection.client_id == client_id else None


@transaction.atomic
def exchange(old: ConnectionToken, access: str, refresh: str, permissions: list[str]) -> bool:
    """Spend a code or a refresh token. False if it was spent before: then it may be stolen."""
    connection, now = old.connection, timezone.now()
    row = ConnectionToken.objects.filter(digest=old.digest)
    if not row.filter(spent_at=None).update(spent_at=now):
        if old.kind == Kind.CODE or row.filter(spent_at__lt=now - RACE).exists():
            end(connection, connection.key.actor, "A token that works once was used twice")
        return False
    _keep(connection, Kind.ACCESS, access, permissions)
    _keep(connection, Kind.REFRESH, refresh, old.permissions)
    ApiKey.objects.filter(id=connection.pk).update(expires_at=now + LIVES[Kind.REFRESH])
    return True


@transaction.atomic
def end(connection: Connection, actor: str, reason: str = "") -> None:
    key = connection.key
    if ApiKey.objects.filter(id=key.id, revoked_at=None).update(revoked_at=timezone.now()):
        audit.log(actor, "key.revoked", key.project, reason, key=key.prefix)


def follow_roles(member: Member, actor: str) -> None:
    """What a member loses, their apps lose for good. A later promotion gives nothing back."""
    for connection in of_user(member.user).filter(key__project__organization=member.organization):
        key, left = connection.key, _in_order(permissions_of(connection))
        if not left:
            end(connection, actor, "The member who connected it has lost access")
        elif left != key.permissions:
            ApiKey.objects.filter(id=key.id).update(permissions=left)
            audit.log(actor, "key.changed", key.project, key=key.prefix, changed=["permissions"])


def _keep(connection: Connection, kind: Kind, token: str, permissions: list[str]) -> None:
    """The last few stay, for requests under way and to notice a spent one that comes back."""
    connection.tokens.create(
        digest=tokens.digest(token),
        kind=kind,
        permissions=permissions,
        expires_at=timezone.now() + LIVES[kind],
    )
    newest_first = connection.tokens.filter(kind=kind).order_by("-expires_at")
    surplus = list(newest_first.values_list("digest", flat=True)[KEPT_OF_A_KIND:])
    connection.tokens.filter(digest__in=surplus).delete()


def _in_order(permissions: Collection[str]) -> list[str]:
    return [one for one in Permission.values if one in permissions]
