"""What stops a code command."""


class CodeError(Exception):
    """The work could not be done."""

    status = 1


class WrongUsage(CodeError):
    status = 2
