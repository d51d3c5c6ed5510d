"""Drop a file, see what was understood, import it, and undo it, from the Sources page."""

from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import IO

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import path

from accounts.access import Caller
from dashboard.formatting import counted
from dashboard.forms.base import ReasonForm
from dashboard.forms.memory.imports import StartForm
from dashboard.listing import paged
from dashboard.pages import ACTION, FORM, go_to, project_view, show, url_of
from dashboard.refusals import sentence
from memory.api.routes.imports import body_of
from memory.services import imports
from memory.services.usage.rate_limits import LimitReached
from quoth.types.errors import Busy, Conflict, DiskFull, InvalidInput
from quoth.types.imports import Import

LISTED, SKIPS_LISTED = 10, 50


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    page, pager = paged(request, partial(imports.search, caller), size=LISTED)
    is_busy = any(each.status in ("reading", "running") for each in page.results)
    return show(request, caller, "imports/page", page=page, pager=pager, is_busy=is_busy)


@project_view("write", ACTION)
def upload(request: HttpRequest, caller: Caller) -> HttpResponse:
    """The page's script sends the file as the body, and gets JSON. Without it, a form does."""
    is_script = request.content_type == "application/octet-stream"
    body: IO[bytes]
    size: int | None
    if chosen := request.FILES.get("file"):
        body, size, name = chosen, chosen.size, chosen.name or ""
    else:
        body, size = body_of(request) if is_script else (BytesIO(), 0)
        name = request.GET.get("name", "")
    name = "".join(filter(str.isprintable, name))[:200].strip()
    try:
        found = imports.upload(caller, body, size, {"name": name or None})
    except (InvalidInput, Conflict, Busy, DiskFull, LimitReached) as refusal:
        if is_script:
            return JsonResponse({"error": sentence(refusal)})
        messages.error(request, sentence(refusal))
        return redirect(url_of(caller.project, "sources"))
    address = url_of(caller.project, "import", found.id)
    return JsonResponse({"address": address}) if is_script else redirect(address)


@project_view("read")
def detail(request: HttpRequest, caller: Caller, import_id: str) -> HttpResponse:
    return _page(request, caller, imports.get(caller, import_id))


@project_view("read")
def progress(request: HttpRequest, caller: Caller, import_id: str) -> HttpResponse:
    """Polled. The page is loaded again when there is something else to show."""
    found = imports.get(caller, import_id)
    response = show(request, caller, "imports/progress", found=found)
    if found.status != request.GET.get("status"):
        response["HX-Refresh"] = "true"
    return response


@project_view("write", FORM)
def start(request: HttpRequest, caller: Caller, import_id: str) -> HttpResponse:
    found = imports.get(caller, import_id)
    if request.method == "POST" and found.status == "ready":  # Not so after a double click.
        if (form := StartForm(found, request.POST)).is_valid():
            with form.catching(), suppress(Conflict):
                step = imports.revise if form.needs_new_preview() else imports.start
                step(caller, found.id, form.choices())
        if form.errors:
            return _page(request, caller, found, form)
    return redirect(url_of(caller.project, "import", found.id))


@project_view("write", ACTION)
def cancel(request: HttpRequest, caller: Caller, import_id: str) -> HttpResponse:
    found = imports.cancel(caller, import_id)
    page = ("import", found.id) if found.done else ("sources",)
    return redirect(url_of(caller.project, *page))


@project_view("write", FORM)
def undo(request: HttpRequest, caller: Caller, import_id: str) -> HttpResponse:
    due = imports.preview_undo(caller, import_id)
    form = ReasonForm(request.POST if request.method == "POST" else None)
    if form.confirms(due.erased):
        with form.catching():
            done = imports.undo(caller, import_id, form.given())
            messages.success(request, f"Erased {counted(done.erased, 'record')}.")
            return go_to(request, url_of(caller.project, "import", import_id))
    return show(request, caller, "imports/undo", form=form, due=due)


def _page(
    request: HttpRequest, caller: Caller, found: Import, form: StartForm | None = None
) -> HttpResponse:
    skips, pager = paged(request, partial(imports.skips, caller, found.id), size=SKIPS_LISTED)
    return show(
        request,
        caller,
        "imports/import",
        found=found,
        form=form or (StartForm(found) if found.status == "ready" else None),
        skips=skips.results,
        pager=pager,
        may_undo=found.stored and found.status != "undone" and imports.may_undo(caller, found),
    )


urlpatterns = [
    path("sources/imports/", index, name="imports"),
    path("sources/imports/upload/", upload, name="upload_import"),
    path("sources/imports/<slug:import_id>/", detail, name="import"),
    path("sources/imports/<slug:import_id>/progress/", progress, name="import_progress"),
    path("sources/imports/<slug:import_id>/start/", start, name="start_import"),
    path("sources/imports/<slug:import_id>/cancel/", cancel, name="cancel_import"),
    path("sources/imports/<slug:import_id>/undo/", undo, name="undo_import"),
]
