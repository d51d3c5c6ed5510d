"""The HTTP client. It imports neither Django nor the engine, and httpx only on first use."""

from typing import TYPE_CHECKING, Any

from ..credentials import NoCredentials
from ..types.errors import (
    Conflict,
    Forbidden,
    InvalidInput,
    ModelFailed,
    NotFound,
    QuotaExceeded,
    RateLimited,
    ServerError,
    Unauthorized,
    Unreachable,
)
from ..types.errors import QuothError as ApiError

if TYPE_CHECKING:
    from .clients import AsyncClient, Client

__all__ = [
    "ApiError",
    "AsyncClient",
    "Client",
    "Conflict",
    "Forbidden",
    "InvalidInput",
    "ModelFailed",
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
