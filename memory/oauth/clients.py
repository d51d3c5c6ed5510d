"""The apps that ask for access. None is stored, so strangers cannot fill the database.

A registered app's id is its own description, signed. Any other id is the address of a description.
"""

import re
import secrets
import threading
import time
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import SplitResult, urlsplit

from cachetools import TTLCache, cached
from django.core import signing
from django.utils.crypto import constant_time_compare, salted_hmac
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from quoth.engine import waits
from quoth.environment import is_loopback
from quoth.types.errors import InvalidInput

from ..services.webhooks import destinations

GRANT_TYPES = ("authorization_code", "refresh_token")
AuthMethod = Literal["none", "client_secret_post", "client_secret_basic"]
MOST_BYTES = 16 * 1024
LONGEST_ID = 2000  # It travels in an address.
DOCUMENT_SECONDS = 300

_SALT = "quoth.oauth.client"
# No backslash, name or password, over which browsers and Python could see different hosts.
_ADDRESS = re.compile(
    r"https?://([\w.-]+|\[[\da-f:]+\])(:\d+)?([/?][\w.~%!$&'()*+,;=:@/?-]*)?", re.A
)


class BadClient(Exception):
    def __init__(self, message: str, code: str = "invalid_client_metadata") -> None:
        super().__init__(message)
        self.code = code


def _safe_address(uri: str) -> str:
    parts = urlsplit(uri)
    is_private = parts.scheme == "https" or is_loopback(parts.hostname or "")
    if not (_ADDRESS.fullmatch(uri) and is_private and parts.port != 0):
        raise ValueError("must be an https:// address, or http:// on loopback, with no fragment")
    return uri


def _legible(name: str | None) -> str | None:
    """Without characters that hide or reorder the text around them."""
    return "".join(filter(str.isprintable, name or ""))[:100].strip() or None


class Client(BaseModel):
    """The fields of RFC 7591 that Quoth goes by. The rest are ignored, as it asks."""

    client_id: str = ""
    client_name: Annotated[str | None, AfterValidator(_legible)] = None
    redirect_uris: list[Annotated[str, Field(max_length=500), AfterValidator(_safe_address)]] = (
        Field(min_length=1, max_length=10)
    )
    token_endpoint_auth_method: str | None = None

    @property
    def publisher(self) -> str | None:
        """The host that serves its description. A registered app has only its own word."""
        return urlsplit(self.client_id).hostname if _is_address(self.client_id) else None

    def may_return_to(self, uri: str) -> bool:
        try:
            return _compared(_safe_address(uri)) in map(_compared, self.redirect_uris)
        except ValueError:
            return False


class _Registration(Client):
    token_endpoint_auth_method: AuthMethod | None = None


class _Document(Client):
    token_endpoint_auth_methods_supported: list[str] = []


C = TypeVar("C", bound=Client)


def register(body: bytes) -> dict[str, Any]:
    """The reply of RFC 7591."""
    if len(body) > MOST_BYTES:
        raise BadClient(f"The description is longer than {MOST_BYTES:,} bytes.")
    asked = _parsed(_Registration, body)
    asked.token_endpoint_auth_method = asked.token_endpoint_auth_method or "none"
    fields = asked.model_dump(exclude={"client_id"}, exclude_none=True)
    # Salted, or registering the same description again would give away an app's secret.
    client_id = signing.dumps([secrets.token_urlsafe(12), fields], salt=_SALT, compress=True)
    if len(client_id) > LONGEST_ID:
        raise BadClient("redirect_uris: are too long together", "invalid_redirect_uri")
    if asked.token_endpoint_auth_method != "none":
        fields |= {"client_secret": _secret_of(client_id), "client_secret_expires_at": 0}
    fixed = {"grant_types": GRANT_TYPES, "response_types": ["code"]}
    return {"client_id": client_id, "client_id_issued_at": int(time.time()), **fields, **fixed}


def find(client_id: str) -> Client:
    """It may fetch an address, so call it only for a member who is signed in."""
    if _is_address(client_id):
        with waits.aside():
            return _published(client_id)
    if client := _registered(client_id):
        return client
    raise BadClient("This app is not registered here. Remove it and add it again.")


def is_authentic(client_id: str, secret: str) -> bool:
    """Most apps have no secret. PKCE is what keeps their codes from others."""
    if _is_address(client_id):
        return True
    if (client := _registered(client_id)) is None:
        return False
    is_public = client.token_endpoint_auth_method == "none"
    return is_public or constant_time_compare(secret, _secret_of(client_id))


def _registered(client_id: str) -> Client | None:
    try:
        _, fields = signing.loads(client_id, salt=_SALT)
    except signing.BadSignature:
        return None
    return Client(client_id=client_id, **fields)


@cached(TTLCache(256, DOCUMENT_SECONDS), lock=threading.Lock())
def _published(url: str) -> Client:
    if not _ADDRESS.fullmatch(url) or len(url) > LONGEST_ID or not _has_plain_path(url):
        raise BadClient("The app's id must be an https:// address with a path.")
    try:
        destinations.check(url)
        status, body = destinations.get(url, most=MOST_BYTES)
    except InvalidInput as error:
        raise BadClient(f"The app's address {error.message.removeprefix('url: ')}") from None
    except destinations.Undeliverable as error:
        raise BadClient(f"The app's description could not be fetched. {error}") from None
    if status != 200:
        raise BadClient(f"The address of the app's description answered with status {status}.")
    document = _parsed(_Document, body)
    if document.client_id != url:
        raise BadClient("The app's description has a client_id that is not its own address.")
    usual = document.token_endpoint_auth_method or "none"
    if "none" not in (usual, *document.token_endpoint_auth_methods_supported):
        raise BadClient("The app's description must allow the token_endpoint_auth_method none.")
    return document


def _parsed(kind: type[C], body: bytes) -> C:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        field = first["loc"][0] if first["loc"] else "The app's description"
        message = f"{field}: {first['msg'].removeprefix('Value error, ')}"
        if field == "redirect_uris":
            raise BadClient(message, "invalid_redirect_uri") from None
        raise BadClient(message) from None


def _compared(uri: str) -> SplitResult | str:
    """A program on the member's own computer listens on whichever port is free (RFC 8252)."""
    parts = urlsplit(uri)
    return parts._replace(netloc=parts.hostname or "") if parts.scheme == "http" else uri


def _has_plain_path(url: str) -> bool:
    steps = url.partition("?")[0].split("/")[3:]
    return any(steps) and not {".", ".."} & set(steps)


def _is_address(client_id: str) -> bool:
    return client_id.startswith("https://")


def _secret_of(client_id: str) -> str:
    return "qth_client_" + salted_hmac(f"{_SALT}.secret", client_id, algorithm="sha256").hexdigest()
