"""The settings of a project's memory."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.forms.settings.memory import MemorySettingsForm
from dashboard.pages import ACTION, FORM, go_to, project_view, show, url_of
from memory.services import settings
from quoth.engine.embeddings.embedders import MULTILINGUAL_MODEL


@project_view("admin", FORM)
def memory(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = MemorySettingsForm(request.POST or None, settings.get(caller))
    if form.is_valid():
        with form.catching():
            settings.change(caller, form.changes())
            messages.success(request, "Settings saved.")
            return go_to(request, request.path)
    return show(request, caller, "settings/memory", form=form)


@project_view("admin", ACTION)
def use_multilingual_model(request: HttpRequest, caller: Caller) -> HttpResponse:
    settings.change(caller, {"embedding_model": MULTILINGUAL_MODEL})
    messages.success(request, "Switched to the multilingual model. Vectors are being rebuilt.")
    return go_to(request, url_of(caller.project, "overview"))


urlpatterns = [
    path("settings/memory/", memory, name="settings_memory"),
    path("settings/memory/multilingual/", use_multilingual_model, name="use_multilingual_model"),
]
