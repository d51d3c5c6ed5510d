"""What the client raises."""

from ..credentials import NoCredentials as NoCredentials


class ApiError(Exception):
    """The server refused, or could not be reached. `code` and `field` are those of its reply."""

    def __init__(
        self,
        message: str,
        code: str,
        *,
        status: int | None = None,
        field: str | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message, code)  # Both, or it could not be pickled across processes.
        self.message, self.code, self.status, self.field = message, code, status, field
        self.retry_after = retry_after
        """How many seconds the server asked for, before another try."""
        self.idempotency_key: str | None = None
        """Of a write. Pass it to the same call later, and that cannot write twice either."""

    def __str__(self) -> str:
        return self.message


class InvalidInput(ApiError, ValueError):
    pass


class Unauthorized(ApiError):
    """The key is unknown, revoked or expired."""


class Forbidden(ApiError):
    """The key's permissions or limits do not allow it."""


class NotFound(ApiError, LookupError):
    pass


class Conflict(ApiError):
    """The request was based on a state that no longer holds."""


class RateLimited(ApiError):
    pass


class QuotaExceeded(ApiError):
    pass


class ServerError(ApiError):
    """The fault is the server's, or that of a proxy in front of it."""


class Unreachable(ApiError):
    """No reply came, so a write may or may not have been stored."""


_BY_STATUS: dict[int, type[ApiError]] = {
    400: InvalidInput,
    401: Unauthorized,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    413: InvalidInput,
    429: RateLimited,
}


def class_of(status: int, code: str) -> type[ApiError]:
    """By status, so that a code that a later server adds still finds its class."""
    if code == "quota_exceeded":
        return QuotaExceeded
    if code == "unexpected" and status == 404:  # A wrong address is not a missing record.
        return ApiError
    return ServerError if status >= 500 else _BY_STATUS.get(status, ApiError)
