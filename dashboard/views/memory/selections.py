"""Revoke, restore, move, abandon and erase many records at once."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import path

from accounts.access import Caller
from dashboard.confirmations import Confirmation, count_of, query_of
from dashboard.formatting import counted
from dashboard.forms.memory.selections import (
    EraseForm,
    MoveForm,
    SelectionForm,
    filters_of,
    selector_of,
)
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
from dashboard.refusals import sentence
from memory.services import erasure, records
from quoth.types.erasure import Erasure
from quoth.types.errors import InvalidInput
from quoth.types.selections import Changed


@project_view("write", FORM)
def revoke(request: HttpRequest, caller: Caller) -> HttpResponse:
    return _change(request, caller, "revoke", records.revoke_many, SelectionForm)


@project_view("write", FORM)
def restore(request: HttpRequest, caller: Caller) -> HttpResponse:
    return _change(request, caller, "restore", records.restore_many, SelectionForm)


@project_view("write", FORM)
def move(request: HttpRequest, caller: Caller) -> HttpResponse:
    return _change(request, caller, "move", records.move, MoveForm)


@project_view("write", FORM)
def abandon(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    form = SelectionForm(request.POST or None, auto_id="abandon_%s")
    try:
        asked = Confirmation(partial(records.abandon, caller, record_id), {})
    except InvalidInput as error:
        return _refused(request, caller, error)
    if done := asked.submit(form):
        return go_back(request, caller, f"Abandoned {counted(done.changed, 'message')}.")
    return show(request, caller, "selections/abandon", form=form, asked=asked)


@project_view("delete", FORM)
def erase(request: HttpRequest, caller: Caller) -> HttpResponse:
    """A search lists the starts of words, and names. They are erased only if that is asked for."""
    query, form = query_of(request), EraseForm(request.POST or None, auto_id="selection_%s")
    try:
        selector = selector_of(query, loose="loose" in query)
        asked = Confirmation(partial(erasure.erase, caller), selector)
        left = _left_behind(caller, query)
    except InvalidInput as error:
        return _refused(request, caller, error)
    form.offer(records.get_many(caller, asked.preview.echoes).values())
    if not (done := asked.submit(form)):
        context = {"form": form, "asked": asked, "query": query}
        return show(request, caller, "selections/erase", **context, **left)
    ticked, why = form.cleaned_data["echoes"], {"reason": form.cleaned_data["reason"]}
    echoes = erasure.erase(caller, {"ids": ticked} | why) if ticked else None
    messages.success(request, _receipt(done, echoes, left.get("archived", 0)))
    if "whole_user" in query:
        return go_to(request, url_of(caller.project, "entities"))
    return go_to(request, changed_url(*page_behind(request, caller), record=[], after=[]))


def _change(
    request: HttpRequest,
    caller: Caller,
    verb: str,
    service: Callable[..., Changed],
    kind: type[SelectionForm],
) -> HttpResponse:
    query, form = query_of(request), kind(request.POST or None, auto_id="selection_%s")
    try:
        asked = Confirmation(partial(service, caller), selector_of(query))
    except InvalidInput as error:
        return _refused(request, caller, error)
    if not (done := asked.submit(form)):
        context = {"verb": verb, "form": form, "asked": asked, "query": query}
        return show(request, caller, "selections/change", **context)
    along = " What was derived from them went too." if done.derived else ""
    messages.success(request, f"{verb.capitalize()}d {counted(count_of(done), 'record')}.{along}")
    if "whole_user" in query and (to := form.cleaned_data.get("to_user_id")):
        return go_to(request, url_of(caller.project, "user", id=to))
    return go_to(request, changed_url(*page_behind(request, caller)))


def _refused(request: HttpRequest, caller: Caller, error: InvalidInput) -> HttpResponse:
    return show(request, caller, "selections/refused", problem=sentence(error))


def _left_behind(caller: Caller, query: QueryDict) -> dict[str, Any]:
    """What someone who erases a whole list may think is going too, and the way to include it."""
    if "ids" in query or "whole_user" in query:
        return {}
    listed = filters_of(query)
    taken = listed | {"loose": "loose" in query}
    here = url_of(caller.project, "erase")
    return {
        "near": records.count(caller, listed) - records.count(caller, taken),
        "with_near": changed_url(here, query, loose=["on"]),
        "archived": 0 if "status" in listed else records.count_archived(caller, taken),
        "with_archived": changed_url(here, query, status=["all"]),
    }


def _receipt(done: Erasure, echoes: Erasure | None, archived: int) -> str:
    derived = f", with {counted(done.erased_derived, 'derived record')}" * bool(done.erased_derived)
    said = [f"Erased {counted(done.erased, 'record')}{derived}."]
    receipts = f"The receipt is entry {done.audit_seq}"
    if echoes:
        said.append(f"Also erased {counted(echoes.erased, 'turn')} that repeated the words.")
        receipts = f"The receipts are entries {done.audit_seq} and {echoes.audit_seq}"
    if (echoes or done).status != "complete":
        said.append("They are hidden now, and still being scrubbed from the disk.")
    if archived:
        said.append(f"This left {counted(archived, 'archived record')}.")
    return " ".join([*said, f"{receipts} of the audit trail."])


urlpatterns = [
    path("selection/revoke/", revoke, name="revoke"),
    path("selection/restore/", restore, name="restore"),
    path("selection/move/", move, name="move"),
    path("selection/erase/", erase, name="erase"),
    path("records/<slug:record_id>/abandon/", abandon, name="abandon"),
]
