"""The Settings tab for quotas. An admin sees them, and an owner changes them."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.forms.quotas import QuotaForm
from dashboard.pages import FORM, go_to, project_view, show, url_of
from memory.services.usage import figures, quotas


@project_view("admin", FORM)
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    if request.method == "POST" and not caller.is_owner:
        raise PermissionDenied("Only an owner can change quotas.")
    form = QuotaForm(request.POST or None, initial=quotas.get(caller).model_dump())
    if form.is_valid():
        with form.catching():
            quotas.change(caller, {name: form.cleaned_data[name] for name in form.changed_data})
            messages.success(request, "Quotas saved.")
            return go_to(request, url_of(caller.project, "settings_quotas"))
    standing = figures.usage(caller, {}).quotas
    return show(request, caller, "settings/quotas", form=form, quotas=standing)


urlpatterns = [path("settings/quotas/", index, name="settings_quotas")]
