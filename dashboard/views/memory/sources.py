"""Synced folders: how each stands, its files, and its removal."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from accounts.mail import origin
from dashboard.formatting import counted
from dashboard.forms.base import ReasonForm, ServiceForm, text_field
from dashboard.listing import listing
from dashboard.pages import FORM, go_to, project_view, show, url_of
from memory.services import sources
from quoth.types.sources import SourceFilePage


class SourceFilter(ServiceForm):
    degraded = forms.BooleanField(required=False)


class FileFilter(ServiceForm):
    q = text_field("Search paths", "Search for a path", type="search")


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    context = listing(request, caller, SourceFilter(request.GET), sources.search, with_count=True)
    commands = f"quoth login {origin(request)}\nquoth sync ./docs"
    return show(request, caller, "sources/page", commands=commands, **context)


@project_view("read")
def detail(request: HttpRequest, caller: Caller, source_id: str) -> HttpResponse:
    source = sources.get(caller, source_id)

    def files(caller: Caller, params: dict[str, Any]) -> SourceFilePage:
        return sources.files(caller, source_id, params)

    context = listing(request, caller, FileFilter(request.GET), files, with_count=True)
    return show(request, caller, "sources/source", source=source, **context)


@project_view("delete", FORM)
def remove(request: HttpRequest, caller: Caller, source_id: str) -> HttpResponse:
    source = sources.get(caller, source_id)
    form = ReasonForm(request.POST if request.method == "POST" else None, auto_id="remove_%s")
    if form.confirms(source.sections):
        with form.catching():
            gone = sources.remove(caller, source_id, form.given())
            extent = counted(gone.sections, "section")
            messages.success(request, f"{source.name} has been removed, with {extent}.")
            return go_to(request, url_of(caller.project, "sources"))
    return show(request, caller, "sources/remove", source=source, form=form)


urlpatterns = [
    path("sources/", index, name="sources"),
    path("sources/synced/<str:source_id>/", detail, name="source"),
    path("sources/synced/<str:source_id>/remove/", remove, name="remove_source"),
]
