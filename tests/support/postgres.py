"""A PostgreSQL cluster of its own, on a socket in a temporary folder.

`python -m tests.support.postgres ARGS` runs pytest with the control plane on one.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

from tests.support import outside
from tests.support.server import eventually


def program(name):
    """Debian keeps the server's programs off the PATH."""
    return outside.program(name, *map(str, Path("/usr/lib/postgresql").glob(f"*/bin/{name}")))


class Postgres:
    """Use it in a `with` block."""

    def __enter__(self):
        outside.package("psycopg")
        initdb = program("initdb")
        self.folder = Path(tempfile.mkdtemp(prefix="quoth-postgres-"))
        self.how = {"cwd": self.folder}
        if os.geteuid() == 0:  # It refuses to run as root.
            shutil.chown(self.folder, "nobody")
            self.how["user"] = "nobody"
        options = ["--username=quoth", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run([initdb, *options, "data"], check=True, capture_output=True, **self.how)
        return self.start()

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = ["-D", "data", "-k", self.folder, "-c", "listen_addresses=", "-c", "fsync=off"]
        log = self.folder / "postgres.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [program("postgres"), *options], stderr=output, **self.how
            )
        eventually(lambda: "ready to accept" in log.read_text() or self.process.poll())
        assert self.process.poll() is None, log.read_text()
        return self

    def stop(self):
        self.process.send_signal(signal.SIGINT)  # It does not wait for clients to leave.
        self.process.wait(timeout=60)

    def url(self, database="postgres"):
        return f"postgresql://quoth@/{database}?host={quote(str(self.folder))}"

    def connect(self, database="postgres"):
        import psycopg

        return psycopg.connect(self.url(database), autocommit=True)

    def new_database(self, name):
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


if __name__ == "__main__":
    with Postgres() as cluster:
        environment = os.environ | {"TEST_DATABASE_URL": cluster.url()}
        sys.exit(subprocess.call([sys.executable, "-m", "pytest", *sys.argv[1:]], env=environment))
