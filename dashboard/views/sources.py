"""Synced folders: how each stands, its files, and its removal."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.figures import Pager
from dashboard.formatting import counted
from dashboard.forms.base import ReasonForm, ServiceForm, text_field
from dashboard.pages import FORM, go_to, project_view, show, url_of
from memory.engine.documents import SourceFilePage, SourcePage
from memory.services import sources

PAGE_SIZE = 25


class SourceFilter(ServiceForm):
    degraded = forms.BooleanField(required=False)


class FileFilter(ServiceForm):
    q = text_field("Search paths", "Search for a path", type="search")


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    form, found = SourceFilter(request.GET), {}
    if form.is_valid():
        with form.catching():
            found = _paged(request, sources.search(caller, _paging(request) | form.given()))
    server = request.build_absolute_uri("/").rstrip("/")
    commands = f"quoth login {server}\nquoth sync ./docs"
    return show(request, caller, "sources", form=form, commands=commands, **found)


@project_view("read")
def detail(request: HttpRequest, caller: Caller, source_id: str) -> HttpResponse:
    source, form, found = sources.get(caller, source_id), FileFilter(request.GET), {}
    if form.is_valid():
        with form.catching():
            found = _paged(
                request, sources.files(caller, source_id, _paging(request) | form.given())
            )
    return show(request, caller, "source", source=source, form=form, **found)


@project_view("delete", FORM)
def remove(request: HttpRequest, caller: Caller, source_id: str) -> HttpResponse:
    source = sources.get(caller, source_id)
    form = ReasonForm(request.POST if request.method == "POST" else None, auto_id="remove_%s")
    if form.is_valid():
        with form.catching():
            gone = sources.remove(caller, source_id, form.given())
            extent = counted(gone.sections, "section")
            messages.success(request, f"{source.name} has been removed, with {extent}.")
            return go_to(request, url_of(caller.project, "sources"))
    return show(request, caller, "source_remove", source=source, form=form)


def _paging(request: HttpRequest) -> dict[str, object]:
    return {"limit": PAGE_SIZE, "cursor": Pager.cursor(request)}


def _paged(request: HttpRequest, page: SourcePage | SourceFilePage) -> dict[str, object]:
    shown = len(page.results)
    pager = Pager.of(request, size=PAGE_SIZE, shown=shown, count=page.count, next_cursor=page.next)
    return {"page": page, "pager": pager}


urlpatterns = [
    path("sources/", index, name="sources"),
    path("sources/synced/<str:source_id>/", detail, name="source"),
    path("sources/synced/<str:source_id>/remove/", remove, name="remove_source"),
]
