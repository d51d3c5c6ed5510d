"""The routes that apps call. They read no cookie, so pages of any site may call them too."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods
from oauthlib import oauth2

from accounts import connections
from accounts.connections import Kind
from accounts.mail import origin

from . import clients, discovery
from .rules import TokenRules

View = Callable[[HttpRequest], HttpResponse]

_CORS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, MCP-Protocol-Version",
}


def _public(*methods: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def shared(request: HttpRequest) -> HttpResponse:
            reply = HttpResponse(status=204) if request.method == "OPTIONS" else view(request)
            for name, value in _CORS.items():
                reply[name] = value
            return reply

        limited = require_http_methods([*methods, "OPTIONS"])(shared)
        return login_not_required(csrf_exempt(never_cache(limited)))

    return decorate


@_public("GET", "HEAD")
def resource(request: HttpRequest) -> HttpResponse:
    return JsonResponse(discovery.resource(origin(request)))


@_public("GET", "HEAD")
def server(request: HttpRequest) -> HttpResponse:
    return JsonResponse(discovery.server(origin(request)))


@_public("POST")
def register(request: HttpRequest) -> HttpResponse:
    try:
        return JsonResponse(clients.register(request.read(clients.MOST_BYTES + 1)), status=201)
    except clients.BadClient as error:
        return JsonResponse({"error": error.code, "error_description": str(error)}, status=400)


@_public("POST")
def token(request: HttpRequest) -> HttpResponse:
    rules = TokenRules(origin(request))
    checks = {"post_token": [rules.check_resource, rules.narrow]}
    grants = {
        "authorization_code": oauth2.AuthorizationCodeGrant(rules, **checks),
        "refresh_token": oauth2.RefreshTokenGrant(rules, **checks),
    }
    bearer = oauth2.BearerToken(
        rules,
        token_generator=lambda _: connections.new_token(Kind.ACCESS),
        refresh_token_generator=lambda _: connections.new_token(Kind.REFRESH),
        expires_in=int(connections.LIVES[Kind.ACCESS].total_seconds()),
    )
    endpoint = oauth2.TokenEndpoint("authorization_code", bearer, grants)
    return _answer(endpoint.create_token_response, request)


@_public("POST")
def revoke(request: HttpRequest) -> HttpResponse:
    endpoint = oauth2.RevocationEndpoint(TokenRules(origin(request)))
    return _answer(endpoint.create_revocation_response, request)


def _answer(endpoint: Callable[..., Any], request: HttpRequest) -> HttpResponse:
    sent = {"Authorization": request.headers.get("Authorization", "")}
    try:
        if len(request.body) > clients.MOST_BYTES:
            raise oauth2.InvalidRequestError("The body is too long.")
        headers, body, status = endpoint(request.path, "POST", request.POST.urlencode(), sent)
    except oauth2.OAuth2Error as error:
        headers, body, status = error.headers, error.json, error.status_code
    return HttpResponse(body, status=status, headers={"Content-Type": "application/json"} | headers)


urlpatterns = [
    path(discovery.RESOURCE_PATH, resource),
    path(".well-known/oauth-authorization-server", server),
    path("oauth/register", register),
    path("oauth/token", token),
    path("oauth/revoke", revoke),
]
