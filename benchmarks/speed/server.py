"""A real `quoth serve` on loopback, whose projects hold the prepared stores."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from uuid import UUID

import apsw

HOST = "127.0.0.1"
START_SECONDS = 120
QUOTH = [sys.executable, "-m", "quoth"]


class Client:
    """One connection, kept open."""

    def __init__(self, port: int, key: str) -> None:
        self._connection = HTTPConnection(HOST, port, timeout=START_SECONDS)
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
        # None of the caller's own settings, which might point at a live database.
        env = {name: value for name, value in os.environ.items() if not name.startswith("QUOTH_")}
        env |= {"QUOTH_DATA_DIR": folder, "QUOTH_LOG_LEVEL": "warning"}
        keys = {name: _add_project(name, path, env) for name, path in stores.items()}
        with socket.create_server((HOST, 0)) as free:
            port = free.getsockname()[1]
        command = [*QUOTH, "serve", "--host", HOST, "--port", str(port)]
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as server:
            try:
                for key in keys.values():
                    _await_model(server, port, key)
                yield port, keys
            finally:
                server.terminate()


def _add_project(name: str, store: Path, env: dict[str, str]) -> str:
    command = [*QUOTH, "project", "create", name, "--json"]
    created = json.loads(subprocess.check_output(command, env=env))
    data = Path(env["QUOTH_DATA_DIR"])
    with closing(apsw.Connection(str(data / "control.db"))) as db:
        sql = "SELECT id FROM accounts_project WHERE slug = ?"
        project = UUID(db.execute(sql, (created["project"],)).get)
    (data / "projects").mkdir(exist_ok=True)
    shutil.copyfile(store, data / "projects" / f"{project}.db")
    return str(created["key"])


def _await_model(server: "subprocess.Popen[bytes]", port: int, key: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionError), closing(Client(port, key)) as client:
            if client.call("status")["embeddings"]["status"] == "ready":
                return
        time.sleep(0.2)
    raise RuntimeError("The server did not start, or could not load its model.")
