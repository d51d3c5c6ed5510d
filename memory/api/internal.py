"""The routes through which Celery workers claim jobs and commit their results."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
