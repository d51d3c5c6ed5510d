"""The Settings tab for backups and exports, and the download that other pages link to."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import path

from accounts.access import Caller
from dashboard.forms.settings.exports import ExportForm
from dashboard.pages import project_view, show
from memory.api.routes.exports import download
from memory.services import exports
from memory.services.projects import backups
from quoth.types.errors import NotFound


@project_view("admin")
def overview(request: HttpRequest, caller: Caller) -> HttpResponse:
    return _page(request, caller, ExportForm())


@project_view("admin", ("GET",))
def export(request: HttpRequest, caller: Caller) -> HttpResponseBase:
    """The whole project, or one user's records with `?user_id=`."""
    form = ExportForm(request.GET)
    if form.is_valid():
        with form.catching(NotFound):
            return download(caller, exports.export(caller, form.given()))
    return _page(request, caller, form)


def _page(request: HttpRequest, caller: Caller, form: ExportForm) -> HttpResponse:
    return show(request, caller, "settings/export", form=form, last=backups.last(caller))


urlpatterns = [
    path("settings/export/", overview, name="settings_export"),
    path("settings/export/download/", export, name="export"),
]
