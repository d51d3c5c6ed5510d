"""Find, read, add and edit records."""

import re

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django_htmx.http import push_url

from accounts.access import Caller
from dashboard.figures import Pager
from dashboard.forms.records import EditRecordForm, NewRecordForm, RecordFilter
from dashboard.pages import FORM, changed_url, go_to, htmx, project_view, show, url_of
from memory.engine.errors import Conflict, NotFound
from memory.engine.results import Record
from memory.services import records

PAGE_SIZE = 25
_ORIGIN = re.compile("^https?://[^/]*")


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = RecordFilter(request.GET)
    if form.is_valid():
        with form.catching():
            paging = {"order": "newest", "limit": PAGE_SIZE, "cursor": Pager.cursor(request)}
            page = records.search(caller, paging | form.given())
            pager = Pager.of(
                request,
                size=PAGE_SIZE,
                shown=len(page.results),
                count=page.count,
                next_cursor=page.next,
            )
            return show(request, caller, "records", form=form, page=page, pager=pager)
    return show(request, caller, "records", form=form)


@project_view("read")
def detail(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    """The drawer. It opens over any page, and puts `?record=` in that page's address."""
    if not htmx(request):
        return redirect(url_of(caller.project, "records", record=record_id))
    try:
        record = records.get(caller, record_id)
        turns = records.conversation(caller, record_id)
    except NotFound:
        record, turns = None, []
    path, query = _page_behind(request, caller)
    words = query.get("q") or query.get("query")
    response = show(request, caller, "record", record=record, turns=turns, words=words)
    if query.get("record") != record_id:
        push_url(response, changed_url(path, query, record=[record_id]))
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
    return show(request, caller, "add_record", form=form)


@project_view("write", FORM)
def edit(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    record = records.get(caller, record_id)
    form = _edit_form(record, request.POST or None)
    if form.is_valid():
        try:
            with form.catching():
                messages.success(request, _save(caller, record, form))
                return go_to(
                    request, changed_url(*_page_behind(request, caller), record=[record.id])
                )
        except Conflict:
            # Keep what was typed. Having seen the newer version, they may save over it.
            newer, typed = records.get(caller, record_id), request.POST.copy()
            typed["version"] = str(newer.version)
            return show(request, caller, "edit_record", form=_edit_form(newer, typed), newer=newer)
    return show(request, caller, "edit_record", form=form)


def _edit_form(record: Record, typed: QueryDict | None) -> EditRecordForm:
    initial = {name: getattr(record, name) for name in EditRecordForm.base_fields}
    return EditRecordForm(typed, initial=initial, auto_id="edit_%s")


def _save(caller: Caller, record: Record, form: EditRecordForm) -> str:
    if not (changes := form.changes()):
        return "Nothing was changed."
    saved = records.edit(caller, record.id, changes | {"version": form.cleaned_data["version"]})
    return f"Saved as version {saved.version}."


def _page_behind(request: HttpRequest, caller: Caller) -> tuple[str, QueryDict]:
    """The page of this project that the drawer lies over, or else its list of records."""
    address = request.headers.get("HX-Current-URL", "").partition("#")[0]
    path, _, query = _ORIGIN.sub("", address).partition("?")
    if path == request.path or not path.startswith(url_of(caller.project, "overview")):
        return url_of(caller.project, "records"), QueryDict()
    return path, QueryDict(query)
