"""Letting an app in through OAuth, and disconnecting it."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from accounts import connections
from accounts.access import caller_for_member, projects_of
from dashboard.forms.accounts.connections import ConsentForm
from dashboard.pages import FORM, last_project, signed_in
from memory.oauth.consent import AccessRequest, BadRequest
from quoth.environment import is_loopback


@never_cache
@require_http_methods(list(FORM))
def authorize(request: HttpRequest) -> HttpResponse:
    try:
        asked = AccessRequest(request)
    except BadRequest as error:
        return render(request, "dashboard/entrance/bad_app.html", {"error": error}, status=400)
    user = signed_in(request)
    callers = {str(one.id): caller_for_member(user, one.slug) for one in projects_of(user)}
    offered = [one for one in asked.permissions if any(c.can(one) for c in callers.values())]
    projects = [caller.project for caller in callers.values()]
    last = last_project(request)
    form = ConsentForm(
        request.POST or None, projects, offered, initial={"project": last and last.id}
    )
    if form.is_valid():
        with form.catching():
            chosen = form.given()
            caller = callers[chosen["project"]]
            return redirect(asked.allow(caller, chosen["permissions"], chosen.get("user_id")))
    context = {"asked": asked, "form": form, "offered": offered, "local": is_loopback(asked.host)}
    return render(request, "dashboard/entrance/consent.html", context)


@require_POST
def disconnect(request: HttpRequest, key_id: UUID) -> HttpResponse:
    user = signed_in(request)
    connection = get_object_or_404(user.connections, key=key_id)
    connections.end(connection, user.email)
    messages.success(request, f"{connection.key.name} is disconnected.")
    return redirect("dashboard:account")


root_urlpatterns = [
    path("oauth/authorize", authorize, name="authorize"),
    path("account/apps/<uuid:key_id>/disconnect/", disconnect, name="disconnect_app"),
]
