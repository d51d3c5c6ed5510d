"""Everything that the engine raises on purpose."""


class QuothError(Exception):
    """A failure with a stable `code`, a message for people, and the input `field` at fault."""

    code = "error"

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.message = message
        self.field = field


class InvalidInput(QuothError, ValueError):
    code = "invalid"


class Forbidden(QuothError):
    code = "forbidden"


class NotFound(QuothError, LookupError):
    code = "not_found"


class Conflict(QuothError):
    """The request was based on a state that no longer holds."""

    code = "conflict"


class Busy(QuothError):
    """Other writers held the file for too long. Nothing was stored, and a retry is safe."""

    code = "busy"


class StorageError(QuothError):
    """The file cannot be read or written."""

    code = "storage"


class DiskFull(StorageError):
    code = "disk_full"


class NewerFile(StorageError):
    """A later version of Quoth wrote the file."""

    code = "newer_file"


class ModelUnavailable(QuothError):
    code = "model_unavailable"
