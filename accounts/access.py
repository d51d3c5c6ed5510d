"""`Caller`, and the only ways to get one. Every service takes a caller as its first argument."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.http import Http404

from . import tokens
from .key_reader import KeyReader
from .models import (
    ApiKey,
    Connection,
    ConnectionToken,
    Grant,
    Key,
    Organization,
    OrganizationKey,
    Permission,
    Project,
    Role,
    User,
)

K = TypeVar("K", bound=Key)

# A project's key has no second underscore.
ORGANIZATION_PREFIX, ACCESS_PREFIX = "qth_org_", "qth_mcp_"
OPERATOR = "operator"  # What the command line on the server acts as.
EVERYTHING = frozenset(Permission.values)
ROLE_PERMISSIONS: dict[str, frozenset[str]] = {
    Role.VIEWER: frozenset({"read"}),
    Role.EDITOR: frozenset({"read", "write"}),
    Role.ADMIN: EVERYTHING,
    Role.OWNER: EVERYTHING,
}
_OWNERS_ONLY = "Only an owner of the organization can do this."

_ORGANIZATION_KEYS = KeyReader(OrganizationKey.objects.select_related("organization"))
_PROJECT_KEYS = KeyReader(
    ApiKey.objects.select_related("project__organization").defer("last_used_at")
)
_CONNECTION_TOKENS = KeyReader(
    ConnectionToken.objects.select_related(
        "connection__user", "connection__key__project__organization"
    ).defer("connection__key__last_used_at")
)


class KeyRefused(Exception):
    """The token opens nothing. The message says why."""


@dataclass(frozen=True, slots=True)
class Caller:
    """A person or a key, in one project."""

    project: Project
    name: str
    interface: str
    """The interface that the call came through: dashboard, rest, mcp, mem0 or cli."""
    permissions: frozenset[str]
    role: str | None = None
    user: User | None = None
    key: ApiKey | None = None
    user_id: str | None = None
    """The end user that its key is bound to."""
    scopes: frozenset[str] | None = None
    expires_at: datetime | None = None
    """When its key ends. No key that it makes may last longer."""

    @property
    def is_owner(self) -> bool:
        return self.role == Role.OWNER

    @property
    def organization(self) -> Organization:
        if self.project.organization is None:
            raise PermissionDenied("This project has no organization until Quoth has an owner.")
        return self.project.organization

    def can(self, permission: str) -> bool:
        return permission in self.permissions

    def require(self, permission: str) -> None:
        if not self.can(permission):
            holder = "This key" if self.key else f"The {self.role} role"
            raise PermissionDenied(f"{holder} does not have the {permission} permission.")


@dataclass(frozen=True, slots=True)
class Manager:
    """An owner or an organization key, over a whole organization. It opens no memory."""

    organization: Organization
    name: str
    interface: str
    key: OrganizationKey | None = None

    @property
    def expires_at(self) -> datetime | None:
        return self.key.expires_at if self.key else None

    def inside(self, slug: str) -> Caller:
        """Enough to manage one project: it holds neither `read` nor `write`."""
        project = self.organization.projects.filter(slug=slug).first()
        if project is None:
            raise Http404(f"There is no project {slug}.")
        managing, role = frozenset({"admin"}), Role.OWNER.value
        return Caller(
            project, self.name, self.interface, managing, role, expires_at=self.expires_at
        )


Authority = Caller | Manager
"""Keys, members and invitations are a project's for a caller, an organization's for a manager."""


def domain_of(by: Authority) -> Project | Organization:
    """What it may manage."""
    if isinstance(by, Manager):
        return by.organization
    by.require("admin")
    return by.project


def manager_of(caller: Caller) -> Manager:
    if not caller.is_owner:
        raise PermissionDenied(_OWNERS_ONLY)
    return Manager(caller.organization, caller.name, caller.interface)


def manager_for_member(user: User, organization_id: UUID) -> Manager:
    member = user.memberships.filter(organization=organization_id).first()
    if member is None:
        raise Http404("There is no such organization.")
    if not member.is_owner:
        raise PermissionDenied(_OWNERS_ONLY)
    return Manager(member.organization, user.email, "dashboard")


def manager_for_key(token: str) -> Manager:
    key = _working(_ORGANIZATION_KEYS, token)
    return Manager(key.organization, key.actor, "rest", key)


def caller_for_key(token: str, interface: str = "rest") -> Caller:
    if token.startswith(ORGANIZATION_PREFIX):
        raise KeyRefused("An organization key reads no memory. Use a project's key.")
    if token.startswith(ACCESS_PREFIX):
        raise KeyRefused("An OAuth access token works only at /mcp. Use a project's key.")
    return _as_caller(_working(_PROJECT_KEYS, token), interface)


def caller_for_mcp(token: str) -> Caller:
    """From a key, or from the access token of a connected app."""
    if not token.startswith(ACCESS_PREFIX):
        return caller_for_key(token, "mcp")
    found = _CONNECTION_TOKENS.read(tokens.digest(token))
    if found is None or found.expired:
        raise KeyRefused("This access token has expired, or is not known.")
    if not (allowed := permissions_of(found.connection) & set(found.permissions)):
        raise KeyRefused("This connection has ended. Connect the app again.")
    return replace(_as_caller(found.connection.key, "mcp"), permissions=allowed)


def permissions_of(connection: Connection) -> frozenset[str]:
    """What an app may do now, which is never more than its member may. Empty once it has ended."""
    key, user = connection.key, connection.user
    if not (key.works and user.is_active):
        return frozenset()
    try:
        return caller_for_member(user, key.project.slug).permissions & set(key.permissions)
    except Http404:
        return frozenset()


def caller_for_member(user: User, slug: str) -> Caller:
    """To an outsider, a project does not exist."""
    granted = Grant.objects.filter(project=OuterRef("pk"), member__user=user).values("role")
    owns = user.memberships.filter(organization=OuterRef("organization"), is_owner=True)
    with_role = projects_of(user).annotate(owned=Exists(owns), granted=Subquery(granted))
    if (project := with_role.filter(slug=slug).first()) is None:
        raise Http404(f"There is no project {slug}.")
    role = Role.OWNER.value if project.owned else project.granted
    return Caller(project, user.email, "dashboard", ROLE_PERMISSIONS[role], role, user)


def caller_for_operator(slug: str) -> Caller:
    """Whoever can read the data folder holds all of it already."""
    project = Project.objects.filter(slug=slug).first()
    if project is None:
        raise Http404(f"There is no project {slug}. `quoth project list` names them.")
    return Caller(project, OPERATOR, "cli", EVERYTHING, Role.OWNER.value)


def projects_of(user: User) -> QuerySet[Project]:
    owned = Q(organization__in=user.memberships.filter(is_owner=True).values("organization"))
    granted = Q(pk__in=user.memberships.values("grants__project"))
    found = Project.objects.filter(owned | granted).select_related("organization")
    return found.order_by("organization__created_at", "is_sample", "name", "environment")


def organizations_owned(user: User) -> QuerySet[Organization]:
    return Organization.objects.filter(members__user=user, members__is_owner=True).order_by("name")


def _as_caller(key: ApiKey, interface: str) -> Caller:
    return Caller(
        project=key.project,
        name=key.actor,
        interface=interface,
        permissions=EVERYTHING if "admin" in key.permissions else frozenset(key.permissions),
        key=key,
        user_id=key.user_id or None,
        scopes=None if key.scopes is None else frozenset(key.scopes),
        expires_at=key.expires_at,
    )


def _working(keys: KeyReader[K], token: str) -> K:
    if (key := keys.read(tokens.digest(token))) is None:
        raise KeyRefused("This API key is not known. Check that all of it was copied.")
    if key.revoked_at:
        raise KeyRefused("This API key has been revoked.")
    if not key.works:
        raise KeyRefused(f"This API key has {'been rotated' if key.rotated_at else 'expired'}.")
    return key
