"""What every route of Mem0's protocol shares: its key header, error shape and pages."""

from typing import Any, NoReturn

from django.http import Http404
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, MethodNotAllowed, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts import tokens
from accounts.access import ORGANIZATION_PREFIX, Caller, KeyRefused, caller_for_key, manager_for_key
from quoth.types.common.validation import printable

from ..api import errors
from ..api.base import ApiView
from .inputs import Paging
from .shapes import Json


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Caller]:
        header = request.META.get("HTTP_AUTHORIZATION", "")
        if not (token := tokens.from_header(header, schemes=("token", "bearer"))):
            raise AuthenticationFailed("Send a Quoth key in the header `Authorization: Token KEY`.")
        try:
            if token.startswith(ORGANIZATION_PREFIX):
                manager_for_key(token)  # One that does not work is a 401, like any other.
                raise PermissionDenied("An organization key reads no memory. Use a project's key.")
            return None, caller_for_key(token, interface="mem0")
        except KeyRefused as refusal:
            raise AuthenticationFailed(str(refusal)) from None

    def authenticate_header(self, request: Request) -> str:
        return "Token"


def handle(fault: Exception, context: Any) -> Response | None:
    """REST's statuses and headers. One client shows `detail`, and Mem0's docs name `error`."""
    if response := errors.handle(fault, context):
        error = response.data["error"]
        response.data = error_body(error["code"], error["message"])
    return response


def error_body(code: str, message: str) -> Json:
    return {"detail": message, "error": message, "code": code}


class Mem0View(ApiView):
    authentication_classes: Any = (TokenAuthentication,)
    schema = None

    def get_exception_handler(self) -> Any:
        return handle

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> NoReturn:
        raise MethodNotAllowed(request.method, _unsupported(request))

    def page(self, paging: Paging, count: int, results: list[Json]) -> Json:
        def link(page: int) -> str:
            url = replace_query_param(self.request.build_absolute_uri(), "page", page)
            return replace_query_param(url, "page_size", paging.page_size)

        return {
            "count": count,
            "next": link(paging.page + 1) if paging.offset + paging.page_size < count else None,
            "previous": link(paging.page - 1) if paging.page > 1 else None,
            "results": results,
        }


class Ping(Mem0View):
    def get(self, request: Request) -> Response:
        """No email, as the clients would report it to Mem0's analytics."""
        project = self.caller.project
        ids = {"org_id": str(project.organization_id or project.id), "project_id": str(project.id)}
        return Response({"status": "ok", **ids, "user_email": None})


class Unsupported(Mem0View):
    """It takes every other path, so Django never redirects: the Python client cannot follow."""

    authentication_classes = ()

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        hint = "" if request.path.endswith("/") else " Mem0's routes end in a slash."
        raise Http404(_unsupported(request) + hint)


def _unsupported(request: Request) -> str:
    route = printable(f"{request.method} {request.path}")
    return f"{route} is not supported by Quoth. docs/mem0.md lists the routes that are."
