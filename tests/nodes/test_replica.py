"""One server with a replica."""

import os
import shutil
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from uuid import uuid4

import pytest

from tests.nodes.calls import erase, findings, get, is_complete, problems, remember, texts
from tests.support.nodes import descendants, on_disk, succeeded
from tests.support.server import Server, eventually, is_running, project_file
from tests.support.stores import Replica

SHORT_DAYS = """
from quoth import cli
from quoth.server import startup
startup.configure()
from memory.services.replica import copies
copies.GENERATION_SECONDS = 3
cli.main()
"""


def served(folder, replica, **settings):
    return Server(folder, **{**replica.settings, "QUOTH_REPLICA_ERASURE_SECONDS": "1", **settings})


def organization_key(server, slug):
    return succeeded(server.run("key", "create-for-organization", "--project", slug)).split()[-1]


def litestreams(server):
    found = descendants(server.process.pid)
    return [pid for pid in found if Path(f"/proc/{pid}/comm").read_text() == "litestream\n"]


@pytest.fixture
def replica(tmp_path):
    return Replica.in_folder(tmp_path / "replica")


def test_one_command_rebuilds_a_lost_server(tmp_path, s3):
    replica = s3.new_replica("rebuilt")
    with served(tmp_path, replica) as server:
        browser = server.sign_up("First")
        slug, key = server.create_project()
        remember(server, key, "I keep bees in Porto.")
        eventually(lambda: replica.latest_has("bees in Porto"))
        eventually(lambda: "0 s behind" in findings(server)["replica"]["detail"])
        (child,) = litestreams(server)
        server.kill()
        eventually(lambda: not is_running(child))
        shutil.rmtree(server.data)

        # A supervisor starts it again on the empty disk, before anyone has looked.
        held = replica.files("control")
        server.start()
        eventually(lambda: "another installation's" in server.log)
        assert "is running" in server.run("recover").stderr
        server.stop()
        assert replica.files("control") == held

        assert f"Recovered {slug}. Records: 1." in succeeded(server.run("recover"))
        assert texts(server.start(), key) == {"I keep bees in Porto."}
        assert browser.get(f"/p/{slug}/records/").status_code == 200
        assert "Nothing is missing" in succeeded(server.run("recover"))
        remember(server, key, "And goats.")
        eventually(lambda: replica.latest_has("And goats"))


def test_all_is_recovered_after_many_checkpoints_under_load(tmp_path, replica):
    told, stopping = set(), threading.Event()
    with served(tmp_path, replica, QUOTH_WORKERS="2") as server:
        server.sign_up("First").close()
        slug, key = server.create_project()
        owner = organization_key(server, slug)
        logs = [Path(f"{project_file(server.data, slug)}-wal"), server.data / "control.db-wal"]
        get(server, key, "status")
        names = [f"projects/{project_file(server.data, slug).stem}", "control"]
        first = [eventually(partial(replica.generations, name)) for name in names]

        def write(name):
            with server.client(key) as api, server.client(owner) as managing:
                while not stopping.wait(0.08):
                    text = f"Note {uuid4()} " + "of some length " * 50
                    api.post("records", json={"records": [{"text": text}]}).raise_for_status()
                    told.add(text)
                    managing.post(f"projects/{slug}/keys", json={"name": name}).raise_for_status()

        with ThreadPoolExecutor(3) as pool:
            writers = [pool.submit(write, name) for name in "abc"]
            try:
                salts = [
                    set() for _ in logs
                ]  # A log gets a new one each time that it begins again.

                def have_begun_again():
                    for seen, log in zip(salts, logs, strict=True):
                        with log.open("rb") as file:
                            seen.add(file.read(24)[16:])
                    return min(map(len, salts)) > 3 or any(one.done() for one in writers)

                eventually(have_begun_again, 300)
            finally:
                stopping.set()
        assert [one.result() for one in writers] == [None] * 3
        assert [replica.generations(name) for name in names] == first
        keys = get(server, owner, f"projects/{slug}/keys").json()["count"]
        server.stop()
        shutil.rmtree(server.data)
        succeeded(server.run("recover"))
        assert told - texts(server.start(), key) == set()
        assert get(server, owner, f"projects/{slug}/keys").json()["count"] == keys
        succeeded(server.run("doctor", "--full"))


def test_an_old_generation_is_replaced(tmp_path, replica):
    server = served(tmp_path, replica)
    server.command = (sys.executable, "-c", SHORT_DAYS)
    with server:
        _, key = server.create_project()
        remember(server, key, "On the first day.")
        (first,) = eventually(replica.generations)
        eventually(lambda: remember(server, key, "Later.") and first not in replica.generations())
        eventually(lambda: replica.latest_has("On the first day"))


def test_a_receipt_is_complete_only_when_no_restore_can_bring_the_words_back(tmp_path, s3):
    replica = s3.new_replica("erased")
    with served(tmp_path, replica) as server:
        _, key = server.create_project()
        secret, _ = remember(server, key, "Quixotic secret.", "Harmless remark.")
        eventually(lambda: replica.latest_has("Quixotic"))

        s3.pause()
        try:
            receipt = erase(server, key, ids=[secret])
            remember(server, key, "Written meanwhile.")
            eventually(lambda: problems(server, key) == ["replica_behind"])
            assert get(server, key, f"{server.url}/readyz").json()["status"] == "degraded"
            assert texts(server, key) == {"Harmless remark.", "Written meanwhile."}
            assert not is_complete(server, key, receipt)
        finally:
            s3.resume()
        eventually(lambda: is_complete(server, key, receipt), 120)
        assert (replica.can_restore("Quixotic"), on_disk(server.data, "Quixotic")) == (False, [])
        assert replica.can_restore("Written meanwhile")
        eventually(lambda: not problems(server, key))


