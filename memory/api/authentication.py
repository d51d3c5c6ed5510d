"""A request's key decides who is calling, and in which project."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from accounts import tokens
from accounts.access import (
    ORGANIZATION_PREFIX,
    Authority,
    Caller,
    KeyRefused,
    Manager,
    caller_for_key,
    manager_for_key,
)


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Authority]:
        if not (token := tokens.from_header(request.META.get("HTTP_AUTHORIZATION", ""))):
            raise AuthenticationFailed("Send an API key in the header `Authorization: Bearer KEY`.")
        holder = manager_for_key if token.startswith(ORGANIZATION_PREFIX) else caller_for_key
        try:
            return None, holder(token)
        except KeyRefused as refusal:
            raise AuthenticationFailed(str(refusal)) from None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class HasProjectKey(BasePermission):
    """Which permission an operation takes is for its service to say."""

    message = "An organization key works only under /api/v1/projects. Use a project's key here."

    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.auth, Caller)


class HasOrganizationKey(BasePermission):
    message = "This route takes an organization key, not a project's."

    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.auth, Manager)


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = KeyAuthentication
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "An API key: `qth_…`"}
