"""The routes that Mem0's Python and JavaScript clients call."""

from django.urls import path, re_path

from . import add, base, deletion, entities, events, memories, search

urlpatterns = [
    path("v1/ping/", base.Ping.as_view()),
    path("v3/memories/add/", add.Additions.as_view()),
    path("v3/memories/search/", search.Searches.as_view()),
    path("v3/memories/", search.Lists.as_view()),
    path("v1/memories/", deletion.Deletions.as_view()),
    path("v1/memories/<str:memory_id>/", memories.Memories.as_view()),
    path("v1/memories/<str:memory_id>/history/", memories.Histories.as_view()),
    path("v1/batch/", memories.Batches.as_view()),
    path("v1/feedback/", memories.Ratings.as_view()),
    path("v1/entities/", entities.Entities.as_view()),
    # A name may hold a slash, which is decoded before it is routed.
    path("v1/entities/<str:type>/<path:name>/", entities.OneEntity.as_view()),
    path("v2/entities/<str:type>/<path:name>/", entities.OneEntity.as_view()),
    path("v1/events/", events.Events.as_view()),
    path("v1/event/<str:event_id>/", events.OneEvent.as_view()),
    re_path("", base.Unsupported.as_view()),
]
