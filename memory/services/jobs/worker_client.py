"""A Celery worker's line to the server. No Django: a worker has no settings."""

import time
from collections.abc import Callable
from typing import Any

import httpx

from quoth.types.common.validation import Input

from .protocol import ROOT, VERSION_HEADER

TIMEOUT_SECONDS = 60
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
        self._http = httpx.Client(
            transport=transport, headers={VERSION_HEADER: version}, timeout=TIMEOUT_SECONDS
        )

    def send(self, route: str, message: Input | None = None) -> Any:
        try:
            url, token = self._find()
        except FileNotFoundError as error:
            raise ServerUnreachable(
                f"No server that takes workers has started here: there is no {error.filename}. "
                "For a server elsewhere, set QUOTH_URL and QUOTH_WORKER_TOKEN."
            ) from None
        try:
            reply = self._http.post(
                f"{url}/{ROOT}/{route}",
                content=message.model_dump_json() if message else None,
                headers={"Authorization": f"Bearer {token}"},
            )
        except httpx.RequestError as error:
            raise ServerUnreachable(f"Cannot reach Quoth at {url}: {error}.") from None
        return _answer(url, reply)

    def deliver(self, route: str, message: Input) -> Any:
        """Wait out a restart, so that a result is not paid for twice. A repeat changes nothing."""
        for pause in RETRY_SECONDS:
            try:
                return self.send(route, message)
            except ServerUnreachable:
                time.sleep(pause)
        return self.send(route, message)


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
