"""A project's retention rules: what they are, what they would take, and when they run."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils import timezone

from accounts.access import Caller
from dashboard.formatting import counted
from dashboard.forms.settings.retention import ApplyForm, LogsForm, RuleForm, RulesChange
from dashboard.listing import paged
from dashboard.pages import FORM, go_to, project_view, show, url_of
from memory.services import retention, settings
from quoth.types.common.validation import to_json
from quoth.types.erasure import Due, DuePage
from quoth.types.errors import NotFound
from quoth.types.settings import RetentionRule

HORIZONS = {"0": "Now", "7": "In 7 days", "30": "In 30 days"}
LISTED, PREVIEWED = 10, 3


@project_view("admin", FORM)
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = LogsForm(request.POST or None, initial=settings.get(caller).model_dump())
    if form.is_valid():
        with form.catching():
            settings.change(caller, form.changes())
            return _back(request, caller, "Settings saved.")
    days = request.GET["days"] if request.GET.get("days") in HORIZONS else "0"
    by = {"at": timezone.now() + timedelta(days=int(days))}
    page, pager = paged(request, lambda some: retention.due_records(caller, by | some), size=LISTED)
    context = _shown(page) | {"pager": pager, "days": days, "horizons": HORIZONS}
    state = retention.status(caller)
    return show(request, caller, "retention/page", form=form, state=state, **context)


@project_view("admin", FORM)
def add_rule(request: HttpRequest, caller: Caller) -> HttpResponse:
    return _change(request, caller, RuleForm, None, "Add a rule", "Rule added.")


@project_view("admin", FORM)
def edit_rule(request: HttpRequest, caller: Caller) -> HttpResponse:
    return _change(request, caller, RuleForm, _rule(request, caller), "Edit a rule", "Rule saved.")


@project_view("admin", FORM)
def remove_rule(request: HttpRequest, caller: Caller) -> HttpResponse:
    old = _rule(request, caller)
    return _change(request, caller, RulesChange, old, "Remove this rule?", "Rule removed.")


@project_view("admin", FORM)
def apply(request: HttpRequest, caller: Caller) -> HttpResponse:
    sent = ApplyForm(request.POST if request.method == "POST" else None)
    if sent.is_valid():
        with sent.catching():
            took = _taking(retention.apply(caller, sent.given()), past=True)
            return _back(request, caller, f"The rules {took}.")
    page = retention.due_records(caller, {"limit": PREVIEWED})
    form = ApplyForm.of(page)
    return show(request, caller, "retention/apply", form=form, **_shown(page), refused=sent.errors)


def _rule(request: HttpRequest, caller: Caller) -> RetentionRule:
    """A rule is known by its scope."""
    scope = (request.POST.get("rule") if request.POST else request.GET.get("scope")) or None
    for rule in settings.get(caller).retention:
        if rule.scope == scope:
            return rule
    raise NotFound("That rule has been removed.")


def _change(
    request: HttpRequest,
    caller: Caller,
    kind: type[RulesChange],
    old: RetentionRule | None,
    title: str,
    done: str,
) -> HttpResponse:
    """Rules that would take records are saved only after those have been shown.

    That holds for a removal too, which can leave a scope to a stricter rule.
    """
    typed = request.POST.copy() if request.method == "POST" else None
    form = kind(typed, initial=old.model_dump() if old else None, auto_id="rule_%s")
    context: dict[str, Any] = {"form": form, "rule": old, "title": title}
    if typed is not None and form.is_valid():
        with form.catching():
            others = [rule for rule in settings.get(caller).retention if rule != old]
            plan = {"retention": _listed([*others, *form.in_place_of(old, others)])}
            page = retention.due_records(caller, plan | {"limit": PREVIEWED})
            reason = form.cleaned_data["reason"]
            was_shown = form.cleaned_data["previewed"] == to_json(plan)
            if not page.results or (was_shown and reason):
                settings.change(caller, plan | ({"reason": reason} if reason else {}))
                return _back(request, caller, done)
            context |= _shown(page)
            typed["previewed"] = to_json(plan)
            if was_shown:
                form.add_error("reason", "Say why, for the audit trail.")
    return show(request, caller, "retention/rule", **context)


def _shown(page: DuePage) -> dict[str, Any]:
    unlisted = page.due.archived + page.due.erased - len(page.results)
    return {"page": page, "taking": _taking(page.due), "unlisted": unlisted}


def _taking(due: Due, *, past: bool = False) -> str:
    """The same words before and after: "revoke 2 records and erase 1 record"."""
    steps = {"revoke": due.archived, "erase": due.erased}
    said = " and ".join(f"{v}{'d' * past} {counted(n, 'record')}" for v, n in steps.items() if n)
    if due.erased_derived:
        said += f", with {counted(due.erased_derived, 'derived record')}"
    return said or f"{'took' if past else 'take'} nothing"


def _listed(rules: list[RetentionRule]) -> list[dict[str, Any]]:
    """By scope, and then the one for all other scopes."""
    ordered = sorted(rules, key=lambda rule: (rule.scope is None, rule.scope))
    return [rule.model_dump(exclude_none=True) for rule in ordered]


def _back(request: HttpRequest, caller: Caller, said: str) -> HttpResponse:
    messages.success(request, said)
    return go_to(request, url_of(caller.project, "settings_retention"))


urlpatterns = [
    path("settings/retention/", index, name="settings_retention"),
    path("settings/retention/add/", add_rule, name="add_retention_rule"),
    path("settings/retention/edit/", edit_rule, name="edit_retention_rule"),
    path("settings/retention/remove/", remove_rule, name="remove_retention_rule"),
    path("settings/retention/apply/", apply, name="apply_retention"),
]
