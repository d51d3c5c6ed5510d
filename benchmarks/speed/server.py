"""A real `quoth serve` on loopback, with default flags, and a client that costs little."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from quoth.engine.embeddings.embedders import DEFAULT_MODEL
from tests.support.server import Server, eventually, project_file

from .stores import copy_store
from .versions import TODAY, Version

WAIT_SECONDS = 120
SETTINGS = {"QUOTH_EMBEDDING_MODEL": DEFAULT_MODEL, "QUOTH_LOG_LEVEL": "warning"}


class Client:
    """One connection, kept open. It is not httpx, whose own time would count as the server's."""

    def __init__(self, port: int, key: str) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=WAIT_SECONDS)
        self._headers = {
            "Authorization": f"Bearer {key}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }

    def call(self, route: str, body: Mapping[str, Any] | None = None) -> Any:
        return json.loads(self.send(f"/api/v1/{route}", body))

    def send(self, path: str, body: Mapping[str, Any] | None = None) -> bytes:
        method, data = ("POST", to_json(body)) if body else ("GET", None)
        self._connection.request(method, path, data, self._headers)
        response = self._connection.getresponse()
        reply = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{path} answered {response.status}: {reply[:200]!r}")
        return reply

    def settle(self) -> None:
        """Wait until the model is loaded and no job is left."""

        def is_idle() -> bool:
            status = self.call("status")
            return status["embeddings"]["status"] == "ready" and not status["jobs"]["pending"]

        eventually(is_idle, WAIT_SECONDS)

    def close(self) -> None:
        self._connection.close()


@dataclass(frozen=True, slots=True)
class Serving:
    server: Server
    keys: dict[str, str]

    def client(self, project: str) -> closing[Client]:
        return closing(Client(self.server.port, self.keys[project]))


@contextmanager
def serving(
    stores: Mapping[str, Path | None], version: Version = TODAY, **settings: str
) -> Iterator[Serving]:
    """With a project for each store. That of None is empty."""
    with tempfile.TemporaryDirectory(prefix="quoth-speed-") as folder:
        server = version.server(Path(folder), **SETTINGS | settings)
        keys = {name: _add_project(server, name, path) for name, path in stores.items()}
        with server:
            site = Serving(server, keys)
            for name in keys:
                with site.client(name) as client:
                    client.settle()
            yield site


def _add_project(server: Server, name: str, store: Path | None) -> str:
    slug, key = server.create_project(name)
    if store:
        (file := project_file(server.data, slug)).parent.mkdir(exist_ok=True)
        copy_store(store, file)
    return key
