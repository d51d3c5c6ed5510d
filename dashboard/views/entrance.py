"""The ways in: the one-time setup link, and the address with nothing after it."""

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_safe

import accounts.setup
from accounts.access import organizations_owned, projects_of
from dashboard.forms.setup import SetupForm
from dashboard.pages import FORM, LAST_PROJECT, signed_in, url_of


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    projects = projects_of(signed_in(request))
    last = projects.filter(slug=request.session.get(LAST_PROJECT, "")).first()
    if project := last or projects.first():
        return redirect(url_of(project, "overview"))
    return render(
        request, "dashboard/no_project.html", {"owned": organizations_owned(signed_in(request))}
    )


@login_not_required
@never_cache
@sensitive_post_parameters("password")
@require_http_methods(list(FORM))
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not accounts.setup.is_valid(token):
        return render(request, "dashboard/setup_spent.html", status=404)
    form = SetupForm(request.POST or None)
    if form.is_valid():
        with form.catching():
            user, project = accounts.setup.complete(token, **form.cleaned_data)
            login(request, user)
            return redirect(url_of(project, "overview"))
    return render(request, "dashboard/setup.html", {"form": form})


root_urlpatterns = [
    path("", home, name="home"),
    path("setup/<str:token>", setup, name="setup"),
]
