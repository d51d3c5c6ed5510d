"""Litestream, as a child of this process, and told what to do over its control socket."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
from django.conf import settings
from filelock import lock_descriptor

from quoth.engine import waits
from quoth.engine.db import gate
from quoth.types.errors import StorageError

START_SECONDS = 30
STOP_SECONDS = 8
UNREGISTER_SECONDS = 10
SYNC_SECONDS = 6 * 3600  # A first copy is one sync.
# Its own rule: it checkpoints a log this long, or that of a file which has not changed for so long.
CHECKPOINT_FRAMES, CHECKPOINT_SECONDS = 1000, 60

OPTIONS = {
    "logging": {"level": "error"},
    "shutdown-sync-timeout": f"{STOP_SECONDS - 3}s",
    "levels": [{"interval": "5m"}],  # Each level of compaction uploads the whole file once more.
    # In effect never. One that a checkpoint overtakes is damaged, and a restore would prefer it.
    "snapshot": {"interval": f"{100 * 365 * 24}h"},
}


class ReplicaFault(StorageError):
    """Litestream or the store failed. The project's own file is as it was."""


def program() -> str:
    if sys.platform == "win32":
        raise ReplicaFault("A replica cannot be kept on Windows. Unset QUOTH_REPLICA_URL.")
    if found := shutil.which("litestream", path=os.pathsep.join(_places())):
        return found
    raise ReplicaFault("QUOTH_REPLICA_URL needs Litestream 0.5.10 or later on the PATH.")


def folder_of(file: Path) -> Path:
    """Litestream's own, with pages of the file that it has yet to send or compact."""
    return gate.path_of(file).parent


def restore(url: str, path: Path) -> None:
    command = [program(), "restore", "-integrity-check", "quick", "-o", str(path), url]
    done = subprocess.run(command, env=_environment(), capture_output=True, text=True)
    if done.returncode:
        raise ReplicaFault(f"Litestream says: {(done.stdout + done.stderr).strip()[-500:]}")


class Litestream:
    """It ends when this process does, however that ends."""

    def __init__(self) -> None:
        # Not in the data folder, as a socket's path must be short.
        self._folder = tempfile.TemporaryDirectory(prefix="quoth-")
        config, socket = (Path(self._folder.name, name) for name in ("config.yml", "socket"))
        config.write_text(json.dumps(OPTIONS | {"socket": {"enabled": True, "path": str(socket)}}))
        # It inherits this lock, so one that outlives its server is waited for.
        lock = os.open(settings.QUOTH_DATA_DIR / "litestream.lock", os.O_RDWR | os.O_CREAT)
        # It stops with its own child, which reads a pipe that only this process can write to.
        pipe, lifeline = os.pipe()
        self._lifeline = os.fdopen(lifeline, "wb")
        try:
            lock_descriptor(lock)
            self._process = subprocess.Popen(
                [program(), "replicate", "-config", config, "-exec", f"cat /dev/fd/{pipe}"],
                env=_environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[lock, pipe],
                start_new_session=True,  # Or Ctrl-C would stop it before the last writes.
            )
        finally:
            os.close(lock)
            os.close(pipe)
        said: deque[bytes] = deque(maxlen=1)
        threading.Thread(target=said.extend, args=[self._process.stdout], daemon=True).start()
        transport = httpx.HTTPTransport(uds=str(socket))
        self._http = httpx.Client(transport=transport, base_url="http://litestream")
        waits.until(lambda: socket.exists() or not self.is_running, START_SECONDS)
        if not socket.exists():
            self.kill()
            last = b"".join(said).decode(errors="replace").strip()
            raise ReplicaFault(f"Litestream did not start. It must be 0.5.10 or later. {last}")

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def register(self, file: Path, url: str) -> None:
        self._call("register", START_SECONDS, path=str(file), replica_url=url)

    def sync(self, file: Path) -> None:
        """When it returns, the store has all that was committed before it was called."""
        self._call("sync", SYNC_SECONDS, path=str(file), wait=True, timeout=SYNC_SECONDS)

    def read_log(self, file: Path, seconds: float) -> None:
        """Onto this disk. It then checkpoints the log, if that is long."""
        self._call("sync", seconds, path=str(file), wait=False)

    def unregister(self, file: Path) -> None:
        """When it returns, the file is closed. Nothing else ends a wait for a silent store."""
        try:
            self._call("unregister", UNREGISTER_SECONDS, path=str(file))
        except ReplicaFault:
            self.kill()

    def stop(self) -> None:
        """It first sends what it still has."""
        self._lifeline.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(STOP_SECONDS)
        self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._lifeline.close()
        self._process.wait()
        self._folder.cleanup()

    def _call(self, verb: str, seconds: float, **body: Any) -> None:
        try:
            reply = self._http.post(verb, json=body, timeout=seconds)
        except httpx.HTTPError as error:
            raise ReplicaFault(f"Litestream did not answer ({type(error).__name__}).") from None
        if not reply.is_success:
            raise ReplicaFault(f"Litestream says: {reply.text.strip()[:500]}")


def _places() -> list[str]:
    return [*os.get_exec_path(), str(Path(sys.executable).parent)]


def _environment() -> dict[str, str]:
    given = {name: value for name, value in os.environ.items() if not name.startswith("QUOTH_")}
    if bundle := given.pop("AWS_CA_BUNDLE", None):  # With that set, it cannot make an S3 client.
        given["SSL_CERT_FILE"] = bundle
    return given
