"""Facts and lessons with their evidence, the review queue, and consolidation's verdicts."""

from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.forms.base import ReasonForm, ServiceForm
from dashboard.forms.memory.facts import ApprovalForm, FactFilter, ReviewForm, UserFilter
from dashboard.listing import Search, listing
from dashboard.pages import FORM, go_back, project_view, show
from memory.services import facts, records
from quoth.types.common.nulls import without_nulls
from quoth.types.errors import Forbidden

MOST_NAMED = 30


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = FactFilter(request.GET)
    context = _listing(request, caller, form, facts.search)
    if "page" in context:
        theirs = without_nulls({"user_id": form.given().get("user_id")})
        context["named"] = facts.named(caller, theirs)[:MOST_NAMED]
    return show(request, caller, "facts/page", **context)


@project_view("read")
def queue(request: HttpRequest, caller: Caller) -> HttpResponse:
    context = _listing(request, caller, UserFilter(request.GET), facts.proposals)
    return show(request, caller, "facts/proposals", **context)


@project_view("read")
def verdicts(request: HttpRequest, caller: Caller) -> HttpResponse:
    context = _listing(request, caller, UserFilter(request.GET), facts.verdicts)
    return show(request, caller, "facts/verdicts", **context)


@project_view("read")
def timeline(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    """Every value that a fact's key has had for its user."""
    fact = records.get(caller, record_id)
    if fact.key is None:
        raise BadRequest
    whose = {"user_id": fact.user_id} if fact.user_id else {"unnamed": True}
    values = facts.search(caller, {"key": fact.key, "history": True, "limit": 200, **whose}).results
    return show(request, caller, "facts/timeline", fact=fact, values=values)


@project_view("write", FORM)
def approve(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    return _review(request, caller, record_id, ApprovalForm)


@project_view("write", FORM)
def reject(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    return _review(request, caller, record_id, ReviewForm)


@project_view("write", FORM)
def undo_verdict(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    record = records.get(caller, record_id)
    form = ReasonForm(request.POST or None, auto_id="undo_%s")
    if form.is_valid():
        with form.catching():
            facts.undo_verdict(caller, record_id, form.given())
            return go_back(request, caller, "The verdict is undone.")
    return show(request, caller, "facts/undo_verdict", form=form, record=record)


def _listing(
    request: HttpRequest, caller: Caller, form: ServiceForm, search: Search
) -> dict[str, Any]:
    waiting = facts.proposals(caller, {"limit": 1}).count
    return listing(request, caller, form, search) | {"waiting": waiting}


def _review(
    request: HttpRequest, caller: Caller, record_id: str, kind: type[ReviewForm]
) -> HttpResponse:
    record, approving = records.get(caller, record_id), kind is ApprovalForm
    initial = {"text": record.text, "version": record.version}
    form = kind(request.POST or None, initial=initial, auto_id="review_%s")
    if form.is_valid():
        given = {k: v for k, v in form.given().items() if k != "text" or k in form.changed_data}
        with form.catching(Forbidden):  # Nobody approves their own proposal.
            facts.review(caller, record_id, given | {"approve": approving})
            return go_back(request, caller, "Approved." if approving else "Rejected.")
    return show(request, caller, "facts/review", form=form, record=record, approving=approving)


urlpatterns = [
    path("facts/", index, name="facts"),
    path("facts/review/", queue, name="proposals"),
    path("facts/verdicts/", verdicts, name="verdicts"),
    path("facts/<slug:record_id>/timeline/", timeline, name="fact_timeline"),
    path("facts/<slug:record_id>/approve/", approve, name="approve"),
    path("facts/<slug:record_id>/reject/", reject, name="reject"),
    path("facts/<slug:record_id>/undo-verdict/", undo_verdict, name="undo_verdict"),
]
