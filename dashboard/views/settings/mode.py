"""A project's mode, its compiler, and what it captures."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.formatting import counted
from dashboard.forms.base import ReasonForm
from dashboard.forms.settings.mode import ModeForm
from dashboard.pages import ACTION, FORM, go_to, project_view, show, url_of
from memory.services import compiler, settings
from quoth.types.compiler import Trial
from quoth.types.errors import Busy, InvalidInput


@project_view("admin", FORM)
def mode(request: HttpRequest, caller: Caller) -> HttpResponse:
    """Intelligence mode is left only after it is settled what becomes of the compiled records."""
    current, offers = settings.get(caller), compiler.offers(caller).results
    form, state = ModeForm(request.POST or None, current, offers), compiler.status(caller)
    changes = form.changes() if form.is_bound else {}
    leaves = current.mode == "intelligence" and changes.get("mode") == "private"
    asking = leaves and state.made.total > 0
    if form.is_valid() and (not asking or form.cleaned_data["derived"]):
        with form.catching():
            derived = form.cleaned_data["derived"] if asking else None
            settings.change(caller, changes | {"derived": derived})
            return _done(request, caller, "Settings saved.")
    context = {"form": form, "current": current, "offers": offers, "state": state}
    return show(request, caller, "mode/page", asking=asking, **context)


@project_view("admin", ACTION)
def try_out(request: HttpRequest, caller: Caller) -> HttpResponse:
    """Of the compiler that is selected, saved or not."""
    name = request.POST.get("compiler", "")
    try:
        trial = compiler.try_out(caller, {"compiler": name})
    except InvalidInput:
        trial = Trial(name, False, "Choose a compiler first.", [])
    except Busy as error:
        trial = Trial(name, False, error.message, [])
    return show(request, caller, "mode/trial", trial=trial)


@project_view("admin", FORM)
def purge(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = ReasonForm(request.POST or None, auto_id="purge_%s")
    made = compiler.status(caller).made
    if form.confirms(made.total):
        with form.catching():
            receipt = compiler.purge(caller, form.given())
            purged = counted(receipt.erased + receipt.erased_derived, "record")
            return _done(request, caller, f"{purged} purged.")
    return show(request, caller, "mode/purge", form=form, made=made)


def _done(request: HttpRequest, caller: Caller, message: str) -> HttpResponse:
    messages.success(request, message)
    return go_to(request, url_of(caller.project, "settings_mode"))


urlpatterns = [
    path("settings/mode/", mode, name="settings_mode"),
    path("settings/mode/test/", try_out, name="try_compiler"),
    path("settings/mode/purge/", purge, name="purge_compiled"),
]
