"""Single-use links that expire. They are the only way to an account, after the first owner's."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from . import audit, mail, names, setup, team, tokens
from .access import Authority, domain_of
from .models import Invitation, Member, Project, Role, User

LIFE = timedelta(days=7)

_LETTER = """{0.inviter} has invited you to {0.domain.name} on Quoth, as {0.role}.

{link}

The link works once, for {days} days. If you did not expect it, ignore this message.
"""


@dataclass(frozen=True, slots=True)
class Offer:
    invitation: Invitation
    link: str | None
    """To pass on by hand. None if it was emailed."""
    mail_failed: bool


def invite(by: Authority, *, email: str, role: str, origin: str, send_email: bool = True) -> Offer:
    """It replaces any earlier invitation of that address to the same place."""
    invitation, token = _create(by, _address(email), role)
    link = f"{origin}/join/{token}"
    if not (send_email and mail.is_set_up()):
        return Offer(invitation, link, mail_failed=False)
    letter = _LETTER.format(invitation, link=link, days=LIFE.days)
    if not mail.send(invitation.email, f"Join {invitation.domain.name} on Quoth", letter):
        return Offer(invitation, link, mail_failed=True)
    invitation.emailed = True
    Invitation.objects.filter(id=invitation.id).update(emailed=True)
    return Offer(invitation, None, mail_failed=False)


def listed(by: Authority) -> QuerySet[Invitation]:
    return domain_of(by).invitations.select_related("project", "organization")


def get(by: Authority, invitation_id: UUID) -> Invitation:
    if (invitation := listed(by).filter(id=invitation_id).first()) is None:
        raise Http404(f"There is no invitation {invitation_id}.")
    return invitation


@transaction.atomic
def withdraw(by: Authority, invitation_id: UUID) -> Invitation:
    invitation = get(by, invitation_id)
    team.withdraw_invitations([invitation], by.name)
    return invitation


def find(token: str) -> Invitation | None:
    return _open().filter(digest=tokens.digest(token)).first()


@transaction.atomic
def accept(token: str, user: User) -> Invitation:
    invitation = _claim(token)
    if user.email != invitation.email:
        raise PermissionDenied(f"This invitation is for {invitation.email}.")
    _join(invitation, user)
    return invitation


@transaction.atomic
def sign_up(token: str, password: str) -> User:
    """A copied link passed through the inviter's hands, so it does not prove the address."""
    invitation = _claim(token)
    user = setup.create_user(invitation.email, password, verified=invitation.emailed)
    _join(invitation, user)
    return user


@transaction.atomic
def sign_up_verified(email: str) -> User | None:
    """For an address that a provider vouches for. None unless it has been invited."""
    if not (waiting := list(_open().filter(email=email))):
        return None
    user = setup.create_user(email, None)
    for invitation in waiting:
        _join(invitation, user)
    return user


@transaction.atomic
def _create(by: Authority, email: str, role: str) -> tuple[Invitation, str]:
    domain = domain_of(by)
    project = domain if isinstance(domain, Project) else None
    team.check_role(role, team.PROJECT_ROLES if project else (Role.OWNER.value,))
    member = by.organization.members.filter(user__email=email).first()
    if member and (held := team.role_in(domain, member)) in Role.values:
        raise ValidationError({"email": f"{email} is already here, as {held}."})
    by.organization.invitations.filter(email=email, project=project).delete()
    token = tokens.new_token()
    invitation = by.organization.invitations.create(
        project=project,
        email=email,
        role=role,
        digest=tokens.digest(token),
        invited_by=by.name,
        expires_at=timezone.now() + LIFE,
    )
    audit.log(by.name, "invitation.created", domain, email=email, role=role)
    return invitation, token


def _address(email: str) -> str:
    address = names.checked("email", email.strip().lower(), 254)
    try:
        validate_email(address)
    except ValidationError as error:
        raise ValidationError({"email": error}) from None
    return address


def _open() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now())


def _claim(token: str) -> Invitation:
    if (invitation := find(token)) is None:
        raise PermissionDenied("This invitation has been used or withdrawn, or it has expired.")
    return invitation


def _join(invitation: Invitation, user: User) -> None:
    """Accepting never lowers a role that was given in the meantime."""
    member, _ = Member.objects.get_or_create(organization=invitation.organization, user=user)
    held, ranks = team.role_in(invitation.domain, member), [None, team.MEMBER, *Role.values]
    if ranks.index(invitation.role) > ranks.index(held):
        team.assign(invitation.domain, member, invitation.role)
    audit.log(user.email, "invitation.accepted", invitation.domain, role=invitation.role)
    Invitation.objects.filter(id=invitation.id).delete()
