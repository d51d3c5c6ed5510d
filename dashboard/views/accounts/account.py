"""One's own account page, and leaving an organization."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from accounts import connections, credentials, team
from dashboard.forms.base import ServiceForm
from dashboard.pages import FORM, signed_in


@never_cache
@require_safe
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    memberships = user.memberships.select_related("organization").order_by("organization__name")
    guarded = user.id in credentials.with_second_factor()
    context = {"memberships": memberships, "guarded": guarded, "apps": connections.of_user(user)}
    return render(request, "dashboard/account/page.html", context)


@require_http_methods(list(FORM))
def leave(request: HttpRequest, organization_id: UUID) -> HttpResponse:
    user = signed_in(request)
    organization = get_object_or_404(user.memberships, organization=organization_id).organization
    form = ServiceForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with form.catching():
            team.leave(user, organization)
            messages.success(request, f"You have left {organization.name}.")
            return redirect("dashboard:home")
    context = {"form": form, "organization": organization}
    return render(request, "dashboard/account/leave_organization.html", context)


root_urlpatterns = [
    path("account/", account, name="account"),
    path("organizations/<uuid:organization_id>/leave/", leave, name="leave_organization"),
]
