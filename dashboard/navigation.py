"""The pages of a project, as the sidebar and search list them."""

from typing import NamedTuple

from django.urls import reverse

from accounts.access import Caller

# Group, label, URL name, icon, and the permission that shows it.
PAGES = (
    ("", "Overview", "overview", "layout-dashboard", "read"),
    ("Memory", "Records", "records", "messages-square", "read"),
    ("Retrieval", "Retrieval lab", "lab", "flask-conical", "read"),
    ("Operate", "Quick start", "start", "terminal", "read"),
)


class Link(NamedTuple):
    group: str
    label: str
    url: str
    icon: str


def links(caller: Caller) -> list[Link]:
    return [
        Link(group, label, reverse(f"dashboard:{name}", args=[caller.project.slug]), icon)
        for group, label, name, icon, permission in PAGES
        if caller.can(permission)
    ]


def current(among: list[Link], path: str) -> Link | None:
    """The nearest page at or above the path."""
    above = (link for link in among if path.startswith(link.url))
    return max(above, key=lambda link: len(link.url), default=None)
