"""For commands that talk to a server over HTTP."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..client.errors import ApiError
from ..credentials import NoCredentials
from .output import fail

if TYPE_CHECKING:
    from ..client.connection import Connection


@contextmanager
def connected(*, status: int = 1, retries: int = 2) -> Iterator["Connection"]:
    """Any failure to get an answer ends the command with one line, and this exit status."""
    from ..client.connection import Connection

    try:
        with Connection(retries=retries, agent="quoth-cli") as connection:
            yield connection
    except (ApiError, NoCredentials) as error:
        fail(str(error), status)
