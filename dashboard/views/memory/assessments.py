"""Endorse or dispute a record, and take that back."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.forms.base import ServiceForm
from dashboard.forms.memory.facts import AssessmentForm
from dashboard.pages import FORM, go_back, project_view, show
from memory.services import assessments, records


@project_view("write", FORM)
def assess(request: HttpRequest, caller: Caller, record_id: str, disputes: bool) -> HttpResponse:
    record = records.get(caller, record_id)
    seen = {"version": record.version}
    form = AssessmentForm(request.POST or None, initial=seen, auto_id="assess_%s")
    if form.is_valid():
        with form.catching():
            give = assessments.dispute if disputes else assessments.endorse
            if give(caller, record_id, form.given()).reviewer:
                return go_back(request, caller, "A reviewer has already settled that dispute.")
            return go_back(
                request, caller, "Disputed. It waits for review." if disputes else "Endorsed."
            )
    return show(request, caller, "records/assess", form=form, record=record, disputes=disputes)


@project_view("write", FORM)
def withdraw(request: HttpRequest, caller: Caller, record_id: str) -> HttpResponse:
    record = records.get(caller, record_id)
    form = ServiceForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        changed = assessments.withdraw(caller, record_id, {}).changed
        return go_back(
            request, caller, "Withdrawn." if changed else "There was nothing to withdraw."
        )
    return show(request, caller, "records/withdraw", form=form, record=record)


urlpatterns = [
    path("records/<slug:record_id>/endorse/", assess, {"disputes": False}, name="endorse"),
    path("records/<slug:record_id>/dispute/", assess, {"disputes": True}, name="dispute"),
    path("records/<slug:record_id>/withdraw/", withdraw, name="withdraw"),
]
