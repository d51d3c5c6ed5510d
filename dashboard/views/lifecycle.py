"""Revoke, restore, move, erase and roll back records. Each says what it will do, and asks why."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import path

from accounts.access import Caller
from dashboard.formatting import counted
from dashboard.forms.base import ReasonForm
from dashboard.forms.lifecycle import EraseForm, MoveForm, SelectionForm, selector_of
from dashboard.pages import (
    FORM,
    changed_url,
    go_back,
    go_to,
    page_behind,
    project_view,
    show,
    url_of,
)
from memory.services import erasure, records
from quoth.types.erasure import Erasure
from quoth.types.errors import InvalidInput
from quoth.types.selections import Changed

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
    path("selection/revoke/", revoke, name="revoke"),
    path("selection/restore/", restore, name="restore"),
    path("selection/move/", move, name="move"),
    path("selection/erase/", erase, name="erase"),
    path("records/<slug:record_id>/abandon/", abandon, name="abandon"),
    path("records/<slug:record_id>/roll-back/<int:version>/", roll_back, name="roll_back"),
]
