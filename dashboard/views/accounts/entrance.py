"""The ways in: the setup link, an invitation, and the address with nothing after it."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_safe

import accounts.setup
from accounts import invitations
from accounts.access import caller_for_member, organizations_owned
from accounts.models import Invitation, User
from dashboard.forms.accounts.entrance import PasswordForm, SetupForm
from dashboard.pages import FORM, last_project, signed_in, url_of
from memory.services import settings


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    if project := last_project(request):
        return redirect(url_of(project, "overview"))
    return render(
        request,
        "dashboard/entrance/no_project.html",
        {"owned": organizations_owned(signed_in(request))},
    )


@login_not_required
@never_cache
@sensitive_post_parameters("password")
@require_http_methods(list(FORM))
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not accounts.setup.is_valid(token):
        return render(request, "dashboard/entrance/setup_spent.html", status=404)
    form = SetupForm(request.POST or None)
    if form.is_valid():
        with form.catching():
            zone = form.cleaned_data.pop("timezone")
            user, project = accounts.setup.complete(token, **form.cleaned_data)
            login(request, user)
            settings.start_in_zone(caller_for_member(user, project.slug), zone)
            return redirect(url_of(project, "overview"))
    return render(request, "dashboard/entrance/setup.html", {"form": form})


@login_not_required
@never_cache
@sensitive_post_parameters("password")
@require_http_methods(list(FORM))
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Opening the link changes nothing, since mail scanners open links too."""
    if (invitation := invitations.find(token)) is None:
        return render(request, "dashboard/entrance/join_spent.html", status=404)
    step, form = _next_step(request, invitation), PasswordForm(request.POST or None)
    if step == "accept" and request.method == "POST":
        return _welcome(request, invitations.accept(token, signed_in(request)))
    if step == "sign_up" and form.is_valid():
        with form.catching():
            login(request, invitations.sign_up(token, form.cleaned_data["password"]))
            return _welcome(request, invitation)
    context = {"invitation": invitation, "step": step, "form": form}
    return render(request, "dashboard/entrance/join.html", context)


def _next_step(request: HttpRequest, invitation: Invitation) -> str:
    if request.user.is_authenticated:
        return "accept" if request.user.email == invitation.email else "sign_out"
    return "sign_in" if User.objects.filter(email=invitation.email).exists() else "sign_up"


def _welcome(request: HttpRequest, invitation: Invitation) -> HttpResponse:
    messages.success(request, f"You have joined {invitation.domain.name}.")
    project = invitation.project or invitation.organization.projects.first()
    return redirect(url_of(project, "overview") if project else "dashboard:home")


root_urlpatterns = [
    path("", home, name="home"),
    path("setup/<str:token>", setup, name="setup"),
    path("join/<str:token>", join, name="join"),
]
