"""The two documents from which an app learns how to ask for access (RFC 9728 and RFC 8414)."""

from typing import Any, get_args

from accounts.connections import PERMISSIONS

from . import clients

RESOURCE_PATH = ".well-known/oauth-protected-resource/mcp"


def challenge(origin: str, *, has_token: bool) -> str:
    """`WWW-Authenticate` for a 401 from `/mcp`."""
    error = ', error="invalid_token"' if has_token else ""
    return f'Bearer resource_metadata="{origin}/{RESOURCE_PATH}"{error}'


def resource(origin: str) -> dict[str, Any]:
    return {
        "resource": f"{origin}/mcp",
        "resource_name": "Quoth",
        "authorization_servers": [origin],
        "scopes_supported": PERMISSIONS,
        "bearer_methods_supported": ["header"],
    }


def server(origin: str) -> dict[str, Any]:
    return {
        "issuer": origin,
        "authorization_endpoint": f"{origin}/oauth/authorize",
        "token_endpoint": f"{origin}/oauth/token",
        "registration_endpoint": f"{origin}/oauth/register",
        "revocation_endpoint": f"{origin}/oauth/revoke",
        "scopes_supported": PERMISSIONS,
        "response_types_supported": ["code"],
        "grant_types_supported": clients.GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": get_args(clients.AuthMethod),
        "revocation_endpoint_auth_methods_supported": get_args(clients.AuthMethod),
        "client_id_metadata_document_supported": True,
        "authorization_response_iss_parameter_supported": True,
    }
