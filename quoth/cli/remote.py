"""For commands that talk to a server over HTTP."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..client.calls import Call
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


def every_result(server: "Connection", route: str, options: dict[str, Any]) -> Iterator[Any]:
    """All pages of a list."""
    cursor = None
    while True:
        page = server.send(Call.get(route, options | {"limit": 200, "cursor": cursor}))
        yield from page["results"]
        if (cursor := page["next"]) is None:
            return
