"""Who is in an organization, and their roles. Roles are read afresh for every request."""

from collections.abc import Iterable, Mapping

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Prefetch, Q, QuerySet
from django.http import Http404

from . import audit, connections
from .access import Authority, Manager, domain_of, projects_of
from .models import Grant, Invitation, Member, Organization, Project, Role, User

PROJECT_ROLES = (Role.VIEWER.value, Role.EDITOR.value, Role.ADMIN.value)
MEMBER = "member"  # In an organization without owning it.


def members(by: Authority) -> QuerySet[Member]:
    """A project's admin sees those who can open it, and nothing of other projects."""
    domain, found = domain_of(by), by.organization.members.select_related("user")
    grants = Grant.objects.select_related("project").order_by("project__name")
    if isinstance(domain, Project):
        grants = grants.filter(project=domain)
        found = found.filter(Q(is_owner=True) | Q(pk__in=grants.values("member")))
    return found.prefetch_related(Prefetch("grants", grants)).order_by("-is_owner", "user__email")


def get(by: Authority, member_id: int) -> Member:
    """An owner can also reach members who are not yet in the project."""
    everyone = isinstance(by, Manager) or by.is_owner
    among = by.organization.members.all() if everyone else members(by)
    if (member := among.filter(id=member_id).first()) is None:
        raise Http404(f"There is no member {member_id}.")
    return member


@transaction.atomic
def set_role(by: Authority, member_id: int, role: str) -> Member:
    """In a project: viewer, editor or admin. In an organization: owner or member."""
    member = _set_role(by, member_id, role)
    connections.follow_roles(member, by.name)
    return members(by).get(id=member.id)


@transaction.atomic
def set_access(
    manager: Manager, member_id: int, owner: bool | None, roles: Mapping[str, str]
) -> None:
    """Several roles at once, by project slug. An empty role is no access.

    Projects that are not named stay as they are, and so does ownership if `owner` is None.
    """
    if owner is not None:
        _set_role(manager, member_id, Role.OWNER.value if owner else MEMBER)
    member = get(manager, member_id)
    if member.is_owner and owner is None and roles:
        raise ValidationError(f"{member.user.email} is an owner now, and holds every project.")
    held = {grant.project.slug for grant in member.grants.all()}
    for slug, role in ({} if owner else roles).items():
        if role:
            _set_role(manager.inside(slug), member_id, role)
        elif slug in held:
            remove(manager.inside(slug), member_id)
    connections.follow_roles(member, manager.name)  # Only now: a former owner had no role between.


@transaction.atomic
def remove(by: Authority, member_id: int, reason: str = "") -> Member:
    """From the project, or from the organization and all of its projects."""
    domain, member = domain_of(by), get(by, member_id)
    if isinstance(domain, Project):
        _refuse_owner(member)
        if not member.grants.filter(project=domain).delete()[0]:
            raise Http404(f"{member.user.email} is not in this project.")
    _end(domain, member, by.name, "member.removed", reason)
    return member


@transaction.atomic
def leave(user: User, organization: Organization) -> None:
    _end(organization, organization.members.get(user=user), user.email, "member.left")


def role_in(domain: Project | Organization, member: Member) -> str | None:
    if member.is_owner:
        return Role.OWNER.value
    if isinstance(domain, Organization):
        return MEMBER
    return domain.grants.filter(member=member).values_list("role", flat=True).first()


def projects_held(member: Member) -> QuerySet[Project]:
    return projects_of(member.user).filter(organization=member.organization)


def assign(domain: Project | Organization, member: Member, role: str) -> None:
    """For those who have checked the right to, and will write the audit entry."""
    if isinstance(domain, Project):
        Grant.objects.update_or_create(member=member, project=domain, defaults={"role": role})
        return
    if role != Role.OWNER:
        _keep_an_owner(member)
    member.is_owner = role == Role.OWNER
    member.save(update_fields=["is_owner"])
    member.grants.all().delete()


def withdraw_invitations(invitations: Iterable[Invitation], actor: str) -> None:
    for invitation in invitations:
        audit.log(actor, "invitation.withdrawn", invitation.domain, email=invitation.email)
        Invitation.objects.filter(id=invitation.id).delete()


def check_role(role: str, allowed: tuple[str, ...]) -> None:
    if role not in allowed:
        raise ValidationError({"role": f"The role here must be {' or '.join(allowed)}."})


def _set_role(by: Authority, member_id: int, role: str) -> Member:
    domain, member = domain_of(by), get(by, member_id)
    check_role(role, PROJECT_ROLES if isinstance(domain, Project) else (Role.OWNER.value, MEMBER))
    if isinstance(domain, Project):
        _refuse_owner(member)
    if role != role_in(domain, member):
        assign(domain, member, role)
        # Ownership is a role in every project, and each project's admins read only its own trail.
        within = domain.projects.all() if isinstance(domain, Organization) else ()
        for place in (*within, domain):
            audit.log(by.name, "member.changed", place, member=member.user.email, role=role)
        _withdraw_offers(member, by.name)
    return member


def _end(
    domain: Project | Organization, member: Member, actor: str, action: str, reason: str = ""
) -> None:
    """An invitation that they still hold would be a way back in, so it goes too."""
    within = projects_held(member) if isinstance(domain, Organization) else ()
    for place in (*within, domain):
        audit.log(actor, action, place, reason, member=member.user.email)
    domain.invitations.filter(email=member.user.email).delete()
    if isinstance(domain, Organization):
        assign(domain, member, MEMBER)
    _withdraw_offers(member, actor)
    connections.follow_roles(member, actor)
    if isinstance(domain, Organization):
        Member.objects.filter(id=member.id).delete()


def _withdraw_offers(member: Member, actor: str) -> None:
    """Nobody grants more than they hold, even by a link that they made while they held it."""
    if member.is_owner:
        return
    offers = member.organization.invitations.filter(invited_by=member.user.email)
    still_admin = Grant.objects.filter(member=member, role=Role.ADMIN).values("project")
    withdraw_invitations(offers.exclude(project__in=still_admin), actor)


def _keep_an_owner(member: Member) -> None:
    others = member.organization.members.filter(is_owner=True).exclude(id=member.id)
    if member.is_owner and not others.exists():
        raise ValidationError(
            f"{member.user.email} is the last owner. Make someone else an owner first."
        )


def _refuse_owner(member: Member) -> None:
    if member.is_owner:
        raise PermissionDenied("An owner holds every project. Change that in the organization.")
