"""Each module of views has its own routes: under a project, and in `root_urlpatterns` outside."""

from django.urls import include, path

from .views.accounts import account, connections, entrance, keys, organizations, team
from .views.memory import (
    assessments,
    decisions,
    entities,
    facts,
    imports,
    records,
    search,
    selections,
    sources,
    users,
)
from .views.operations import activity, automation, integrations, nodes, overview, start, usage
from .views.retrieval import evaluations, lab, runs, tuning
from .views.settings import exports, memory, mode, projects, quotas, retention, webhooks

app_name = "dashboard"

_modules = (
    overview,
    start,
    search,
    records,
    assessments,
    selections,
    entities,
    users,
    facts,
    decisions,
    imports,
    sources,
    mode,
    lab,
    runs,
    tuning,
    evaluations,
    integrations,
    automation,
    activity,
    keys,
    team,
    organizations,
    nodes,
    usage,
    projects,
    quotas,
    memory,
    retention,
    webhooks,
    exports,
    account,
    connections,
    entrance,
)

project_pages = [route for views in _modules for route in getattr(views, "urlpatterns", [])]

urlpatterns = [
    *(route for views in _modules for route in getattr(views, "root_urlpatterns", [])),
    path("p/<slug:slug>/", include(project_pages)),
]
