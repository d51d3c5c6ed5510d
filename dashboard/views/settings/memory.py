"""The settings of a project's memory."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.formatting import as_json
from dashboard.forms.settings.memory import MemorySettingsForm, RetentionForm, RuleForms
from dashboard.pages import ACTION, FORM, go_to, project_view, show, url_of
from memory.services import erasure, settings
from quoth.engine.embeddings.embedders import MULTILINGUAL_MODEL


@project_view("admin", FORM)
def memory(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = MemorySettingsForm(request.POST or None, settings.get(caller))
    if form.is_valid():
        with form.catching():
            return _save(request, caller, form.changes())
    return show(request, caller, "settings/memory", form=form)


@project_view("admin", ACTION)
def use_multilingual_model(request: HttpRequest, caller: Caller) -> HttpResponse:
    settings.change(caller, {"embedding_model": MULTILINGUAL_MODEL})
    messages.success(request, "Switched to the multilingual model. Vectors are being rebuilt.")
    return go_to(request, url_of(caller.project, "overview"))


@project_view("admin", FORM)
def keeping(request: HttpRequest, caller: Caller) -> HttpResponse:
    """New rules are saved only after what they would remove has been shown."""
    current, typed = settings.get(caller), request.POST.copy() or None
    in_force = [rule.model_dump(exclude_none=True) for rule in current.retention]
    form = RetentionForm(typed, initial=current.model_dump())
    rule_forms, due = RuleForms(typed, initial=in_force), None
    if typed and form.is_valid() and rule_forms.is_valid():
        rules = [rule for each in rule_forms if (rule := each.given())]
        changes = form.given() | {"retention": rules}
        previewed = changes.pop("previewed", None) == as_json(rules)
        with form.catching():
            if rules in (in_force, []) or (previewed and "reason" in changes):
                return _save(request, caller, changes)
            due = erasure.preview_retention(caller, {"retention": rules})
            typed["previewed"] = as_json(rules)
            if previewed:
                form.add_error("reason", "Say why, for the audit trail.")
    return show(request, caller, "settings/retention", form=form, rules=rule_forms, due=due)


def _save(request: HttpRequest, caller: Caller, changes: dict[str, Any]) -> HttpResponse:
    settings.change(caller, changes)
    messages.success(request, "Settings saved.")
    return go_to(request, request.path)


urlpatterns = [
    path("settings/memory/", memory, name="settings_memory"),
    path("settings/memory/multilingual/", use_multilingual_model, name="use_multilingual_model"),
    path("settings/retention/", keeping, name="settings_retention"),
]
