"""A project's own settings, and making and deleting one."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods

from accounts import projects
from accounts.access import Caller, caller_for_member, manager_for_member
from dashboard.forms.settings.projects import (
    DeletionForm,
    NewProjectForm,
    ProjectChangeForm,
)
from dashboard.pages import FORM, go_to, project_view, show, signed_in, url_of
from memory.services import settings as stored_settings
from memory.services.projects import deletion
from quoth.types.errors import StorageError


@project_view("admin", FORM)
def settings(request: HttpRequest, caller: Caller) -> HttpResponse:
    try:
        zone = stored_settings.get(caller).timezone
    except StorageError:  # This page is the way to delete a project whose file is damaged.
        zone = None
    form = ProjectChangeForm(
        request.POST or None, initial=vars(caller.project) | {"timezone": zone}
    )
    if zone is None:
        del form.fields["timezone"]
    if form.is_valid():
        with form.catching():
            changes = form.changes()
            chosen = changes.pop("timezone", "")
            projects.update(caller, **changes)
            if chosen:
                stored_settings.change(caller, {"timezone": chosen})
            messages.success(request, "Project saved.")
            return go_to(request, url_of(caller.project, "settings"))
    return show(request, caller, "projects/page", form=form)


@project_view("admin", FORM)
def delete(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = DeletionForm(request.POST or None, caller.project.name)
    if form.is_valid():
        deletion.delete(caller, form.cleaned_data["reason"])
        messages.success(request, f"{caller.project.name} has been deleted.")
        return go_to(request, reverse("dashboard:home"))
    return show(request, caller, "projects/delete", form=form, held=deletion.contents(caller))


@require_http_methods(list(FORM))
def new_project(request: HttpRequest, organization_id: UUID) -> HttpResponse:
    manager = manager_for_member(signed_in(request), organization_id)
    form = NewProjectForm(request.POST or None, auto_id="new_%s")
    if form.is_valid():
        with form.catching():
            zone = form.cleaned_data.pop("timezone")
            project = projects.create(manager.organization, **form.cleaned_data, by=manager.name)
            stored_settings.start_in_zone(caller_for_member(signed_in(request), project.slug), zone)
            return go_to(request, url_of(project, "overview"))
    context = {"form": form, "organization": manager.organization}
    return render(request, "dashboard/projects/new.html", context)


urlpatterns = [
    path("settings/", settings, name="settings"),
    path("settings/delete/", delete, name="delete_project"),
]
root_urlpatterns = [
    path("organizations/<uuid:organization_id>/projects/new/", new_project, name="new_project"),
]
