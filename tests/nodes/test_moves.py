import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from itertools import count

import httpx
import pytest

from tests.nodes.calls import erase, findings, get, post, remember, texts
from tests.support.nodes import Cluster, on_disk, succeeded
from tests.support.server import QUOTH, Server, eventually
from tests.support.stores import Replica

# `quoth`, killed just after one step of a move.
DYING = """
import os, sys
from quoth import cli
from quoth.server import startup
startup.configure()
from memory.services.nodes import placement, receiving, sending
owner, _, name = sys.argv.pop(1).rpartition(".")
whole = getattr(owner := eval(owner), name)
def dying(*given, **named):
    whole(*given, **named)
    os.kill(os.getpid(), 9)
setattr(owner, name, dying)
cli.main()
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres):
    with Cluster(tmp_path_factory.mktemp("moves"), postgres) as running:
        yield running


@contextmanager
def writing(nodes, key):
    """Gives the texts that have been acknowledged, through any of the nodes."""
    told, odd, stopping = set(), [], threading.Event()

    def write(node):
        with node.client(key) as api:
            for number in count():
                record = {"text": f"Zanzibar note {number} by {node.name}", "user_id": "ana"}
                with suppress(httpx.TransportError):
                    if (reply := api.post("records", json={"records": [record]})).is_success:
                        told.add(record["text"])
                    elif reply.status_code != 503:
                        odd.append(reply.text)
                if stopping.wait(0.03):
                    return

    threads = [threading.Thread(target=write, args=[node]) for node in nodes]
    for thread in threads:
        thread.start()
    try:
        eventually(lambda: told)
        yield told
    finally:
        stopping.set()
        for thread in threads:
            thread.join()
    assert odd == []


def test_a_project_in_use_moves_there_and_back(cluster):
    a, b = cluster
    slug, key = a.create_project("Travels")
    remember(a, key, *(f"Page {n}. " + "Long ago and far away. " * 900 for n in range(150)))
    with writing(cluster, key) as told:
        for asked, to, left in [(a, b, a), (a, a, b), (b, b, a)]:
            assert f"now on {to.name}" in succeeded(asked.run("project", "move", slug, to.name))
            assert (cluster.holders(slug), on_disk(left.data, "Zanzibar")) == ([to.name], [])
            eventually(lambda before=len(told): len(told) > before + 3)  # noqa: B008
    assert told <= texts(a, key)
    checks = json.loads(succeeded(b.run("doctor", "--full", "--json")))["checks"]
    assert [
        one["check"] for one in checks if one["project"] == slug and one["status"] != "ok"
    ] == []
    assert "already on b" in succeeded(a.run("project", "move", slug, "b"))
    assert "no node c. They are: a, b" in a.run("project", "move", slug, "c").stderr
    erase(a, key, user_id="ana")


def test_limits_and_waiting_uploads_move_with_it(cluster):
    a, b = cluster
    slug, key = a.create_project("Luggage")
    options = ["--project", slug, "--requests-per-minute", 1000, "--json"]
    slow = json.loads(succeeded(a.run("key", "create", *options)))["key"]
    with a.client(key) as api:
        sent = {"content": b'{"text": "Packed."}', "params": {"name": "a.jsonl", "user_id": "ana"}}
        route = f"imports/{api.post('imports', **sent).raise_for_status().json()['id']}"
    eventually(lambda: get(a, key, route).json()["status"] == "ready")
    before = get(a, slow, "status").headers
    succeeded(a.run("project", "move", slug, "b"))
    after = get(b, slow, "status").headers
    assert (after["X-RateLimit-Remaining"], after["X-RateLimit-Reset"]) == (
        "998",
        before["X-RateLimit-Reset"],
    )
    post(a, key, f"{route}/start").raise_for_status()
    eventually(lambda: get(a, key, "status").json()["records"])


@pytest.mark.parametrize(
    ("victim", "step", "owner"),
    [
        ("b", "receiving.take", "a"),
        ("b", "receiving.close_move", "a"),
        ("a", "sending._Shipment._close", "a"),
        ("a", "placement.change", "a"),
        ("a", "sending._Shipment._hand_over", "b"),
    ],
)
def test_a_kill_at_any_step_leaves_one_owner(cluster, victim, step, owner):
    a, b = cluster
    slug, key = a.create_project(step)
    dying = a if victim == "a" else b
    dying.stop()
    dying.command = (sys.executable, "-c", DYING, step)
    dying.start().command = QUOTH
    eventually(lambda: get(b, key, "status").is_success)
    with writing(cluster, key) as told:
        done = b.run("project", "move", slug, "b")
        assert (dying.process.wait(60), done.returncode) == (-9, int(owner == "a")), done.stderr
        dying.start()
        eventually(lambda before=len(told): len(told) > before + 3)  # noqa: B008
    eventually(lambda: cluster.holders(slug) == [owner])
    assert (cluster.owner(slug), told - texts(a, key)) == (owner, set())


def test_a_copy_stays_while_the_supposed_owner_lacks_the_file(cluster):
    """As when PostgreSQL has been restored to before a move."""
    a, b = cluster
    slug, key = a.create_project("Rolled back")
    remember(a, key, "The only copy.")
    assert eventually(lambda: get(a, key, "usage").is_success)
    place = """UPDATE accounts_project SET node_id = (SELECT id FROM accounts_node WHERE name = %s)
        WHERE slug = %s"""
    cluster.ask(place, "b", slug)
    eventually(lambda: "file is missing" in post(a, key, "records", records=[{"text": "Hi"}]).text)
    assert slug in findings(a)["node copies"]["detail"]
    assert cluster.holders(slug) == ["a"]
    cluster.ask(place, "a", slug)
    assert texts(b, key) == {"The only copy."}


def test_a_replicated_project_does_not_go_to_a_node_without_the_replica(tmp_path, postgres):
    cluster = Cluster(tmp_path, postgres, "a")
    copying = cluster.add("b", **Replica.in_folder(tmp_path / "replica").settings)
    with cluster:
        slug, _ = copying.create_project()
        assert "has no QUOTH_REPLICA_URL" in copying.run("project", "move", slug, "a").stderr
        assert cluster.owner(slug) == "b"


def test_backup_and_restore_cover_every_node(tmp_path, postgres):
    with Cluster(tmp_path, postgres) as cluster:
        a, b = cluster
        (_, ours), (_, theirs) = a.create_project("Ours"), b.create_project("Theirs")
        remember(a, ours, "Kept on a.")
        _, secret = remember(a, theirs, "Kept on b.", "Quixotic secret.")
        backup = tmp_path / "all.zip"
        assert "Projects: 2. Records: 3." in succeeded(a.run("backup", backup))
        erase(a, theirs, ids=[secret])
        remember(a, theirs, "Too late.")
        remember(b, b.create_project("Newer")[1], "Xylophone lessons.")

        a.stop()
        b.stop()
        assert "node b, which is down" in a.run("backup", tmp_path / "part.zip").stderr
        assert "on the node b cannot be read" in a.run("restore", backup, "--yes").stderr
        b.start()
        assert "Records erased again: 1." in succeeded(a.run("restore", backup, "--yes"))
        a.start()
        eventually(lambda: cluster.owner("theirs") == "b" and cluster.holders("theirs") == ["b"])
        assert (texts(b, ours), texts(a, theirs)) == ({"Kept on a."}, {"Kept on b."})
        eventually(lambda: not on_disk(b.data, "Xylophone"))
        assert on_disk(a.data, "Quixotic") + on_disk(b.data, "Quixotic") == []

    with Server(tmp_path / "alone") as alone:
        alone.stop()
        succeeded(alone.run("restore", backup, "--yes"))
        assert texts(alone.start(), ours) == {"Kept on a."}


def test_an_interrupted_move_says_where_the_project_is(cluster):
    a, b = cluster
    slug, key = a.create_project("Interrupted")
    remember(a, key, "Staying.")
    rows = """SELECT 1 FROM accounts_move JOIN accounts_project p ON p.id = project_id
        WHERE slug = %s"""
    command = [*QUOTH, "project", "move", slug, "b"]
    seen = "UPDATE accounts_node SET seen_at = now() + interval '1 minute' WHERE name = 'b'"
    with b.paused():  # Up, and taking nothing, so the move cannot end first.
        move = subprocess.Popen(command, env=a.environment, stderr=subprocess.PIPE, text=True)
        eventually(lambda: cluster.ask(seen) or cluster.ask(rows, slug))
        move.send_signal(signal.SIGINT)
        said = move.communicate(timeout=60)[1]
    assert f"{slug} is on a." in said
    assert texts(a, key) == {"Staying."}


def test_a_recovery_that_names_the_wrong_node_retires_none(tmp_path, postgres):
    a, b, c = Cluster(tmp_path, postgres, "abc")
    slug, _ = c.create_project()
    succeeded(b.run("project", "list"))
    assert f"no project {slug}" in a.run("recover", "b", "--project", slug).stderr
    succeeded(b.run("project", "list"))
