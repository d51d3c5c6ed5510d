"""Quoth's answers to the questions that oauthlib asks as it runs the protocol."""

import base64
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from oauthlib import oauth2
from oauthlib.common import Request

from accounts import access, connections, tokens
from accounts.connections import PERMISSIONS, Kind

from . import clients, discovery

_CHALLENGE = re.compile(r"[\w-]{43}", re.ASCII)


class _InvalidTarget(oauth2.OAuth2Error):  # type: ignore[misc]
    error = "invalid_target"


@dataclass(frozen=True, slots=True)
class _Sender:
    client_id: str


class Rules(oauth2.RequestValidator):  # type: ignore[misc]
    """oauthlib's `request` answers to any parameter's name, so nothing of ours is kept on it.

    One of these serves one request.
    """

    def __init__(self, origin: str) -> None:
        self.origin = origin

    def check_resource(self, request: Request) -> dict[str, Any]:
        """RFC 8707. There is one resource, so an app that names none means that one."""
        ours = discovery.resource(self.origin)["resource"]
        given = (*request.uri_query_params, *(request.decoded_body or ()))
        named = {value.removesuffix("/").lower() for name, value in given if name == "resource"}
        if named - {"", ours.lower()}:
            raise _InvalidTarget(f"The resource must be {ours}.", request=request)
        return {}

    def is_pkce_required(self, client_id: str, request: Request) -> bool:
        return True


class ConsentRules(Rules):
    """Once the member has agreed, `choice` is what they chose, as `connections.create` takes it."""

    client: clients.Client
    choice: dict[str, Any]

    def validate_client_id(self, client_id: str, request: Request) -> bool:
        self.client = clients.find(client_id)
        return True

    def validate_redirect_uri(self, client_id: str, uri: str, request: Request) -> bool:
        return self.client.may_return_to(uri)

    def get_default_redirect_uri(self, client_id: str, request: Request) -> str | None:
        return self.client.redirect_uris[0] if len(self.client.redirect_uris) == 1 else None

    def validate_response_type(self, client_id: str, response_type: str, *_: Any) -> bool:
        return response_type == "code"

    def get_default_scopes(self, client_id: str, request: Request) -> list[str]:
        return list(PERMISSIONS)

    def validate_scopes(self, client_id: str, scopes: list[str], _: Any, request: Request) -> bool:
        """Apps add scopes of their own, such as `offline_access`, which mean nothing here."""
        request.scopes = [one for one in PERMISSIONS if one in scopes] or list(PERMISSIONS)
        return True

    def check_challenge(self, request: Request) -> dict[str, Any]:
        """oauthlib would take the method `plain` too, which OAuth 2.1 forbids."""
        if request.code_challenge_method != "S256" or not _CHALLENGE.fullmatch(
            request.code_challenge
        ):
            raise oauth2.InvalidRequestError("Send a code_challenge made by S256.", request=request)
        return {}

    def complete_code(self, grant: dict[str, str], *_: Any) -> dict[str, str]:
        return grant | {"code": connections.new_token(Kind.CODE), "iss": self.origin}

    def save_authorization_code(self, client_id: str, grant: Any, request: Request) -> None:
        connections.create(
            code=grant["code"],
            client_id=client_id,
            redirect_uri=request.redirect_uri,
            code_challenge=request.code_challenge,
            **self.choice,
        )


class TokenRules(Rules):
    def authenticate_client(self, request: Request) -> bool:
        client_id, secret = _credentials(request)
        request.client = _Sender(client_id)
        is_one = request.client_id in (None, client_id)
        return is_one and clients.is_authentic(client_id, secret)

    def validate_grant_type(self, client_id: str, grant_type: str, *_: Any) -> bool:
        return grant_type in clients.GRANT_TYPES

    def validate_code(self, client_id: str, code: str, client: _Sender, request: Request) -> bool:
        return self._accept(Kind.CODE, code, client)

    def validate_refresh_token(self, token: str, client: _Sender, request: Request) -> bool:
        return self._accept(Kind.REFRESH, token, client)

    def get_code_challenge(self, code: str, request: Request) -> str:
        return self._offered.connection.code_challenge

    def get_code_challenge_method(self, code: str, request: Request) -> str:
        return "S256"

    def get_default_redirect_uri(self, client_id: str, request: Request) -> str:
        return self._offered.connection.redirect_uri

    def confirm_redirect_uri(self, client_id: str, code: str, uri: str, *_: Any) -> bool:
        return uri == self._offered.connection.redirect_uri

    def get_original_scopes(self, token: str, request: Request) -> list[str]:
        return self._allowed

    def is_within_original_scope(self, *_: Any) -> bool:
        """An app may ask again for all that it first wanted. `narrow` gives it what it may have."""
        return True

    def narrow(self, request: Request) -> None:
        asked = set(request.scopes or ()) & set(PERMISSIONS) or PERMISSIONS
        request.scopes = [one for one in self._allowed if one in asked]
        if not request.scopes:
            raise oauth2.InvalidScopeError(request=request)

    def save_bearer_token(self, token: dict[str, Any], request: Request) -> None:
        pair = token["access_token"], token["refresh_token"]
        if not connections.exchange(self._offered, *pair, request.scopes):
            raise oauth2.InvalidGrantError("It has been used already.", request=request)

    def invalidate_authorization_code(self, *_: Any) -> None:
        """Saving the new tokens spent it, in the same transaction."""

    def revoke_token(self, token: str, hint: str | None, request: Request) -> None:
        """Any of its tokens ends the whole connection, as RFC 7009 allows."""
        if found := connections.find(token, request.client.client_id):
            connections.end(found.connection, found.connection.key.actor, "The app disconnected")

    def _accept(self, kind: Kind, token: str, client: _Sender) -> bool:
        found = connections.find(token, client.client_id)
        if found is None or found.kind != kind or found.expired:
            return False
        held = access.permissions_of(found.connection)
        self._offered, self._allowed = found, [one for one in found.permissions if one in held]
        return bool(self._allowed)


def _credentials(request: Request) -> tuple[str, str]:
    """The app's id and secret, from HTTP Basic or else from the form."""
    if not (basic := tokens.from_header(request.headers.get("Authorization", ""), ("basic",))):
        return request.client_id or "", request.client_secret or ""
    try:
        client_id, _, secret = base64.b64decode(basic).decode().rpartition(":")
    except ValueError:
        return "", ""
    return unquote(client_id), unquote(secret)
