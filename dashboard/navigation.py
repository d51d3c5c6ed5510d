"""The pages of a project, as the sidebar and search list them."""

from typing import NamedTuple

from accounts.access import Caller

from .pages import url_of

# Group, label, URL name, icon, and the permission that shows it, or "owner".
PAGES = (
    ("", "Overview", "overview", "layout-dashboard", "read"),
    ("Memory", "Records", "records", "messages-square", "read"),
    ("Memory", "Entities & scopes", "entities", "layers", "read"),
    ("Memory", "Facts", "facts", "lightbulb", "read"),
    ("Memory", "Decisions", "decisions", "scale", "read"),
    ("Memory", "Sources", "sources", "file-up", "read"),
    ("Retrieval", "Retrieval lab", "lab", "flask-conical", "read"),
    ("Retrieval", "Runs", "runs", "history", "read"),
    ("Retrieval", "Evaluations", "evaluations", "clipboard-check", "read"),
    ("Project", "Quick start", "start", "terminal", "read"),
    ("Project", "Integrations", "integrations", "plug", "read"),
    ("Project", "Automation", "automation", "refresh-cw", "admin"),
    ("Project", "Activity", "activity", "activity", "admin"),
    ("Project", "Usage", "usage", "chart-column", "read"),
    ("Project", "API keys", "keys", "key-round", "admin"),
    ("Project", "Settings", "settings", "settings", "admin"),
    ("Organization", "Team", "team", "users", "admin"),
    ("Organization", "Projects", "organization", "building-2", "owner"),
    ("Organization", "Nodes", "nodes", "box", "owner"),
)
SETTINGS = (
    ("Settings", "Project", "settings", "settings", "admin"),
    ("Settings", "Retrieval and redaction", "settings_memory", "sliders-horizontal", "admin"),
    ("Settings", "Mode and capture", "settings_mode", "cpu", "admin"),
    ("Settings", "Retention", "settings_retention", "clock", "admin"),
    ("Settings", "Quotas", "settings_quotas", "gauge", "admin"),
    ("Settings", "Webhooks", "settings_webhooks", "webhook", "admin"),
    ("Settings", "Backup and export", "settings_export", "download", "admin"),
)
TABS = (  # Pages inside others, which only the search box lists.
    ("Facts", "Review proposals", "proposals", "lightbulb", "read"),
    ("Facts", "Verdicts", "verdicts", "lightbulb", "read"),
    ("Decisions", "Guard runs and overrides", "guard_runs", "scale", "read"),
    ("Runs", "Failing questions", "failing_runs", "history", "read"),
    ("Evaluations", "Cases", "cases", "clipboard-check", "read"),
    ("Evaluations", "Tuning", "tunings", "sliders-horizontal", "read"),
    ("Activity", "Jobs", "activity_jobs", "activity", "admin"),
    ("Activity", "Memory audit", "activity_memory", "activity", "admin"),
    ("Activity", "Account audit", "activity_accounts", "activity", "admin"),
)


class Link(NamedTuple):
    group: str
    label: str
    url: str
    icon: str


def links(caller: Caller, pages: tuple[tuple[str, ...], ...] = PAGES) -> list[Link]:
    """Only an owner sees past the project, so anyone else's Team is the project's."""
    elsewhere = {} if caller.is_owner else {"Organization": "Project"}
    return [
        Link(elsewhere.get(group, group), label, url_of(caller.project, name), icon)
        for group, label, name, icon, needed in pages
        if (caller.is_owner if needed == "owner" else caller.can(needed))
    ]


def current(among: list[Link], path: str) -> Link | None:
    """The nearest page at or above the path."""
    above = (link for link in among if path.startswith(link.url))
    return max(above, key=lambda link: len(link.url), default=None)
