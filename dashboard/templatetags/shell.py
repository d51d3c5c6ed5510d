"""What the shell shows around every project page."""

from typing import Any

from django import template
from django.template import Context

from accounts.access import projects_of
from dashboard import navigation

register = template.Library()


@register.inclusion_tag("layouts/sidebar.html", takes_context=True)
def sidebar(context: Context) -> dict[str, Any]:
    request, caller = context["request"], context["caller"]
    links = navigation.links(caller)
    return {
        "user": request.user,
        "caller": caller,
        "project": caller.project,
        "projects": projects_of(request.user),
        "links": links,
        "current": navigation.current(links, request.path),
    }


@register.inclusion_tag("layouts/settings_tabs.html", takes_context=True)
def settings_tabs(context: Context) -> dict[str, Any]:
    links = navigation.links(context["caller"], navigation.SETTINGS)
    return {"links": links, "current": navigation.current(links, context["request"].path)}
