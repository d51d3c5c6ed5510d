"""How much a project may use. An admin sees the quotas, and an owner sets them."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.forms.settings.quotas import QuotaForm
from dashboard.pages import FORM, go_to, project_view, show, url_of
from memory.services.usage import figures, quotas


@project_view("admin", FORM)
def edit(request: HttpRequest, caller: Caller) -> HttpResponse:
    if request.method == "POST" and not caller.is_owner:
        raise PermissionDenied("Only an owner can change quotas.")
    form = QuotaForm(request.POST or None, initial=quotas.get(caller).model_dump())
    if form.is_valid():
        with form.catching():
            quotas.change(caller, form.changes())
            messages.success(request, "Quotas saved.")
            return go_to(request, url_of(caller.project, "settings_quotas"))
    standing = figures.usage(caller, {}).quotas
    return show(request, caller, "settings/quotas", form=form, quotas=standing)


urlpatterns = [path("settings/quotas/", edit, name="settings_quotas")]
