"""On the server's own machine, make the agents' key from the data folder."""

import socket
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from quoth.server.database import FILE, MARK

from .. import credentials, environment
from . import state

if TYPE_CHECKING:
    from accounts.access import Caller

PERMISSIONS = ("read", "write", "delete")
FIRST_PROJECT = "Coding agents"


def has_data_folder() -> bool:
    """Without creating it, as setting Django up would."""
    return any((environment.data_folder() / name).exists() for name in (FILE, MARK))


def server_url() -> str:
    announced = state.read(str(environment.data_folder() / "server.json")).get("url")
    chosen = environment.text("QUOTH_URL").rstrip("/")
    return str(announced or (chosen if is_here(chosen) else credentials.DEFAULT_URL))


def is_here(url: str) -> bool:
    return environment.is_loopback(urlsplit(url).hostname or "")


def ensure(slug: str | None, *, dry_run: bool = False) -> str:
    """Django must be set up. Says what was done, or would be."""
    from django.db import transaction

    from accounts import access, keys

    url, kept = server_url(), credentials.saved()
    if (holder := _holder(kept.get("key", ""))) and slug in (None, holder.project.slug):
        if not dry_run and is_here(kept.get("url", url)) and kept.get("url") != url:
            credentials.save(url, kept["key"])
        return f"Using the saved key, of the project {holder.project.slug}."
    if kept and slug is None and not holder and kept.get("url") != url:
        return f"Using the saved key, for {kept.get('url')}."
    slug = slug or _only_project()
    if dry_run:
        project = access.caller_for_operator(slug).project.slug if slug else None
        whose = f"the project {project}" if project else f"a new project, {FIRST_PROJECT}"
        how = "replace the one" if kept else "save it"
        return f"Would make a key for {whose}, and {how} in {credentials.path()}."
    with transaction.atomic():
        caller = access.caller_for_operator(slug or _new_project())
        name = f"Coding agents on {socket.gethostname()[:40]}"
        credentials.save(url, keys.create(caller, name=name, permissions=PERMISSIONS)[1])
    return (
        f"Made a key for the project {caller.project.slug}, and saved it in {credentials.path()}."
    )


def _holder(token: str) -> "Caller | None":
    from accounts import access

    with suppress(access.KeyRefused):
        return access.caller_for_key(token)
    return None


def _only_project() -> str | None:
    from accounts.models import Project

    slugs = sorted(Project.objects.filter(is_sample=False).values_list("slug", flat=True))
    if len(slugs) > 1:
        raise environment.BadSetting(f"Choose a project with --project: {', '.join(slugs)}.")
    return slugs[0] if slugs else None


def _new_project() -> str:
    from accounts import projects
    from accounts.models import Organization

    return projects.create(Organization.objects.order_by("created_at").first(), FIRST_PROJECT).slug
