"""An organization's projects, and making, renaming and deleting an organization."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from accounts import organizations
from accounts.access import Caller, caller_for_member, manager_for_member, manager_of
from dashboard.forms.settings.projects import (
    DeletionForm,
    NewOrganizationForm,
    OrganizationNameForm,
)
from dashboard.pages import FORM, go_to, project_view, show, signed_in, url_of
from memory.services import settings
from memory.services.projects import deletion


@project_view("admin")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    held = manager_of(caller).organization.projects.annotate(members=Count("grants"))
    listed = held.order_by("is_sample", "name", "created_at")
    return show(request, caller, "projects/organization", projects=listed)


@project_view("admin", FORM)
def rename(request: HttpRequest, caller: Caller) -> HttpResponse:
    manager, now = manager_of(caller), {"name": caller.organization.name}
    form = OrganizationNameForm(request.POST or None, initial=now, auto_id="organization_%s")
    if form.is_valid():
        with form.catching():
            if changes := form.changes():
                organizations.rename(manager, **changes)
                messages.success(request, "Organization renamed.")
            return go_to(request, url_of(caller.project, "organization"))
    return show(request, caller, "projects/rename_organization", form=form)


@require_http_methods(list(FORM))
def create(request: HttpRequest) -> HttpResponse:
    organizations.require_founder(user := signed_in(request))
    form = NewOrganizationForm(request.POST or None, auto_id="new_%s")
    if form.is_valid():
        with form.catching():
            zone = form.cleaned_data.pop("timezone")
            project = organizations.create(user, **form.cleaned_data)
            settings.start_in_zone(caller_for_member(user, project.slug), zone)
            return go_to(request, url_of(project, "overview"))
    return render(request, "dashboard/projects/new_organization.html", {"form": form})


@never_cache
@require_http_methods(list(FORM))
def delete(request: HttpRequest, organization_id: UUID) -> HttpResponse:
    manager = manager_for_member(signed_in(request), organization_id)
    organization = manager.organization
    form = DeletionForm(request.POST or None, organization.name)
    if form.is_valid():
        with form.catching():
            deletion.delete_organization(manager, form.cleaned_data["reason"])
            messages.success(request, f"{organization.name} has been deleted.")
            return go_to(request, reverse("dashboard:home"))
    held = deletion.contents_of_organization(manager)
    context = {"form": form, "organization": organization, "held": held}
    context["is_last"] = organizations.is_last(organization)
    return render(request, "dashboard/projects/delete_organization.html", context)


urlpatterns = [
    path("organization/", index, name="organization"),
    path("organization/rename/", rename, name="rename_organization"),
]
root_urlpatterns = [
    path("organizations/new/", create, name="new_organization"),
    path("organizations/<uuid:organization_id>/delete/", delete, name="delete_organization"),
]
