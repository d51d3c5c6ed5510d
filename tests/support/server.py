"""A real `quoth serve` on loopback, and the real command line beside it."""

import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from uuid import UUID

import httpx
import pytest

QUOTH = (sys.executable, "-m", "quoth")


def eventually(check, seconds=60):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def is_running(pid):
    """A zombie has closed its files, once its last thread has gone."""
    with suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text()
        return "(zombie)" not in status or "Threads:\t1\n" not in status
    return False


def project_file(data, slug):
    """Where that data folder keeps the project's memory."""
    with closing(sqlite3.connect(data / "control.db", timeout=20)) as db:
        ((project,),) = db.execute("SELECT id FROM accounts_project WHERE slug = ?", [slug])
    return data / "projects" / f"{UUID(project)}.db"


class Server:
    """Use it in a `with` block. It has one process and no model, unless it is given QUOTH_WORKERS
    and QUOTH_EMBEDDING_MODEL. Empty, they are the defaults.

    It takes none of the caller's own settings, which might point at a live database.
    """

    def __init__(self, folder, *, command=QUOTH, arguments=(), **environment):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.data = folder / "data"
        self.command, self.arguments = command, arguments
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("QUOTH_")},
            "QUOTH_DATA_DIR": str(self.data),
            "QUOTH_EMBEDDING_MODEL": "none",
            "QUOTH_WORKERS": "1",
            **environment,
        }
        self.process = self.url = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *exception):
        self.stop()

    @property
    def port(self):
        return httpx.URL(self.url).port

    @property
    def log(self):
        return (self.folder / "server.log").read_text()

    @property
    def setup_link(self):
        return eventually(lambda: re.search(r"http\S+/setup/\w+", self.log))[0]

    def start(self):
        """A restart keeps the port."""
        port = str(self.port) if self.url else "0"
        with (self.folder / "server.log").open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", "--port", port, *self.arguments],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )

        def address():
            assert self.process.poll() is None, self.log
            return re.search(r"is at (http://\S+),", self.log)

        self.url = eventually(address)[1]
        httpx.get(f"{self.url}/healthz", timeout=60, trust_env=False).raise_for_status()
        return self

    def stop(self):
        if self.process is None:
            return None
        self.process.terminate()
        return self.process.wait(timeout=60)

    @property
    def workers(self):
        """The ids of the processes that a supervisor forked. Linux only."""
        pid = self.process.pid
        serving = []
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            with suppress(OSError):
                if b"\0serve\0" in Path(f"/proc/{child}/cmdline").read_bytes():
                    serving.append(int(child))
        return serving

    def kill(self):
        """As a crash would, with every process at once."""
        workers = self.workers if sys.platform == "linux" else []
        for pid in [self.process.pid, *workers]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()
        eventually(lambda: not any(map(is_running, workers)))

    def run(self, *arguments, input=None, cwd=None, **environment):
        """A `quoth` command, on this server's data folder."""
        return subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.environment | environment,
            cwd=cwd or self.folder,
            input=input or "",
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    def create_project(self, name="Support"):
        """Its slug and key."""
        done = self.run("project", "create", name, "--json")
        assert done.returncode == 0, done.stderr
        made = json.loads(done.stdout)
        return made["project"], made["key"]

    def sign_up(self, project):
        """Create the owner through the setup link. Gives a client that is signed in as them."""
        browser = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        browser.get(link := self.setup_link)
        owner = {"email": "o@example.com", "password": "correct horse battery"}
        browser.post(
            link,
            data=owner | {"organization": "Acme", "project": project},
            headers={"X-CSRFToken": browser.cookies["quoth_csrf"]},
        )
        return browser

    def client(self, key):
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.Client(
            base_url=f"{self.url}/api/v1", headers=headers, timeout=60, trust_env=False
        )


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, as starting takes seconds. Give each test a project or an end user of its own."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running
