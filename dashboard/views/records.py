"""Find, read, add and edit records."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import path
from django_htmx.http import push_url

from accounts.access import Caller
from dashboard.forms.records import EditRecordForm, NewRecordForm, RecordFilter
from dashboard.listing import listing
from dashboard.pages import FORM, changed_url, go_to, htmx, page_behind, project_view, show, url_of
from memory.services import audit, records
from quoth.types.errors import Conflict, NotFound
from quoth.types.records import Record, RecordPage

ACTIONS = [  # For a selection: its URL name, icon and permission.
    ("revoke", "archive", "write"),
    ("restore", "archive-restore", "write"),
    ("move", "arrow-right", "write"),
    ("erase", "eraser", "delete"),
]


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = RecordFilter(request.GET)
    context = listing(request, caller, form, _newest_first, with_count=True)
    if "page" in context:
        actions = [(name, icon) for name, icon, needs in ACTIONS if caller.can(needs)]
        if not form.cleaned_data["status"]:  # Only active records are listed.
            actions = [(name, icon) for name, icon in actions if name != "restore"]
        context["actions"] = actions
    return show(request, caller, "records/page", **context)


def _newest_first(caller: Caller, params: dict[str, Any]) -> RecordPage:
    return records.search(caller, {"order": "newest"} | params)


@project_view("read")
def detail(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    """The drawer. It opens over any page, and puts `?record=` in that page's address."""
    if not htmx(request):
        return redirect(url_of(caller.project, "records", record=record_id))
    try:
        about = _all_about(caller, records.get(caller, record_id))
    except NotFound:
        about = {}
    address, query = page_behind(request, caller)
    response = show(
        request, caller, "records/record", words=query.get("q") or query.get("query"), **about
    )
    if query.get("record") != record_id:
        push_url(response, changed_url(address, query, record=[record_id]))
    return response


@project_view("write", FORM)
def add(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = NewRecordForm(request.POST or None, initial={"kind": "note"}, auto_id="new_%s")
    if form.is_valid():
        with form.catching():
            record = form.given() | {"provenance": {"tool": "dashboard"}}
            stored = records.add(caller, {"records": [record]}).records[0]
            messages.success(
                request, "That was already stored." if stored.duplicate else "Record added."
            )
            return go_to(request, url_of(caller.project, "records", record=stored.id))
    return show(request, caller, "records/add", form=form)


@project_view("write", FORM)
def edit(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    record = records.get(caller, record_id)
    form = _edit_form(record, request.POST or None)
    if form.is_valid():
        with form.catching():
            try:
                messages.success(request, _save(caller, record, form))
            except Conflict:
                return _show_newer(request, caller, records.get(caller, record_id))
            return go_to(request, changed_url(*page_behind(request, caller), record=[record.id]))
    return show(request, caller, "records/edit", form=form)


def _show_newer(request: HttpRequest, caller: Caller, newer: Record) -> HttpResponse:
    """Keeps what was typed. Having seen the newer version, they may save over it."""
    typed = request.POST.copy()
    typed["version"] = str(newer.version)
    return show(request, caller, "records/edit", form=_edit_form(newer, typed), newer=newer)


def _all_about(caller: Caller, record: Record) -> dict[str, object]:
    changes = {"record_id": record.id, "limit": 20}
    return {
        "record": record,
        "turns": records.conversation(caller, record.id),
        "history": records.history(caller, record.id, {}),
        "derived": records.derived(caller, record.id),
        "trail": audit.of_memory(caller, changes).results if caller.can("admin") else [],
    }


def _edit_form(record: Record, typed: QueryDict | None) -> EditRecordForm:
    initial = {name: getattr(record, name) for name in ("text", "tags", "metadata", "version")}
    initial["expires_at"] = record.expires_at and f"{record.expires_at:%Y-%m-%dT%H:%M}"
    return EditRecordForm(typed, initial=initial, auto_id="edit_%s")


def _save(caller: Caller, record: Record, form: EditRecordForm) -> str:
    if not (changes := form.changes()):
        return "Nothing was changed."
    about = {name: form.cleaned_data[name] or None for name in ("version", "reason")}
    saved = records.edit(caller, record.id, changes | about)
    return f"Saved as version {saved.version}." if saved.version > record.version else "Saved."


urlpatterns = [
    path("records/", index, name="records"),
    path("records/new/", add, name="add_record"),
    path("records/<slug:record_id>/", detail, name="record"),
    path("records/<slug:record_id>/edit/", edit, name="edit_record"),
]
