"""Take a call to the API straight to its view.

It carries a key and is answered with data, so it has no use for the middleware of pages: sessions,
CSRF tokens, messages, static files and the policies for browsers.
"""

from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponse
from django.middleware.common import CommonMiddleware
from django.urls import ResolverMatch, resolve

from .tracing import Handler

PREFIXES = ("/api/v1/", "/mem0/")

_matches: dict[str, ResolverMatch] = {}  # Of routes with no parameter, which are few.


def straight_to_views(get_response: Handler) -> Handler:
    """Django middleware. What follows it in the list is for pages alone."""
    call_view = CommonMiddleware(convert_exception_to_response(_call_view))

    def handle(request: HttpRequest) -> HttpResponse:
        is_call = request.path_info.startswith(PREFIXES)
        return (call_view if is_call else get_response)(request)  # type: ignore[return-value]

    return handle


def _call_view(request: HttpRequest) -> HttpResponse:
    match = request.resolver_match = _match(request.path_info)
    response: HttpResponse = match.func(request, *match.args, **match.kwargs)
    return response.render() if hasattr(response, "render") else response


def _match(path: str) -> ResolverMatch:
    match = _matches.get(path) or resolve(path)
    if not match.kwargs and path == f"/{match.route}":
        _matches[path] = match
    return match
