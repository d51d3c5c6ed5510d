"""Litestream, and a real S3 store on loopback."""

import json
import os
import re
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from tests.support import outside
from tests.support.byte_scan import holds
from tests.support.server import eventually

INSTALLED = Path(__file__).parents[1] / "nodes" / ".programs" / "bin"
KEYS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_PROXY": "127.0.0.1",
}


def program(name):
    return outside.program(str(INSTALLED / name), name)


def generation_of(path):
    return re.match(r".*?\dZ", path)[0]


class Replica:
    """A place for one, and what its holder could read there without Quoth."""

    def __init__(self, url, objects):
        self.url, self._objects = url, objects
        path = os.pathsep.join([os.environ["PATH"], str(Path(program("litestream")).parent)])
        self.settings = KEYS | {"QUOTH_REPLICA_URL": url, "PATH": path}

    @classmethod
    def in_folder(cls, folder):
        from obstore.store import LocalStore

        return cls(f"file://{folder}", LocalStore(folder, mkdir=True))

    def files(self, prefix="projects"):
        return [found["path"] for found in self._objects.list(prefix).collect()]

    def generations(self, prefix="projects"):
        return sorted({generation_of(path) for path in self.files(prefix)})

    def latest_has(self, word):
        return any(self._restores(word, generation) for generation in self.generations())

    def can_restore(self, word):
        """Whether a restore to any transaction of any generation brings the word back."""
        logs = [path for path in self.files() if path.endswith(".ltx")]
        points = sorted({(generation_of(path), path[-20:-4]) for path in logs})
        found = {self._restores(word, generation, "-txid", last) for generation, last in points}
        assert found != {None}, "nothing could be restored"
        return True in found

    def _restores(self, word, generation, *options):
        """None if there is no such point any more."""
        environment = os.environ | KEYS
        environment.pop("AWS_CA_BUNDLE", None)
        base, mark, query = self.url.partition("?")
        with tempfile.TemporaryDirectory() as folder:
            source, copy = f"{base}/{generation}{mark}{query}", Path(folder, "copy")
            command = [program("litestream"), "restore", *options, "-o", copy, source]
            if subprocess.run(command, env=environment, capture_output=True).returncode:
                return None
            return holds(copy, word.lower().encode())


class S3:
    """SeaweedFS. Use it in a `with` block."""

    def __init__(self, folder):
        self.folder = folder
        with ExitStack() as held:
            bound = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(8)]
            self._ports = [one.getsockname()[1] for one in bound]
        self.endpoint = f"http://127.0.0.1:{self._ports[0]}"
        self._http = httpx.Client(base_url=self.endpoint, trust_env=False, timeout=60)

    def __enter__(self):
        parts = ("s3", "master", "volume", "filer")
        names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        actions = ["Admin", "Read", "Write", "List"]
        keys = [{"accessKey": "test", "secretKey": "test"}]
        people = [{"name": "test", "credentials": keys}, {"name": "anonymous"}]
        config = self.folder / "s3.json"
        config.write_text(
            json.dumps({"identities": [one | {"actions": actions} for one in people]})
        )
        options = [
            *(f"-{name}={port}" for name, port in zip(names, self._ports, strict=True)),
            *("-ip=127.0.0.1", "-s3", "-s3.port.iceberg=0", "-master.telemetry=false"),
            *("-master.volumeSizeLimitMB=64", "-volume.max=500", "-master.peers=none"),
            *(f"-dir={self.folder}", f"-s3.config={config}"),
        ]
        with (self.folder / "s3.log").open("w") as log:
            command = [program("weed"), "server", *options]
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def new_replica(self, bucket, *, versioned=False):
        from obstore.store import S3Store

        def is_ready():
            assert self.process.poll() is None, (self.folder / "s3.log").read_text()
            with suppress(httpx.TransportError):
                self._http.put(bucket)
                return self._http.put(f"{bucket}/ready", content=bytes(2**21)).is_success
            return False

        eventually(is_ready, 120)
        if versioned:
            body = "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"
            self._http.put(f"{bucket}?versioning", content=body).raise_for_status()
        objects = S3Store(
            bucket,
            prefix="quoth",
            endpoint=self.endpoint,
            skip_signature=True,
            client_options={"allow_http": True},
        )
        return Replica(f"s3://{bucket}/quoth?endpoint={self.endpoint}", objects)
