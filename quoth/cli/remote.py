"""For commands that talk to a server over HTTP."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from ..client.calls import Call
from ..client.connection import CommandConnection, Connection
from ..credentials import NoCredentials
from ..types.errors import QuothError
from .output import fail


@contextmanager
def connected(*, status: int = 1, retries: int = 2) -> Iterator[Connection]:
    """Any failure to get an answer ends the command with one line, and this exit status."""
    try:
        with CommandConnection(retries=retries, agent="quoth-cli") as connection:
            yield connection
    except QuothError as error:
        fail(_as_typed(error), status)
    except NoCredentials as error:
        fail(str(error), status)


def _as_typed(error: QuothError) -> str:
    """The server names the fields of a request, where the user typed options and arguments."""
    context = click.get_current_context(silent=True)
    typed: dict[str, str] = {}
    for one in context.command.params if context else ():
        name = one.opts[0] if one.param_type_name == "option" else one.opts[0].upper()
        typed |= {f"{one.name}s": name, f"{one.name}": name}  # A repeated --tag fills `tags`.
    field = re.split(r"[.\[]", (error.field or "").removeprefix("records[0]."))[0]
    if field not in typed:
        return str(error)
    cause = error.message.removeprefix(f"{error.field}: ")
    cause = re.sub(r"\w+_\w+", lambda other: typed.get(other[0], other[0]), cause)
    return f"{typed[field]}: {cause}"


def every_result(server: Connection, route: str, options: dict[str, Any]) -> Iterator[Any]:
    """All pages of a list."""
    cursor = None
    while True:
        page = server.send(Call.get(route, options | {"limit": 200, "cursor": cursor}))
        yield from page["results"]
        if (cursor := page["next"]) is None:
            return
