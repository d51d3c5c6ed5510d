"""The first run: a one-time link, printed where only the operator sees it, creates the owner."""

from allauth.account.models import EmailAddress
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction

from . import audit, names, projects, tokens
from .models import Member, Organization, Project, SetupLink, User


@transaction.atomic
def issue_token() -> str | None:
    """A new link in place of any earlier one, or None once there is an owner."""
    SetupLink.objects.all().delete()
    if User.objects.exists():
        return None
    token = tokens.new_token()
    SetupLink.objects.create(digest=tokens.digest(token))
    return token


def is_valid(token: str) -> bool:
    return SetupLink.objects.filter(digest=tokens.digest(token)).exists()


@transaction.atomic
def complete(
    token: str, *, email: str, password: str, organization: str, project: str
) -> tuple[User, Project]:
    """The new organization also takes the projects that were waiting for an owner."""
    used, _ = SetupLink.objects.filter(digest=tokens.digest(token)).delete()
    if not used:
        raise PermissionDenied("This setup link has been used, or a later one has replaced it.")
    user = create_user(email, password)
    home = Organization.objects.create(name=names.checked("organization", organization.strip()))
    Member.objects.create(organization=home, user=user, is_owner=True)
    audit.log(user.email, "organization.created", home, name=home.name)
    Project.objects.filter(organization=None).update(organization=home)
    name = names.checked("project", project.strip())
    return user, home.projects.filter(name=name).first() or projects.create(
        home, name, by=user.email
    )


def create_user(email: str, password: str) -> User:
    """For someone who holds a link that was meant for them, so the address counts as verified."""
    try:
        validate_password(password)
    except ValidationError as error:
        raise ValidationError({"password": error}) from None
    user = User.objects.create_user(email, password)
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=True)
    return user
