"""List, open, add and edit records."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import path
from django_htmx.http import push_url

from accounts.access import Caller
from dashboard.forms.memory.records import (
    EditRecordForm,
    NewRecordForm,
    RecordFilter,
    RollbackForm,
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
from memory.services import assessments, audit, facts, records
from quoth.engine.records.search import starred
from quoth.types.errors import Conflict, NotFound
from quoth.types.records import Record, RecordPage

ACTIONS = [  # For a selection: its URL name and icon. Erasure is set apart.
    ("revoke", "archive"),
    ("restore", "archive-restore"),
    ("move", "arrow-right"),
]
SUGGESTED = 5
MOST_ASSESSMENTS = 100
ONE = {"limit": 1}


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = RecordFilter(request.GET)
    context = listing(request, caller, form, _newest_first, with_count=True)
    if "page" in context:
        given = form.given()
        useless = {None: "restore", "revoked": "revoke"}.get(given.get("status"))
        context["actions"] = [action for action in ACTIONS if action[0] != useless]
        context["words"] = starred(given.get("q", ""))
        if not context["page"].count:
            context |= _out_of_sight(caller, given)
    return show(request, caller, "records/page", **context)


def _out_of_sight(caller: Caller, given: dict[str, Any]) -> dict[str, Any]:
    """Why a list is empty, though there may be something to find."""
    has_facts = not given and (
        facts.search(caller, ONE).results or facts.proposals(caller, ONE).count
    )
    return {
        "archived": 0 if "status" in given else records.count_archived(caller, given),
        "elsewhere": records.suggest(caller, given["q"], SUGGESTED) if "q" in given else [],
        "has_facts": has_facts,
    }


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
    words = starred(query.get("q", "")) or query.get("query")
    response = show(request, caller, "records/record", words=words, **about)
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
    return _edit(request, caller, record_id, "records/edit", then_open=[record_id])


@project_view("write", FORM)
def correct(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    """An edit of a fact's text alone, which leads back to the profile that it was seen in."""
    return _edit(request, caller, record_id, "records/correct", then_open=[])


def _edit(
    request: HttpRequest, caller: Caller, record_id: str, template: str, then_open: list[str]
) -> HttpResponse:
    record, newer = records.get(caller, record_id), None
    form = _edit_form(record, request.POST or None)
    if form.is_valid():
        with form.catching():
            try:
                messages.success(request, _save(caller, record, form))
                return go_to(request, changed_url(*page_behind(request, caller), record=then_open))
            except Conflict:  # Having seen the newer version, they may save over it.
                newer, typed = records.get(caller, record_id), request.POST.copy()
                typed["version"] = str(newer.version)
                form = _edit_form(newer, typed)
    return show(request, caller, template, form=form, record=record, newer=newer)


def _all_about(caller: Caller, record: Record) -> dict[str, object]:
    changes = {"record_id": record.id, "limit": 20}
    said = assessments.search(caller, record.id, {"limit": MOST_ASSESSMENTS})
    return {
        "record": record,
        "assessments": said,
        "is_disputed": any(one.type == "dispute" and not one.reviewer for one in said.results),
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


@project_view("write", FORM)
def roll_back(request: HttpRequest, caller: Caller, record_id: str, version: int) -> HttpResponse:
    seen = {"version": records.get(caller, record_id).version}
    form = RollbackForm(request.POST or None, initial=seen, auto_id="rollback_%s")
    if form.is_valid():
        with form.catching():
            saved = records.roll_back(caller, record_id, form.given() | {"to_version": version})
            return go_back(request, caller, f"Saved as version {saved.version}.")
    return show(request, caller, "records/roll_back", form=form, version=version)


urlpatterns = [
    path("records/", index, name="records"),
    path("records/new/", add, name="add_record"),
    path("records/<slug:record_id>/", detail, name="record"),
    path("records/<slug:record_id>/edit/", edit, name="edit_record"),
    path("records/<slug:record_id>/correct/", correct, name="correct"),
    path("records/<slug:record_id>/roll-back/<int:version>/", roll_back, name="roll_back"),
]
