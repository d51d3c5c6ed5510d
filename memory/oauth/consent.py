"""An app's request for access, and the member's answer to it."""

from collections.abc import Collection
from urllib.parse import urlsplit

from django.http import HttpRequest
from oauthlib import oauth2
from oauthlib.common import add_params_to_uri

from accounts.access import Caller
from accounts.mail import origin

from .clients import BadClient
from .rules import ConsentRules


class BadRequest(Exception):
    """Anyone can register any address, so an error is shown, and never redirected unasked."""

    def __init__(self, message: str, way_back: str | None = None) -> None:
        super().__init__(message)
        self.way_back = way_back


class AccessRequest:
    """Read from the address of the consent page, when it is shown and again when it is sent."""

    def __init__(self, request: HttpRequest) -> None:
        rules = self._rules = ConsentRules(origin(request))
        grant = oauth2.AuthorizationCodeGrant(
            rules, post_auth=[rules.check_challenge, rules.check_resource]
        )
        grant.register_code_modifier(rules.complete_code)
        self._endpoint = oauth2.AuthorizationEndpoint("code", None, {"code": grant})
        self._uri = f"{request.path}?{request.GET.urlencode()}"
        try:
            self.permissions, found = self._endpoint.validate_authorization_request(self._uri)
        except BadClient as error:
            raise BadRequest(str(error)) from None
        except oauth2.FatalClientError as error:
            raise BadRequest(error.description) from None
        except oauth2.OAuth2Error as error:
            raise BadRequest(error.description or error.error, self._with(error)) from None
        self.client = rules.client
        self.host: str = urlsplit(found["redirect_uri"]).hostname
        self.name = self.client.client_name or self.host[:100]
        self.refusal = self._with(oauth2.AccessDeniedError(request=found["request"]))
        """Where to send a member who says no."""

    def allow(self, caller: Caller, permissions: Collection[str], user_id: str | None) -> str:
        """Where to send the member, with the app's code."""
        chosen = {"permissions": permissions, "user_id": user_id}
        self._rules.choice = {"caller": caller, "name": self.name, **chosen}
        headers, _, _ = self._endpoint.create_authorization_response(self._uri)
        return str(headers["Location"])

    def _with(self, error: oauth2.OAuth2Error) -> str:
        with_issuer = add_params_to_uri(error.redirect_uri, [("iss", self._rules.origin)])
        return str(error.in_uri(with_issuer))
