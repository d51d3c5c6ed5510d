"""Each module of views has its own routes: under a project, and in `root_urlpatterns` outside."""

from django.urls import include, path

from .views import (
    account,
    activity,
    decisions,
    entities,
    entrance,
    evaluations,
    exports,
    facts,
    imports,
    integrations,
    keys,
    lab,
    mode,
    overview,
    projects,
    records,
    runs,
    search,
    settings,
    sources,
    start,
    team,
    usage,
    webhooks,
)

app_name = "dashboard"

_modules = (
    overview,
    start,
    search,
    records,
    entities,
    facts,
    decisions,
    imports,
    sources,
    mode,
    lab,
    runs,
    evaluations,
    integrations,
    activity,
    keys,
    team,
    usage,
    projects,
    settings,
    webhooks,
    exports,
    account,
    entrance,
)

project_pages = [route for views in _modules for route in getattr(views, "urlpatterns", [])]

urlpatterns = [
    *(route for views in _modules for route in getattr(views, "root_urlpatterns", [])),
    path("p/<slug:slug>/", include(project_pages)),
]
