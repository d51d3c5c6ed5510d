"""The first run: a one-time link, printed where only the operator sees it, creates the owner."""

from allauth.account.models import EmailAddress
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction

from . import names, organizations, projects, tokens
from .models import Project, SetupLink, User


@transaction.atomic
def issue_token() -> str | None:
    """A new link, or None once there is an owner. Nodes start together, so each one's stands."""
    if not settings.QUOTH_NODE:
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
    SetupLink.objects.all().delete()
    user = create_user(email, password)
    home = organizations.found(user, organization)
    Project.objects.filter(organization=None).update(organization=home)
    name = names.checked("project", project.strip())
    return user, home.projects.filter(name=name).first() or projects.create(
        home, name, by=user.email
    )


def create_user(email: str, password: str | None, *, verified: bool = True) -> User:
    """With no password, they sign in through a provider. `verified`: the address is theirs."""
    try:
        if password is not None:
            validate_password(password)
    except ValidationError as error:
        raise ValidationError({"password": error}) from None
    user = User.objects.create_user(email, password)
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=verified)
    return user
