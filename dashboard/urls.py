"""Each module of views has its own routes: under a project, and in `root_urlpatterns` outside."""

from django.urls import include, path

from .views import (
    activity,
    entities,
    entrance,
    evaluations,
    exports,
    invitations,
    keys,
    lab,
    lifecycle,
    overview,
    projects,
    quotas,
    records,
    runs,
    search,
    settings,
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
    lifecycle,
    entities,
    lab,
    runs,
    evaluations,
    activity,
    keys,
    team,
    usage,
    projects,
    settings,
    quotas,
    webhooks,
    exports,
    invitations,
    entrance,
)

project_pages = [route for views in _modules for route in getattr(views, "urlpatterns", [])]
_for_now = (
    [
        path("", overview.overview, name="overview"),
        path("health/", overview.health, name="health"),
        path("attention/", overview.attention, name="attention"),
        path("jobs/retry/", overview.retry_jobs, name="retry_jobs"),
    ]
    if not hasattr(overview, "urlpatterns")
    else []
)
_for_now += (
    [] if hasattr(search, "urlpatterns") else [path("search/", search.search, name="search")]
)
_for_now += [] if hasattr(lab, "urlpatterns") else [path("lab/", lab.lab, name="lab")]

urlpatterns = [
    *(route for views in _modules for route in getattr(views, "root_urlpatterns", [])),
    *(
        []
        if hasattr(entrance, "root_urlpatterns")
        else [
            path("", entrance.home, name="home"),
            path("setup/<str:token>", entrance.setup, name="setup"),
        ]
    ),
    path("p/<slug:slug>/", include(project_pages + _for_now)),
]
