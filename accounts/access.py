"""`Caller`, and the only ways to get one. Every service takes a caller as its first argument."""

from dataclasses import dataclass

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils import timezone

from . import tokens
from .models import ApiKey, Permission, Project, Role, User

EVERYTHING = frozenset(Permission.values)
ROLE_PERMISSIONS: dict[str, frozenset[str]] = {
    Role.VIEWER: frozenset({"read"}),
    Role.EDITOR: frozenset({"read", "write"}),
    Role.ADMIN: EVERYTHING,
    Role.OWNER: EVERYTHING,
}


class KeyRefused(Exception):
    """The token opens nothing. The message says why."""


@dataclass(frozen=True, slots=True)
class Caller:
    """A person or a key, in one project."""

    project: Project
    name: str
    via: str
    """The interface that the call came through: dashboard, rest, mcp, mem0 or cli."""
    permissions: frozenset[str]
    role: str | None = None
    user: User | None = None
    key: ApiKey | None = None
    user_id: str | None = None
    """The end user that its key is bound to."""
    scopes: frozenset[str] | None = None

    def can(self, permission: str) -> bool:
        return permission in self.permissions

    def require(self, permission: str) -> None:
        if not self.can(permission):
            holder = "This key" if self.key else f"The {self.role} role"
            raise PermissionDenied(f"{holder} does not have the {permission} permission.")


def caller_for_key(token: str, via: str = "rest") -> Caller:
    """Read afresh for every request, so a revoked key stops at once in every process."""
    try:
        key = ApiKey.objects.select_related("project").get(digest=tokens.digest(token))
    except ApiKey.DoesNotExist:
        raise KeyRefused("This API key is not known. Check that all of it was copied.") from None
    if key.revoked_at:
        raise KeyRefused("This API key has been revoked.")
    if key.expires_at and key.expires_at <= timezone.now():
        raise KeyRefused("This API key has expired.")
    return Caller(
        project=key.project,
        name=f"key {key.prefix}",
        via=via,
        permissions=EVERYTHING if "admin" in key.permissions else frozenset(key.permissions),
        key=key,
        user_id=key.user_id or None,
        scopes=None if key.scopes is None else frozenset(key.scopes),
    )


def caller_for_member(user: User, slug: str) -> Caller:
    """To an outsider, a project does not exist."""
    project = projects_of(user).filter(slug=slug).first()
    if project is None:
        raise Http404(f"There is no project {slug}.")
    member = user.memberships.get(organization=project.organization)
    role = Role.OWNER.value if member.is_owner else member.grants.get(project=project).role
    return Caller(project, user.email, "dashboard", ROLE_PERMISSIONS[role], role, user)


def caller_for_operator(slug: str) -> Caller:
    """Whoever can read the data folder holds all of it already."""
    project = Project.objects.filter(slug=slug).first()
    if project is None:
        raise Http404(f"There is no project {slug}. `quoth project list` names them.")
    return Caller(project, "operator", "cli", EVERYTHING, Role.OWNER.value)


def projects_of(user: User) -> QuerySet[Project]:
    owned = Q(organization__in=user.memberships.filter(is_owner=True).values("organization"))
    granted = Q(pk__in=user.memberships.values("grants__project"))
    return Project.objects.filter(owned | granted).select_related("organization")
