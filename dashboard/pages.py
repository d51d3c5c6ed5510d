"""What every project page does: find the caller, render, and move on."""

import re
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, cast

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from accounts.access import Caller, caller_for_member, projects_of
from accounts.models import Project, User
from dashboard.refusals import sentence
from memory.services.nodes.fence import Elsewhere, NodeDown
from quoth.types.errors import Busy, Forbidden, NotFound, StorageError

LAST_PROJECT = "last_project"
READS = ("GET", "HEAD")
FORM = (*READS, "POST")
ACTION = ("POST",)

_ORIGIN = re.compile("^https?://[^/]*")

View = Callable[..., HttpResponseBase]


def project_view(permission: str, methods: tuple[str, ...] = READS) -> Callable[[View], View]:
    """Turns the URL's `slug` into a `Caller`. An outsider gets 404, and too low a role 403.

    A form reaches only the project that it was opened in, even if another has its slug by now.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            caller = caller_for_member(signed_in(request), slug)
            caller.require(permission)
            opened_in = request.POST.get("opened_in") or request.GET.get("opened_in")
            if opened_in not in (None, str(caller.project.id)):
                raise Http404("The project that this form was opened in has been deleted.")
            if not htmx(request) and request.session.get(LAST_PROJECT) != slug:
                request.session[LAST_PROJECT] = slug
            try:
                return view(request, caller, **arguments)
            except NotFound as error:
                raise Http404(sentence(error)) from error
            except Forbidden as error:
                raise PermissionDenied(sentence(error)) from error
            except (Elsewhere, NodeDown) as error:
                # In the shell, whose menus lead to the projects on other nodes.
                response = show(request, caller, "nodes/away", error=error)
                response.status_code = 503
                return response
            except (Busy, StorageError) as error:
                return render(request, "503.html", {"error": error}, status=503)

        return never_cache(require_http_methods(list(methods))(guarded))

    return decorate


def signed_in(request: HttpRequest) -> User:
    return cast(User, request.user)  # SignInRequired has turned away everyone else.


def last_project(request: HttpRequest) -> Project | None:
    """The one that they were last in, or else their first."""
    projects = projects_of(signed_in(request))
    return projects.filter(slug=request.session.get(LAST_PROJECT, "")).first() or projects.first()


def context(request: HttpRequest) -> dict[str, Callable[[], Caller | None]]:
    """For every template. A page that belongs to no project is shown in the last one's shell."""

    @cache
    def last_caller() -> Caller | None:
        project = last_project(request) if request.user.is_authenticated else None
        return caller_for_member(signed_in(request), project.slug) if project else None

    return {"last_caller": last_caller}


def htmx(request: HttpRequest) -> HtmxDetails:
    """False unless htmx sent the request."""
    return HtmxDetails(request)


def show(request: HttpRequest, caller: Caller, template: str, /, **context: Any) -> HttpResponse:
    """Render `dashboard/TEMPLATE.html`. When htmx asks for `#results`, only that partial."""
    whole = f"dashboard/{template}.html"
    choices = [f"{whole}#results", whole] if htmx(request).target == "results" else [whole]
    can = dict.fromkeys(caller.permissions, True)
    context |= {"caller": caller, "project": caller.project, "can": can}
    return render(request, choices, context)


def url_of(project: Project, page: str, /, *args: Any, **query: Any) -> str:
    return reverse(f"dashboard:{page}", args=[project.slug, *args], query=query)


def changed_url(path: str, query: QueryDict, /, **changes: list[str]) -> str:
    """An address with some parameters replaced. An empty list removes one."""
    changed = query.copy()
    for name, values in changes.items():
        changed.setlist(name, values)
    return f"{path}?{changed.urlencode()}".removesuffix("?")


def page_behind(request: HttpRequest, caller: Caller) -> tuple[str, QueryDict]:
    """The page of this project that a drawer or dialog lies over, or else its list of records."""
    address = request.headers.get("HX-Current-URL", "").partition("#")[0]
    path, _, query = _ORIGIN.sub("", address).partition("?")
    if path == request.path or not path.startswith(url_of(caller.project, "overview")):
        return url_of(caller.project, "records"), QueryDict()
    return path, QueryDict(query)


def go_back(request: HttpRequest, caller: Caller, message: str) -> HttpResponse:
    """To the page behind a dialog, with a toast."""
    messages.success(request, message)
    return go_to(request, changed_url(*page_behind(request, caller)))


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    """Load a whole page, whether or not htmx asked."""
    return HttpResponseClientRedirect(url) if htmx(request) else redirect(url)
