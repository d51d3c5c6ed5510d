"""Organizations."""

from django.core.exceptions import PermissionDenied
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
