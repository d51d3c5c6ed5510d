"""What Django's middleware and the API's authentication do for other routes, done for `/mcp`."""

from collections.abc import Mapping
from urllib.parse import unquote

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from accounts import tokens
from accounts.access import KeyRefused, caller_for_mcp
from quoth.types.assessments import Assessor
from quoth.types.errors import InvalidInput

from ..oauth import discovery
from .arguments import InWorkspace
from .read_tools import ORIGINS
from .visits import Visit

_HEADERS = {"workspace": "Quoth-Workspace", "user_id": "Quoth-User-Id"}


class TurnedAway(Exception):
    """An HTTP error, before MCP is spoken. `code` is one of the REST API's."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def admit(headers: Mapping[str, str], query: bytes) -> Visit:
    """Headers are named in lower case. The key is read afresh, so a revoked one stops at once."""
    if not _is_ours(headers.get("host", "")):
        raise TurnedAway("invalid", "This host name is not in the server's QUOTH_ALLOWED_HOSTS.")
    if "origin" in headers and not cors(headers):
        raise TurnedAway("forbidden", "Pages of other sites cannot call this server.")
    if not (token := tokens.from_header(headers.get("authorization", ""))):
        advice = "Send an API key as `Authorization: Bearer KEY`, or connect through OAuth."
        raise TurnedAway("unauthorized", advice)
    try:
        caller = caller_for_mcp(token)
    except KeyRefused as refusal:
        raise TurnedAway("unauthorized", str(refusal)) from None
    if query:  # Ignoring `?user_id=ana` would file Ana's memory under no one.
        raise TurnedAway("invalid", f"/mcp takes no query. Use {' or '.join(_HEADERS.values())}.")
    host = _set_by_host(headers)
    if (origin := headers.get("quoth-workspace-origin", "")) not in ORIGINS:
        origin = "explicit" if host.workspace else "none"
    if (capture := headers.get("quoth-capture")) not in (None, "on", "off"):
        raise TurnedAway("invalid", "Quoth-Capture: must be on or off")
    wants_brief = headers.get("quoth-brief") != "off"
    return Visit(
        caller, headers.get("user-agent", ""), host, origin, wants_brief, capture, _agent(headers)
    )


def challenge(headers: Mapping[str, str], scheme: str) -> dict[str, str]:
    """For a 401, which `admit` gives only once it has checked the host."""
    origin = settings.QUOTH_PUBLIC_URL or f"{scheme}://{headers['host']}"
    return {"WWW-Authenticate": discovery.challenge(origin, has_token="authorization" in headers)}


def cors(headers: Mapping[str, str]) -> dict[str, str]:
    """What lets a page on one of the server's hosts read the reply. Empty for any other."""
    if not _is_ours(headers.get("origin", "").partition("://")[2]):
        return {}
    return {
        "Access-Control-Allow-Origin": headers["origin"],
        "Access-Control-Allow-Headers": "Authorization, *",  # The star leaves out that one.
        "Access-Control-Expose-Headers": "*",
        "Vary": "Origin",
    }


def _is_ours(host: str) -> bool:
    name, _ = split_domain_port(host)
    return bool(name) and validate_host(name, settings.ALLOWED_HOSTS)


def _agent(headers: Mapping[str, str]) -> str | None:
    try:
        return Assessor.parse({"name": unquote(headers.get("quoth-agent", "")) or None}).name
    except InvalidInput as error:
        raise TurnedAway("invalid", f"Quoth-Agent: {error.message}") from None


def _set_by_host(headers: Mapping[str, str]) -> InWorkspace:
    sent = {field: headers.get(name.lower()) for field, name in _HEADERS.items()}
    try:
        return InWorkspace.parse({field: text and unquote(text) for field, text in sent.items()})
    except InvalidInput as error:
        raise TurnedAway("invalid", f"{_HEADERS[error.field or '']}: {error.message}") from None
