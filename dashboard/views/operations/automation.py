"""All the work that changes memory by itself: its budgets, its receipts and its switches."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.formatting import counted
from dashboard.forms.base import ServiceForm
from dashboard.forms.operations.automation import BudgetsForm, ReceiptFilter, StopForm
from dashboard.listing import listing
from dashboard.pages import ACTION, FORM, go_to, project_view, show, url_of
from memory.services import automations, compiler, retention, settings
from quoth.engine.automations.receipts import MOST_KEPT, MOST_LINKED
from quoth.engine.compiler.methods import MOST_COUNTED
from quoth.types import automation_phrases as phrases
from quoth.types.automations import Automation, Budget, RunReceipt

NEARLY = 0.8
TONES = {
    **{"running": "accent", "done": "good", "failed": "bad"},
    **dict.fromkeys(("paused", "held", "limited", "stopped", "interrupted"), "warn"),
}
PARTS = {
    "added": "Added",
    "displaced": "Replaced or repeated",
    "revoked": "Revoked",
    "read": "Read",
}


@project_view("admin")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    context = listing(request, caller, ReceiptFilter(request.GET), automations.receipts)
    runs = context["page"].results if "page" in context else []
    context |= {"runs": [_told(run) for run in runs], "most_kept": MOST_KEPT}
    context |= {"current": settings.get(caller)}
    return show(request, caller, "automation/page", **context, **_states(caller))


@project_view("admin")
def receipt(request: HttpRequest, caller: Caller, receipt_id: int) -> HttpResponse:
    run = automations.receipt(caller, receipt_id)
    counts = {part: getattr(run.changed, part, run.read) for part in PARTS}
    if run.automation in ("retention", "tuning"):  # They read no record's text.
        del counts["read"]
    parts = [
        (PARTS[part], count, [one.record for one in run.records if one.part == part])
        for part, count in counts.items()
        if count
    ]
    context = {"told": _told(run), "parts": parts, "most_linked": MOST_LINKED}
    return show(request, caller, "automation/receipt", **context)


@project_view("admin", ACTION)
def pause(request: HttpRequest, caller: Caller, name: str) -> HttpResponse:
    latest = automations.pause(caller, name).latest
    in_hand = " The step in hand will finish." if latest and latest.outcome == "running" else ""
    return _back(request, caller, f"{name.capitalize()} is paused.{in_hand}")


@project_view("admin", ACTION)
def resume(request: HttpRequest, caller: Caller, name: str) -> HttpResponse:
    automations.resume(caller, name)
    return _back(request, caller, f"{name.capitalize()} is resumed.")


@project_view("admin", FORM)
def stop(request: HttpRequest, caller: Caller, name: str) -> HttpResponse:
    form = StopForm(request.POST if request.method == "POST" else None, auto_id="stop_%s")
    if form.is_valid():
        with form.catching():
            stopped = automations.stop(caller, name, form.given())
            return _back(request, caller, phrases.stopping(stopped))
    return show(request, caller, "automation/stop", form=form, one=automations.get(caller, name))


@project_view("admin", FORM)
def budgets(request: HttpRequest, caller: Caller) -> HttpResponse:
    stored = settings.get(caller).model_dump()
    form = BudgetsForm(request.POST or None, initial=stored, auto_id="budget_%s")
    if form.is_valid():
        with form.catching():
            settings.change(caller, form.changes())
            return _back(request, caller, "Budgets saved.")
    return show(request, caller, "automation/budgets", form=form)


@project_view("admin", FORM)
def backfill(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = ServiceForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with form.catching():
            queued = compiler.backfill(caller, {}).queued
            return _back(request, caller, f"{counted(queued, 'record')} queued.")
    count, current = compiler.backfill(caller, {"dry_run": True}).queued, settings.get(caller)
    return show(request, caller, "automation/backfill", form=form, count=count, current=current)


def _states(caller: Caller) -> dict[str, Any]:
    found = automations.listed(caller).results
    is_compiling = settings.get(caller).mode == "intelligence"
    return {
        "cards": [_card(one) for one in found],
        "is_busy": any(map(_is_busy, found)),
        "compiler": compiler.status(caller) if is_compiling else None,
        "most_counted": MOST_COUNTED,
        "next_retention": retention.status(caller).next_run_at,
    }


def _is_busy(one: Automation) -> bool:
    is_running = one.latest is not None and one.latest.outcome == "running"
    return is_running or (one.state == "queued" and one.name != "retention")


def _card(one: Automation) -> dict[str, Any]:
    return {
        "one": one,
        "tone": TONES.get(one.state, ""),
        "waiting": phrases.waiting(one),
        "budgets": [_gauge(budget) for budget in one.budgets],
        "latest": one.latest and _told(one.latest),
        "can_stop": _is_busy(one) or (one.name == "compiling" and one.waiting > 0),
    }


def _gauge(budget: Budget) -> dict[str, Any]:
    used, limit = budget.used or 0, budget.limit
    filled = 0 if limit is None else 1 if used >= limit else used / limit
    share = "none" if budget.share == 0 else phrases.amount(budget.share, budget.unit)
    return {
        "label": phrases.budget_name(budget),
        "text": phrases.budget_use(budget),
        "filled": None if limit is None else filled,
        "tone": "bad" if filled == 1 and budget.per == "month" else "warn" * (filled >= NEARLY),
        "share": share if budget.share != budget.used else "",
    }


def _told(run: RunReceipt) -> dict[str, Any]:
    said = (phrases.outcome, phrases.why, phrases.reading, phrases.changes, phrases.cost)
    return {"run": run, "tone": TONES.get(run.outcome, "")} | {f.__name__: f(run) for f in said}


def _back(request: HttpRequest, caller: Caller, said: str) -> HttpResponse:
    messages.success(request, said)
    return go_to(request, url_of(caller.project, "automation"))


urlpatterns = [
    path("automation/", index, name="automation"),
    path("automation/budgets/", budgets, name="automation_budgets"),
    path("automation/backfill/", backfill, name="backfill"),
    path("automation/receipts/<int:receipt_id>/", receipt, name="run_receipt"),
    path("automation/<slug:name>/pause/", pause, name="pause_automation"),
    path("automation/<slug:name>/resume/", resume, name="resume_automation"),
    path("automation/<slug:name>/stop/", stop, name="stop_automation"),
]
