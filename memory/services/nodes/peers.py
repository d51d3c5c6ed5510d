"""What one node asks of another."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any
from uuid import UUID

import httpx
from django.conf import settings
from pydantic import Field

from quoth.engine import waits
from quoth.types.common.validation import Input
from quoth.types.errors import Busy, NotFound, StorageError, class_of

from .fence import NodeDown
from .placement import Owner

ROOT = "internal/nodes"
SECONDS = 10
PROBE_SECONDS = 2
COPY_SECONDS = 3600  # A node says nothing while it copies and verifies a file.

Part = Annotated[str, Field(pattern=r"^(db|wal|(uploads|index)/[\w-]+)$")]
"""One of a project's files."""
Counter = Annotated[str, Field(pattern=r"^(rate|quota)-[0-9a-f-]{36}$")]


class Opening(Input):
    bytes: int
    is_replicated: bool = False


class Piece(Input):
    part: Part
    at: Annotated[int, Field(ge=0, strict=False)]
    checksum: str


class Closing(Input):
    parts: dict[Part, int]
    """The size of each. Any other that was sent has been deleted since."""
    counters: dict[Counter, dict[str, Any]]


def call(node: Owner, method: str, route: str, *, timeout: float = SECONDS, **sent: Any) -> Any:
    with _reply(node, method, route, timeout, **sent) as reply:
        reply.read()
        return reply.json()


def is_at_its_address(node: Owner) -> bool:
    """One that is too busy to say who it is counts as there."""
    try:
        reply = _client().get(f"{node.url}/{ROOT}/identity", timeout=PROBE_SECONDS)
    except httpx.HTTPError as error:
        return isinstance(error, httpx.ReadTimeout)
    return node.id in reply.text or f'"{Busy.code}"' in reply.text


def records_in(node: Owner, project: UUID) -> int:
    """It answers only if it owns the project, and can open its file."""
    return int(call(node, "GET", f"projects/{project}")["records"])


def fetch(node: Owner, project: UUID, path: Path) -> int:
    """Write a verified copy of the project's file, and count its records."""
    with _reply(node, "GET", f"projects/{project}/copy", COPY_SECONDS) as reply:
        try:
            with path.open("wb") as file:
                file.writelines(reply.iter_bytes())
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        return int(reply.headers["Quoth-Records"])


@contextmanager
def _reply(
    node: Owner, method: str, route: str, timeout: float, **sent: Any
) -> Iterator[httpx.Response]:
    if not node.is_up:
        raise NodeDown(node.name, "is down")
    url, limits = (
        f"{node.url}/{ROOT}/{route}",
        httpx.Timeout(timeout, connect=min(timeout, SECONDS)),
    )
    try:
        with waits.aside(), _client().stream(method, url, timeout=limits, **sent) as reply:
            if not reply.is_success:
                raise _refusal(node, reply)
            yield reply
    except httpx.HTTPError as error:
        raise NodeDown(node.name, f"did not answer ({type(error).__name__})") from None


def _refusal(node: Owner, reply: httpx.Response) -> Exception:
    reply.read()
    try:
        said = reply.json()["error"]
        kind = class_of(reply.status_code, said["code"])
        known = kind if kind is NotFound or reply.is_server_error else StorageError
        return known(f"The node {node.name} says: {said['message']}")
    except (ValueError, LookupError, TypeError):
        return NodeDown(node.name, f"answered {reply.status_code}, and not as Quoth does")


@cache
def _client() -> httpx.Client:
    """No proxy from the environment is used, as it would see the token and the records."""
    headers = {"Authorization": f"Bearer {settings.QUOTH_NODE_TOKEN}"}
    transport = httpx.HTTPTransport(limits=httpx.Limits(keepalive_expiry=2))
    return httpx.Client(transport=transport, headers=headers)
