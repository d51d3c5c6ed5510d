"""Each user's facts with their evidence, the review queue, and consolidation's verdicts."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard import profiles
from dashboard.confirmations import Confirmation, query_of
from dashboard.formatting import counted
from dashboard.forms.base import ReasonForm, ServiceForm
from dashboard.forms.memory.facts import ApprovalForm, DecisionForm, FactFilter, UserFilter
from dashboard.forms.memory.selections import ReviewsForm
from dashboard.listing import PAGE_SIZE, Search, listing
from dashboard.pages import (
    ACTION,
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
from dashboard.refusals import sentence
from memory.services import facts, records
from quoth.engine.facts.owners import FactsByUser
from quoth.types.common.nulls import without_nulls
from quoth.types.errors import Conflict, Forbidden, InvalidInput
from quoth.types.facts import FactPage, Proposal

MOST_NAMED = 30
USERS_ON_A_PAGE = 10
FACTS_ON_A_PAGE = 60
_OUTCOMES = {  # By whether the record was in force, and whether it is approved.
    (False, True): "Approved",
    (False, False): "Rejected",
    (True, True): "Kept",
    (True, False): "Revoked",
}


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    """A few facts of each user, or all of one user's."""
    form = FactFilter(request.GET)
    if is_one := bool(request.GET.get("user_id") or request.GET.get("unnamed")):
        context = _listing(request, caller, form, facts.search, FACTS_ON_A_PAGE)
    else:
        context = _listing(request, caller, form, _by_user, USERS_ON_A_PAGE)
    if page := context.get("page"):
        given = form.given()
        user_id = given.get("user_id")
        pages = [(user_id, page)] if is_one else page.results
        context["people"] = [
            _person(request, user, theirs) for user, theirs in pages if theirs.results
        ]
        if "unnamed" not in given:
            context["named"] = facts.named(caller, without_nulls({"user_id": user_id}))[:MOST_NAMED]
    return show(request, caller, "facts/page", **context, is_one=is_one)


def _by_user(caller: Caller, params: dict[str, Any]) -> FactsByUser:
    return facts.by_user(caller, FACTS_ON_A_PAGE, params)


def _person(request: HttpRequest, user_id: str | None, page: FactPage) -> dict[str, Any]:
    whose = {"user_id": [user_id]} if user_id else {"unnamed": ["on"]}
    return {
        "user_id": user_id,
        "subjects": profiles.by_subject(page.results),
        "more": page.next and changed_url(request.path, request.GET, **whose, after=[], record=[]),
    }


@project_view("read")
def queue(request: HttpRequest, caller: Caller) -> HttpResponse:
    context = _listing(request, caller, UserFilter(request.GET), facts.proposals)
    waiting = context["page"].results if "page" in context else []
    required = facts.approvals_required(caller)
    context["has_proposals"] = any(one.record.status != "active" for one in waiting)
    context["approved"] = {
        one.record.id
        for one in waiting
        if len(one.approvals) < required and any(given.is_own for given in one.approvals)
    }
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
    return show(
        request,
        caller,
        "facts/timeline",
        subject=profiles.subject(values[0]) if values else "Timeline",
        values=values,
    )


@project_view("write", FORM)
def edit_and_approve(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    record = records.get(caller, record_id)
    initial = {"text": record.text, "version": record.version}
    form = ApprovalForm(request.POST or None, initial=initial, auto_id="review_%s")
    if form.is_valid():
        about = {name: form.cleaned_data[name] or None for name in form.UNSTORED}
        with form.catching(Forbidden):  # Nobody approves their own proposal.
            facts.review(caller, record_id, form.changes() | about | {"approve": True})
            more = " It waits for another reviewer." if _still_waiting(caller, record_id) else ""
            return go_back(request, caller, f"Approved.{more}")
    return show(
        request, caller, "facts/review", form=form, required=facts.approvals_required(caller)
    )


@project_view("write", ACTION)
def decide(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    """One click. Its row stays in place, so that a second click cannot fall on the next one."""
    form, queue_url = DecisionForm(request.POST), url_of(caller.project, "proposals")
    if not form.is_valid():
        raise BadRequest
    approved = form.cleaned_data["decision"] == "approve"
    try:
        asked = {"approve": approved, "version": form.cleaned_data["version"]}
        was_in_force = records.get(caller, record_id).status == "active"
        facts.review(caller, record_id, asked)
    except (Conflict, Forbidden, InvalidInput) as error:
        edited = "That proposal has been edited since this page was opened. Read it again."
        messages.error(request, edited if error.field == "version" else sentence(error))
        return go_to(request, changed_url(queue_url, page_behind(request, caller)[1]))
    if not htmx(request):
        return go_to(request, queue_url)
    proposal = _still_waiting(caller, record_id)
    outcome = "You have approved" if proposal else _OUTCOMES[was_in_force, approved]
    context = {"proposal": proposal, "outcome": outcome, "record_id": record_id}
    return show(
        request, caller, "facts/decided", approved=approved, waiting=_waiting(caller), **context
    )


@project_view("write", FORM)
def decide_many(request: HttpRequest, caller: Caller, approve: bool) -> HttpResponse:
    """The ticked proposals, or else all that the queue lists."""
    query, form = query_of(request), ReviewsForm(request.POST or None, auto_id="review_%s")
    ids, theirs = query.getlist("ids"), without_nulls({"user_id": query.get("user_id") or None})
    selector = {"ids": ids} if ids else theirs or {"all_users": True}
    try:
        asked = Confirmation(partial(facts.review_many, caller), selector | {"approve": approve})
    except InvalidInput:
        raise BadRequest from None
    if done := asked.submit(form):
        verb = "Approved" if approve else "Rejected"
        messages.success(request, f"{verb} {counted(done.changed, 'proposal')}.")
        return go_to(request, url_of(caller.project, "proposals", **theirs))
    ticked = [one for one in records.get_many(caller, ids).values() if one.status == "proposed"]
    queued, required = (
        facts.proposals(caller, theirs | {"limit": 1}),
        facts.approvals_required(caller),
    )
    waiting = len(ticked) if ids else queued.count - queued.disputed
    context = {"form": form, "asked": asked, "query": query, "approve": approve, "ticked": ticked}
    context |= {"required": required, "passes_others": required > 1 or queued.disputed}
    return show(request, caller, "selections/review", **context, own=waiting - asked.count)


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
    request: HttpRequest, caller: Caller, form: ServiceForm, search: Search, size: int = PAGE_SIZE
) -> dict[str, Any]:
    return listing(request, caller, form, search, size=size) | {"waiting": _waiting(caller)}


def _still_waiting(caller: Caller, record_id: str) -> Proposal | None:
    return next(iter(facts.proposals(caller, {"record_id": record_id}).results), None)


def _waiting(caller: Caller) -> int:
    return facts.proposals(caller, {"limit": 1}).count


urlpatterns = [
    path("facts/", index, name="facts"),
    path("facts/review/", queue, name="proposals"),
    path("facts/review/approve/", decide_many, {"approve": True}, name="approve_many"),
    path("facts/review/reject/", decide_many, {"approve": False}, name="reject_many"),
    path("facts/verdicts/", verdicts, name="verdicts"),
    path("facts/<slug:record_id>/timeline/", timeline, name="fact_timeline"),
    path("facts/<slug:record_id>/approve/", edit_and_approve, name="approve"),
    path("facts/<slug:record_id>/decide/", decide, name="decide"),
    path("facts/<slug:record_id>/undo-verdict/", undo_verdict, name="undo_verdict"),
]
