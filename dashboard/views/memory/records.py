"""List, add and change records. Each change says what it will do, and asks why."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import path
from django_htmx.http import push_url

from accounts.access import Caller
from dashboard.formatting import counted
from dashboard.forms.base import ReasonForm
from dashboard.forms.memory.records import (
    EditRecordForm,
    EraseForm,
    MoveForm,
    NewRecordForm,
    RecordFilter,
    SelectionForm,
    selector_of,
)
from dashboard.listing import listing
from dashboard.pages import (
    FORM,
    changed_url,
    go_back,
    go_to,
    htmx,
    page_behind,
    project_view,
    show,
    url_of,
)
from memory.services import audit, erasure, records
from quoth.types.erasure import Erasure
from quoth.types.errors import Conflict, InvalidInput, NotFound
from quoth.types.records import Record, RecordPage
from quoth.types.selections import Changed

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


PREVIEW = {"reason": "Preview", "dry_run": True}
FORMS = {"move": MoveForm, "erase": EraseForm}

Action = Callable[[Caller, dict[str, Any]], Changed | Erasure]


@project_view("write", FORM)
def revoke(request: HttpRequest, caller: Caller) -> HttpResponse:
    return _on_selection(request, caller, "revoke", records.revoke_many)


@project_view("write", FORM)
def restore(request: HttpRequest, caller: Caller) -> HttpResponse:
    return _on_selection(request, caller, "restore", records.restore_many)


@project_view("write", FORM)
def move(request: HttpRequest, caller: Caller) -> HttpResponse:
    return _on_selection(request, caller, "move", records.move)


@project_view("delete", FORM)
def erase(request: HttpRequest, caller: Caller) -> HttpResponse:
    return _on_selection(request, caller, "erase", erasure.erase)


@project_view("write", FORM)
def abandon(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    records.get(caller, record_id)
    form = ReasonForm(request.POST or None, auto_id="abandon_%s")
    branch = None
    with form.catching():
        if form.is_valid():
            done = records.abandon(caller, record_id, form.given())
            return go_back(request, caller, f"Abandoned {counted(done.changed, 'message')}.")
        branch = records.abandon(caller, record_id, PREVIEW)
    return show(request, caller, "records/abandon", form=form, branch=branch)


@project_view("write", FORM)
def roll_back(request: HttpRequest, caller: Caller, record_id: str, version: int) -> HttpResponse:
    records.get(caller, record_id)
    form = ReasonForm(request.POST or None, auto_id="rollback_%s")
    if form.is_valid():
        with form.catching():
            saved = records.roll_back(caller, record_id, form.given() | {"to_version": version})
            return go_back(request, caller, f"Saved as version {saved.version}.")
    return show(request, caller, "records/roll_back", form=form, version=version)


def _on_selection(request: HttpRequest, caller: Caller, verb: str, act: Action) -> HttpResponse:
    typed = request.POST.copy()
    query = QueryDict(typed.get("selection", "")) if typed else request.GET
    selector = selector_of(query)
    try:
        preview = act(caller, selector | PREVIEW)
    except InvalidInput as error:
        return show(request, caller, "records/selection", verb=verb, problem=error)
    count = _count(preview)
    seen, form_class = typed.get("counted"), FORMS.get(verb, SelectionForm)
    if typed:
        typed["counted"] = str(count)
    initial = {"selection": query.urlencode(), "counted": count}
    form = form_class(typed or None, initial=initial, auto_id="selection_%s")
    if isinstance(form, EraseForm) and isinstance(preview, Erasure):
        form.offer(records.get_many(caller, preview.echoes).values())
    if form.is_valid() and seen != str(count):
        form.add_error(None, "The records changed since this was opened. Check the new count.")
    if form.is_valid():
        with form.catching():
            outcome = act(caller, selector | form.options())
            ticked = form.cleaned_data.get("echoes")
            echoes = erasure.erase(caller, {"ids": ticked} | form.options()) if ticked else None
            return _finish(request, caller, verb, outcome, echoes, query)
    context = {"verb": verb, "form": form, "count": count, "preview": preview, "query": query}
    return show(request, caller, "records/selection", **context)


def _count(outcome: Changed | Erasure) -> int:
    return outcome.changed if isinstance(outcome, Changed) else outcome.erased


def _finish(
    request: HttpRequest,
    caller: Caller,
    verb: str,
    outcome: Changed | Erasure,
    echoes: Erasure | None,
    query: QueryDict,
) -> HttpResponse:
    said = f"{verb.capitalize()}d {counted(_count(outcome), 'record')}."
    if not isinstance(outcome, Erasure):
        return go_back(request, caller, said)
    receipts = f"The receipt is entry {outcome.audit_seq}"
    if echoes:
        said += f" Also erased {counted(echoes.erased, 'turn')} that repeated the words."
        receipts = f"The receipts are entries {outcome.audit_seq} and {echoes.audit_seq}"
    if (echoes or outcome).status != "complete":
        said += " They are hidden now, and still being scrubbed from the disk."
    messages.success(request, f"{said} {receipts} of the audit trail.")
    if "whole_user" in query:
        return go_to(request, url_of(caller.project, "entities"))
    return go_to(request, changed_url(*page_behind(request, caller), record=[], after=[]))


urlpatterns = [
    path("records/", index, name="records"),
    path("records/new/", add, name="add_record"),
    path("records/<slug:record_id>/", detail, name="record"),
    path("records/<slug:record_id>/edit/", edit, name="edit_record"),
    path("selection/revoke/", revoke, name="revoke"),
    path("selection/restore/", restore, name="restore"),
    path("selection/move/", move, name="move"),
    path("selection/erase/", erase, name="erase"),
    path("records/<slug:record_id>/abandon/", abandon, name="abandon"),
    path("records/<slug:record_id>/roll-back/<int:version>/", roll_back, name="roll_back"),
]
