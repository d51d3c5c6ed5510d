"""The servers that hold the organization's projects."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.pages import project_view, show
from memory.services.nodes import reports


@project_view("admin")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    return show(request, caller, "nodes/page", nodes=reports.for_owner(caller))


urlpatterns = [path("nodes/", index, name="nodes")]
