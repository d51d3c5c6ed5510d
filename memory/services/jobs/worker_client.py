"""A Celery worker's line to the server. No Django: a worker has no settings."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

import httpx

from quoth.types.common.validation import Input

from .protocol import PROJECT_HEADER, ROOT, VERSION_HEADER, Welcome

TIMEOUT_SECONDS = 60
GREETING_SECONDS = 5
RETRY_SECONDS = (0.5, 1, 2, 4, 8)


class ServerUnreachable(Exception):
    """The server is away or busy, and may answer later."""


class ServerRefused(Exception):
    """The server answered, and would say the same again."""


class WorkerClient:
    def __init__(self, find: Callable[[], tuple[str, str]], version: str) -> None:
        self._find = find  # Asked each time: a server that restarts may take another port.
        # No proxy from the environment is used, as it would see the token and the records.
        transport = httpx.HTTPTransport()
        self._http = httpx.Client(transport=transport, headers={VERSION_HEADER: version})
        self._nodes: list[str] = []
        self._stand_in: str | None = None

    def greet(self) -> Welcome:
        """Among nodes, the first that answers takes the calls that follow."""
        *earlier, last = dict.fromkeys([self._stand_in, None, *self._nodes])
        for node in earlier:
            with suppress(ServerUnreachable):
                return self._greet(node)
        return self._greet(last)

    def send(self, route: str, message: Input, project: UUID) -> Any:
        about = {PROJECT_HEADER: str(project)}
        return self._post(self._stand_in, route, message.model_dump_json(), about, TIMEOUT_SECONDS)

    def _greet(self, node: str | None) -> Welcome:
        seconds = GREETING_SECONDS if self._nodes else TIMEOUT_SECONDS
        welcome = Welcome.parse(self._post(node, "hello", None, {}, seconds))
        self._stand_in, self._nodes = node, welcome.nodes
        return welcome

    def _post(
        self, node: str | None, route: str, body: str | None, headers: dict[str, str], seconds: int
    ) -> Any:
        try:
            url, token = self._find()
        except FileNotFoundError as error:
            raise ServerUnreachable(
                f"No server that takes workers has started here: there is no {error.filename}. "
                "For a server elsewhere, set QUOTH_URL and QUOTH_WORKER_TOKEN."
            ) from None
        url, headers = node or url, headers | {"Authorization": f"Bearer {token}"}
        try:
            reply = self._http.post(
                f"{url}/{ROOT}/{route}", content=body, headers=headers, timeout=seconds
            )
        except httpx.RequestError as error:
            raise ServerUnreachable(f"Cannot reach Quoth at {url}: {error}.") from None
        return _answer(url, reply)

    def deliver(self, route: str, message: Input, project: UUID) -> Any:
        """Wait out a restart, so that a result is not paid for twice. A repeat changes nothing."""
        for pause in RETRY_SECONDS:
            try:
                return self.send(route, message, project)
            except ServerUnreachable:
                time.sleep(pause)
        return self.send(route, message, project)


def _answer(url: str, reply: httpx.Response) -> Any:
    fault = (
        ServerUnreachable if reply.is_server_error or reply.status_code == 429 else ServerRefused
    )
    try:
        if reply.is_success:
            return reply.json()
        said = reply.json()["error"]["message"]
    except (ValueError, LookupError, TypeError):
        raise fault(f"{url} answered {reply.status_code}, and not as Quoth does.") from None
    raise fault(f"The server refused: {said}")
