"""A real `quoth serve` on loopback, whose projects hold the prepared stores."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from quoth.engine.embeddings.embedders import DEFAULT_MODEL
from tests.support.server import Server, eventually, project_file

WAIT_SECONDS = 120


class Client:
    """One connection, kept open. It is not httpx, whose own time would count as the server's."""

    def __init__(self, port: int, key: str) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=WAIT_SECONDS)
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def call(self, route: str, body: Mapping[str, Any] | None = None) -> Any:
        method, data = ("POST", json.dumps(body).encode()) if body else ("GET", None)
        self._connection.request(method, f"/api/v1/{route}", data, self._headers)
        response = self._connection.getresponse()
        reply = response.read()
        if response.status != 200:
            raise RuntimeError(f"{route} answered {response.status}: {reply[:200]!r}")
        return json.loads(reply)

    def close(self) -> None:
        self._connection.close()


@contextmanager
def serving(stores: Mapping[str, Path]) -> Iterator[tuple[int, dict[str, str]]]:
    """The port, and a key for each store."""
    with tempfile.TemporaryDirectory(prefix="quoth-speed-") as folder:
        settings = {"QUOTH_EMBEDDING_MODEL": DEFAULT_MODEL, "QUOTH_LOG_LEVEL": "warning"}
        server = Server(Path(folder), **settings)
        keys = {name: _add_project(server, name, path) for name, path in stores.items()}
        with server:
            for key in keys.values():
                _await_model(server, key)
            yield server.port, keys


def _add_project(server: Server, name: str, store: Path) -> str:
    slug, key = server.create_project(name)
    (file := project_file(server.data, slug)).parent.mkdir(exist_ok=True)
    shutil.copyfile(store, file)
    return key


def _await_model(server: Server, key: str) -> None:
    with closing(Client(server.port, key)) as client:
        eventually(lambda: client.call("status")["embeddings"]["status"] == "ready", WAIT_SECONDS)
