"""Organizations."""

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction

from . import audit, names, projects
from .access import Manager, organizations_owned
from .models import Member, Organization, Project, User


@transaction.atomic
def create(user: User, *, organization: str, project: str) -> Project:
    require_founder(user)
    home = found(user, organization)
    return projects.create(home, names.checked("project", project.strip()), by=user.email)


def require_founder(user: User) -> None:
    """Only for owners: a new organization can invite anyone to the server, and sets its quotas."""
    if not organizations_owned(user).exists():
        raise PermissionDenied("Only an owner of an organization can create another.")


def found(owner: User, name: str) -> Organization:
    organization = Organization.objects.create(name=names.checked("organization", name.strip()))
    Member.objects.create(organization=organization, user=owner, is_owner=True)
    audit.log(owner.email, "organization.created", organization, name=organization.name)
    return organization


@transaction.atomic
def rename(manager: Manager, name: str) -> Organization:
    organization, name = manager.organization, names.checked("name", name.strip())
    if name != organization.name:
        organization.name = name
        organization.save(update_fields=["name"])
        audit.log(manager.name, "organization.renamed", organization, name=name)
    return organization


def is_last(organization: Organization) -> bool:
    return not Organization.objects.exclude(id=organization.id).exists()


def require_another(organization: Organization) -> None:
    """Only an owner can create an organization, so a server with none would be closed for good."""
    if is_last(organization):
        raise ValidationError(f"{organization.name} is this server's only organization.")


@transaction.atomic
def delete(manager: Manager, reason: str = "") -> None:
    """Once its projects have been deleted."""
    require_another(organization := manager.organization)
    if organization.projects.exists():
        raise ValidationError("A project has just been added to it. Look again, and then delete.")
    audit.log(manager.name, "organization.deleted", organization, reason, name=organization.name)
    Organization.objects.filter(id=organization.id).delete()
