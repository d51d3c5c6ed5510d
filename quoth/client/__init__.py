"""The HTTP client. It imports neither Django nor the engine, and httpx only on first use."""

from typing import TYPE_CHECKING, Any

from .errors import (
    ApiError,
    Conflict,
    Forbidden,
    InvalidInput,
    NoCredentials,
    NotFound,
    QuotaExceeded,
    RateLimited,
    ServerError,
    Unauthorized,
    Unreachable,
)

if TYPE_CHECKING:
    from .clients import AsyncClient, Client

__all__ = [
    "ApiError",
    "AsyncClient",
    "Client",
    "Conflict",
    "Forbidden",
    "InvalidInput",
    "NoCredentials",
    "NotFound",
    "QuotaExceeded",
    "RateLimited",
    "ServerError",
    "Unauthorized",
    "Unreachable",
]


def __getattr__(name: str) -> Any:
    if name in ("AsyncClient", "Client"):
        from . import clients

        return getattr(clients, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
