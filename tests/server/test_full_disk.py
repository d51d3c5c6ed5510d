"""A server that is restarted on a small disk of its own, which is full."""

import sys

import pytest

from tests.support import confined
from tests.support.server import QUOTH, Server

SIZE = 16 * 1024**2
# The control plane has a write-ahead log only where Python's SQLite is recent.
WITH_RECENT_SQLITE = (
    *(sys.executable, "-c"),
    "import runpy, sqlite3; sqlite3.sqlite_version_info = (3, 51, 3); runpy.run_module('quoth')",
)


def write(api, text):
    return api.post("records", json={"records": [{"text": text}]})


def recalled(api, query):
    reply = api.post("recall", json={"query": query})
    assert reply.status_code == 200, reply.text
    return [hit["text"] for hit in reply.json()["hits"]]


@pytest.mark.parametrize(
    ("ending", "command"), [("stop", QUOTH), ("kill", QUOTH), ("stop", WITH_RECENT_SQLITE)]
)
def test_it_starts_and_recalls_and_writes_again_once_there_is_room(tmp_path, ending, command):
    (tmp_path / "data").mkdir()
    with confined.small_disk(tmp_path / "data", SIZE) as (inside, disk):
        server = Server(tmp_path, command=(*inside, *command))
        _, key = server.create_project()
        with server, server.client(key) as api:
            assert write(api, "I keep bees.").status_code == 201
            getattr(server, ending)()
        for index in disk.rglob("*-shm"):  # A crash leaves it, and its room would be used again.
            index.unlink()
        with pytest.raises(OSError, match="No space left"):
            (disk / "filler").write_bytes(bytes(SIZE))

        with server, server.client(key) as api:
            assert recalled(api, "bees") == ["I keep bees."]
            refused = write(api, "I keep wasps.")
            assert (refused.status_code, refused.json()["error"]["code"]) == (507, "disk_full")
            assert recalled(api, "bees") == ["I keep bees."]
            assert api.get("records").json()["count"] == 1

            (disk / "filler").unlink()
            assert write(api, "I keep ants.").status_code == 201
            assert recalled(api, "ants") == ["I keep ants."]


def test_it_starts_and_recalls_under_a_limit_on_file_size(tmp_path):
    with Server(tmp_path) as server, server.client(key := server.create_project()[1]) as api:
        write(api, "I keep bees.")
    server.command = ("sh", "-c", 'ulimit -f 16; exec "$@"', "sh", *QUOTH)
    with server, server.client(key) as api:
        assert recalled(api, "bees") == ["I keep bees."]
        assert write(api, "I keep wasps.").status_code == 507
