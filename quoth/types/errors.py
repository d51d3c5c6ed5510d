"""Everything that the engine, the API and the client raise on purpose."""

from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from .recall import Recall


class QuothError(Exception):
    """A failure with a stable `code`, a message for people, and the input `field` at fault."""

    code = "error"
    status: int | None = None
    """Of the server's reply, if there was one."""
    reply: dict[str, Any] | None = None
    """The JSON of that reply."""
    retry_after: float | None = None
    """How many seconds the server asked for, before another try."""
    idempotency_key: str | None = None
    """Of a client's write. Pass it to the same call later, and that cannot write twice either."""
    recall: "Recall | None" = None
    """Of an ask that got as far as its model: the evidence, for the caller to read instead."""

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.message = message
        self.field = field

    @classmethod
    def of_reply(
        cls, status: int | None, code: str, message: str, field: str | None = None
    ) -> Self:
        """A server's message names its field already."""
        error = cls(message)
        error.status, error.code, error.field = status, code, field
        return error


class InvalidInput(QuothError, ValueError):
    code = "invalid"


class Unauthorized(QuothError):
    """The key is unknown, revoked or expired."""

    code = "unauthorized"


class Forbidden(QuothError):
    """The caller's permissions or limits do not allow it."""

    code = "forbidden"


class NotFound(QuothError, LookupError):
    code = "not_found"


class Conflict(QuothError):
    """The request was based on a state that no longer holds."""

    code = "conflict"


class ModelUnavailable(Conflict):
    code = "model_unavailable"


class RateLimited(QuothError):
    code = "rate_limited"


class QuotaExceeded(QuothError):
    code = "quota_exceeded"


class Unreachable(QuothError):
    """No reply came, so a write may or may not have been stored."""

    code = "unreachable"


class ServerError(QuothError):
    """The request was sound. The fault lies with Quoth, its disk or a proxy in front of it."""


class Busy(ServerError):
    """Others held the file or the server for too long. Nothing was stored, and a retry is safe."""

    code = "busy"


class ModelFailed(ServerError):
    """The project's model, or its provider, gave no answer. The message names the cause."""

    code = "model_failed"


class StorageError(ServerError):
    """The file cannot be read or written."""

    code = "storage"


class DiskFull(StorageError):
    code = "disk_full"


class NewerFile(StorageError):
    """A later version of Quoth wrote the file."""

    code = "newer_file"


STATUSES: dict[type[QuothError], int] = {
    InvalidInput: 400,
    Unauthorized: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    ModelUnavailable: 409,
    RateLimited: 429,
    QuotaExceeded: 429,
    ModelFailed: 502,
    Busy: 503,
    StorageError: 503,
    NewerFile: 503,
    DiskFull: 507,
}


def class_of(status: int, code: str) -> type[QuothError]:
    """By code and then by status, so that a code that a later server adds still finds its class."""
    if code == "unexpected" and status == 404:  # A wrong address is not a missing record.
        return QuothError
    kinds = [kind for kind, its in STATUSES.items() if its == (400 if status == 413 else status)]
    usual = ServerError if status >= 500 else next(iter(kinds), QuothError)
    return next((kind for kind in kinds if kind.code == code), usual)