def test_many_erasures_share_a_copy_and_outlast_a_crash(tmp_path, replica):
    with served(tmp_path, replica, QUOTH_REPLICA_ERASURE_SECONDS="3600") as server:
        _, key = server.create_project()
        first, *others = remember(server, key, *(f"Quixotic secret {n}." for n in range(20)))
        eventually(lambda: replica.latest_has("Quixotic"))
        receipt = erase(server, key, ids=[first])
        eventually(lambda: is_complete(server, key, receipt))
        (generation,) = replica.generations()
        receipts = [erase(server, key, ids=[one]) for one in others]
        eventually(lambda: "Erasures waiting: 19" in findings(server)["replica"]["detail"])
        assert replica.generations() == [generation]
        assert not any(is_complete(server, key, receipt) for receipt in receipts)

        server.kill()
        server.start()
        eventually(lambda: is_complete(server, key, receipts[0]))
        assert all(is_complete(server, key, receipt) for receipt in receipts)
        assert (len(replica.generations()), replica.can_restore("Quixotic")) == (1, False)


def test_a_bucket_that_keeps_deleted_objects_completes_no_erasure(tmp_path, s3):
    replica = s3.new_replica("versioned", versioned=True)
    with served(tmp_path, replica) as server:
        _, key = server.create_project()
        receipt = erase(server, key, ids=remember(server, key, "Quixotic secret."))
        eventually(
            lambda: "Erasures waiting: 1. The bucket keeps" in findings(server)["replica"]["detail"]
        )
        assert not is_complete(server, key, receipt)


def test_a_lost_or_damaged_file_does_not_replace_its_copy(tmp_path, replica):
    with served(tmp_path, replica) as server:
        (lost, lost_key), (hurt, hurt_key) = server.create_project("A"), server.create_project("B")
        for key in (lost_key, hurt_key):
            remember(server, key, "Worth keeping.")
        eventually(lambda: len(replica.generations()) == 2)
        server.stop()
        project_file(server.data, lost).unlink()
        with (file := project_file(server.data, hurt)).open("r+b") as damaged:
            damaged.seek(file.stat().st_size // 2)
            damaged.write(b"\xff" * 40_000)
        held = replica.generations()

        server.start()
        assert "Run `quoth recover`" in get(server, lost_key, "records").text
        eventually(lambda: "is damaged" in findings(server)["replica"]["detail"])
        assert replica.generations() == held
        server.stop()
        file.unlink()
        succeeded(server.run("recover"))
        server.start()
        assert texts(server, lost_key) == texts(server, hurt_key) == {"Worth keeping."}


def test_it_mends_itself_and_forgets_a_deleted_project(tmp_path, replica):
    with served(tmp_path, replica) as server:
        server.sign_up("First").close()
        slug, key = server.create_project()
        os.kill(eventually(lambda: litestreams(server))[0], signal.SIGKILL)
        remember(server, key, "After a crash.")
        eventually(lambda: replica.latest_has("After a crash"))
        (tmp_path / "replica").rename(tmp_path / "elsewhere")
        eventually(lambda: replica.latest_has("After a crash"))

        owner = organization_key(server, slug)
        project = project_file(server.data, slug).stem
        with server.client(owner) as api:
            api.request("DELETE", f"projects/{slug}", json={"reason": "Over"}).raise_for_status()
        eventually(lambda: not replica.files(f"projects/{project}"))
        eventually(lambda: not any(server.data.rglob(f"*{project}*")))


def test_a_control_plane_that_has_moved_to_postgres_leaves_the_replica(tmp_path, replica, postgres):
    with served(tmp_path / "old", replica) as server:
        _, key = server.create_project()
        eventually(lambda: replica.files("control"))
    succeeded(server.run("backup", tmp_path / "moved.zip"))
    moved = served(tmp_path / "new", replica, QUOTH_DATABASE_URL=postgres.new_database("moved"))
    succeeded(moved.run("restore", tmp_path / "moved.zip"))
    with moved:
        remember(moved, key, "On PostgreSQL now.")
        eventually(lambda: replica.latest_has("On PostgreSQL now") and not replica.files("control"))


def test_without_its_replica_a_server_finishes_erasures_by_itself(tmp_path, replica):
    with served(tmp_path, replica, QUOTH_REPLICA_ERASURE_SECONDS="3600") as server:
        _, key = server.create_project()
        first, second = remember(server, key, "One.", "Quixotic secret.")
        receipt = erase(server, key, ids=[first])
        eventually(lambda: is_complete(server, key, receipt))
        receipt = erase(server, key, ids=[second])
    with Server(tmp_path) as server:
        eventually(lambda: is_complete(server, key, receipt))
        assert ("Delete the replica" in server.log, on_disk(server.data, "Quixotic")) == (True, [])


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("/mnt/replica", "must be like file:///"),
        ("s3://key:hunter2@bucket/path", "must be like file:///"),
        ("file:///mnt/my replica", "letters, digits"),
        ("file://{data}/replica", "inside the data folder"),
        ("file://{data}-replica", "needs Litestream"),
    ],
)
def test_a_replica_that_cannot_be_kept_is_refused(tmp_path, url, cause):
    server = Server(tmp_path, QUOTH_REPLICA_URL=url.format(data=tmp_path / "data"), PATH="")
    done = server.run("serve", "--port", 0)
    assert (done.returncode, cause in done.stderr, "hunter2" in done.stderr) == (1, True, False)
