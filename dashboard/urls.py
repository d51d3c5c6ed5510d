from django.urls import include, path

from .views import entrance, lab, overview, records, search, start

app_name = "dashboard"

project_pages = [
    path("", overview.overview, name="overview"),
    path("health/", overview.health, name="health"),
    path("attention/", overview.attention, name="attention"),
    path("jobs/retry/", overview.retry_jobs, name="retry_jobs"),
    path("start/", start.start, name="start"),
    path("start/key/", start.create_key, name="start_key"),
    path("start/arrival/", start.arrival, name="arrival"),
    path("sample/", start.add_sample, name="add_sample"),
    path("sample/remove/", start.remove_sample, name="remove_sample"),
    path("search/", search.search, name="search"),
    path("records/", records.index, name="records"),
    path("records/new/", records.add, name="add_record"),
    path("records/<slug:record_id>/", records.detail, name="record"),
    path("records/<slug:record_id>/edit/", records.edit, name="edit_record"),
    path("lab/", lab.lab, name="lab"),
]

urlpatterns = [
    path("", entrance.home, name="home"),
    path("setup/<str:token>", entrance.setup, name="setup"),
    path("p/<slug:slug>/", include(project_pages)),
]
