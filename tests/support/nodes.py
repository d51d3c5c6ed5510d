"""Real servers on loopback that share one PostgreSQL."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from tests.support.byte_scan import holds
from tests.support.server import Server, free_port

TOKEN = "node-token-" * 4


def descendants(pid):
    found = []
    for listed in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += map(int, listed.read_text().split())
    return [one for child in found for one in (child, *descendants(child))]


def on_disk(folder, word):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return [path.name for path in files if holds(path, word.lower().encode())]


def succeeded(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Node(Server):
    def __init__(self, folder, name, **settings):
        url = f"http://127.0.0.1:{free_port()}"
        super().__init__(folder, **{"QUOTH_NODE": name, "QUOTH_NODE_URL": url, **settings})
        self.name, self.url = name, url

    @contextmanager
    def paused(self):
        """With its Litestream, as a frozen machine is."""
        processes = [self.process.pid, *descendants(self.process.pid)]
        try:
            for pid in processes:
                os.kill(pid, signal.SIGSTOP)
            yield
        finally:
            for pid in processes:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGCONT)

    def placement(self):
        listed = json.loads(succeeded(self.run("project", "list", "--json")))
        return {project["slug"]: project["node"] for project in listed}


class Cluster:
    """Use it in a `with` block, which starts its nodes all at once."""

    def __init__(self, folder, postgres, names="ab", **settings):
        self.folder, self.postgres, self.database = folder, postgres, f"quoth_{uuid4().hex}"
        self.settings = {
            "QUOTH_DATABASE_URL": postgres.new_database(self.database),
            "QUOTH_NODE_TOKEN": TOKEN,
            "QUOTH_SECRET_KEY": "secret-key-" * 5,
            **settings,
        }
        self.nodes = []
        for name in names:
            self.add(name)

    def __enter__(self):
        try:
            with ThreadPoolExecutor() as pool:
                list(pool.map(Node.start, self.nodes))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        with ThreadPoolExecutor() as pool:
            list(pool.map(Node.stop, self.nodes))

    def __iter__(self):
        return iter(self.nodes)

    def add(self, name, **settings):
        """With a new data folder. It is not started."""
        folder = self.folder / f"{name}-{len(self.nodes)}"
        self.nodes.append(Node(folder, name, **self.settings | settings))
        return self.nodes[-1]

    def ask(self, sql, *values):
        with self.postgres.connect(self.database) as connection:
            cursor = connection.execute(sql, values)
            return cursor.fetchall() if cursor.description else None

    def owner(self, slug):
        sql = """SELECT n.name FROM accounts_project p JOIN accounts_node n ON n.id = p.node_id
            WHERE slug = %s"""
        return self.ask(sql, slug)[0][0]

    def holders(self, slug, project=None):
        """The names of the nodes that have any file of the project."""
        project = project or self.ask("SELECT id FROM accounts_project WHERE slug = %s", slug)[0][0]
        return [node.name for node in self if any(node.data.glob(f"projects/*{project}*"))]
