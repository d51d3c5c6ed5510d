"""What the client raises."""


class ApiError(Exception):
    """The server refused, or could not be reached. `code` and `field` are those of its reply."""

    def __init__(
        self, message: str, code: str, *, status: int | None = None, field: str | None = None
    ) -> None:
        super().__init__(message)
        self.message, self.code, self.status, self.field = message, code, status, field
