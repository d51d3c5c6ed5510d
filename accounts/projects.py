"""Projects, as the control plane knows them."""

from itertools import count

from django.conf import settings
from django.db import transaction
from django.utils.text import slugify

from . import audit, names, nodes
from .access import Caller
from .models import Organization, Project


@transaction.atomic
def create(
    organization: Organization | None,
    name: str,
    *,
    environment: str = "production",
    is_sample: bool = False,
    by: str = "operator",
) -> Project:
    """With no organization, the project waits for the first owner. It is placed on this node."""
    nodes.require_in_service()
    project = Project.objects.create(
        organization=organization,
        name=names.checked("name", name.strip()),
        slug=_free_slug(name),
        environment=names.checked("environment", environment.strip(), 30),
        is_sample=is_sample,
        node_id=settings.QUOTH_NODE_ID,
    )
    audit.log(by, "project.created", project, slug=project.slug)
    return project


@transaction.atomic
def update(caller: Caller, *, name: str | None = None, environment: str | None = None) -> Project:
    """The slug stays, so that links and scripts keep working."""
    caller.require("admin")
    project, changes = Project.objects.get(id=caller.project.id), {}
    if name is not None:
        changes["name"] = names.checked("name", name.strip())
    if environment is not None:
        changes["environment"] = names.checked("environment", environment.strip(), 30)
    if changes := {field: new for field, new in changes.items() if new != getattr(project, field)}:
        Project.objects.filter(id=project.id).update(**changes)
        audit.log(caller.name, "project.changed", project, **changes)
        project.refresh_from_db()
    return project


def _free_slug(name: str) -> str:
    stem = slugify(name)[:40].strip("-") or "project"
    taken = set(Project.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(slug for slug in slugs if slug not in taken)
