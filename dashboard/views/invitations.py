"""Joining by a link, one's own account page, and leaving."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_safe

from accounts import credentials, invitations, team
from accounts.models import Invitation, User
from dashboard.forms.base import ServiceForm
from dashboard.forms.invitations import PasswordForm
from dashboard.pages import FORM, signed_in, url_of


@login_not_required
@never_cache
@sensitive_post_parameters("password")
@require_http_methods(list(FORM))
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Opening the link changes nothing, since mail scanners open links too."""
    if (invitation := invitations.find(token)) is None:
        return render(request, "dashboard/join_spent.html", status=404)
    step, form = _next_step(request, invitation), PasswordForm(request.POST or None)
    if step == "accept" and request.method == "POST":
        return _welcome(request, invitations.accept(token, signed_in(request)))
    if step == "sign_up" and form.is_valid():
        with form.catching():
            login(request, invitations.sign_up(token, form.cleaned_data["password"]))
            return _welcome(request, invitation)
    context = {"invitation": invitation, "step": step, "form": form}
    return render(request, "dashboard/join.html", context)


@never_cache
@require_safe
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    memberships = user.memberships.select_related("organization").order_by("organization__name")
    context = {"memberships": memberships, "guarded": user.id in credentials.with_second_factor()}
    return render(request, "dashboard/account.html", context)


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
    return render(request, "dashboard/organization_leave.html", context)


def _next_step(request: HttpRequest, invitation: Invitation) -> str:
    if request.user.is_authenticated:
        return "accept" if request.user.email == invitation.email else "sign_out"
    return "sign_in" if User.objects.filter(email=invitation.email).exists() else "sign_up"


def _welcome(request: HttpRequest, invitation: Invitation) -> HttpResponse:
    messages.success(request, f"You have joined {invitation.domain.name}.")
    project = invitation.project or invitation.organization.projects.first()
    return redirect(url_of(project, "overview") if project else "dashboard:home")


urlpatterns: list[URLPattern] = []
root_urlpatterns = [
    path("join/<str:token>", join, name="join"),
    path("account/", account, name="account"),
    path("organizations/<uuid:organization_id>/leave/", leave, name="leave_organization"),
]
