"""Three nodes under load, with real PostgreSQL, Redis, Litestream and S3, through every fault."""

import json
import shutil
import threading
from contextlib import contextmanager, suppress
from random import Random

import httpx
import pytest

from benchmarks.stress.ledger import Account
from tests.nodes.calls import get, is_complete, post
from tests.support.nodes import Cluster, on_disk, succeeded
from tests.support.server import eventually
from tests.support.workers import RedisServer, Worker

USERS = 2


class Load:
    """A client for each project, which writes and recalls for its users through any node."""

    def __init__(self, nodes, keys):
        self.nodes, self.keys = list(nodes), keys
        self.accounts = [[Account(n, user) for user in range(USERS)] for n in range(len(keys))]
        self.odd, self.quoting = [], 0
        self._stopping = threading.Event()

    @contextmanager
    def running(self):
        threads = [threading.Thread(target=self._act, args=[n]) for n in range(len(self.keys))]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            for thread in threads:
                thread.join()

    def told(self, project):
        """The texts that have been acknowledged, by id."""
        return {id: text for one in self.accounts[project] for id, text in one.held.copy().items()}

    def goes_on(self, *projects):
        wanted = {n: len(self.told(n)) + 2 for n in projects or range(len(self.keys))}
        eventually(lambda: all(len(self.told(n)) >= least for n, least in wanted.items()), 120)

    def _act(self, project):
        chance, headers = Random(project), {"Authorization": f"Bearer {self.keys[project]}"}
        with httpx.Client(headers=headers, timeout=90, trust_env=False) as http:
            while not self._stopping.wait(0.15):
                account, node = chance.choice(self.accounts[project]), chance.choice(self.nodes)
                with suppress(httpx.TransportError):
                    self._exchange(http, f"{node.url}/api/v1", account)

    def _exchange(self, http, url, account):
        record = {"text": account.mark("The harbour crane"), "user_id": account.user_id}
        written = http.post(f"{url}/records", json={"records": [record]})
        if written.is_success:
            account.held[written.json()["records"][0]["id"]] = record["text"]
        found = http.post(
            f"{url}/recall", json={"query": "harbour crane", "user_id": account.user_id}
        )
        self.quoting += "harbour" in found.text
        self.odd += account.strays(found.text)
        self.odd += [
            one.text for one in (written, found) if not one.is_success and one.status_code != 503
        ]


@pytest.fixture
def replica(s3):
    return s3.new_replica("three-nodes")


@pytest.fixture
def cluster(tmp_path, postgres, replica, default_model):
    with RedisServer(tmp_path) as redis:
        settings = replica.settings | {
            "QUOTH_REDIS_URL": redis.url,
            "QUOTH_EMBEDDING_MODEL": default_model,
            "QUOTH_JOB_LEASE_SECONDS": "5",
            "QUOTH_REPLICA_ERASURE_SECONDS": "1",
        }
        with Cluster(tmp_path, postgres, "abc", **settings) as running:
            worker = Worker(running.nodes[0].folder, running.nodes[0].environment)
            try:
                worker.start()
                yield running
            finally:
                worker.stop()


def replicated(load, replica, project):
    """What has been acknowledged, once all of it can be restored. Later writes are the window."""
    told = load.told(project)
    for account in load.accounts[project]:
        if last := [text for text in told.values() if not account.strays(text)][-1:]:
            eventually(lambda last=last: replica.latest_has(last[0]), 120)
    return told


def stored(node, key):
    found, cursor = {}, ""
    while cursor is not None:
        page = (
            get(node, key, f"records?limit=200{cursor and f'&cursor={cursor}'}")
            .raise_for_status()
            .json()
        )
        found |= {record["id"]: record["text"] for record in page["results"]}
        cursor = page["next"]
    return found


def test_no_fault_gives_a_wrong_result_a_second_owner_or_a_lost_write(cluster, replica):
    a, b, c = cluster
    slugs, keys = zip(*(node.create_project(f"On {node.name}") for node in cluster), strict=True)
    load, window = Load(cluster, keys), set()
    with load.running():
        load.goes_on()
        for to in "ba":
            succeeded(c.run("project", "move", slugs[0], to))
            assert cluster.holders(slugs[0]) == [to]
            load.goes_on()

        b.kill()
        load.goes_on(0, 2)
        b.start()
        load.goes_on()

        safe = replicated(load, replica, 1)
        shutil.rmtree(b.data.rename(b.folder / "lost"), ignore_errors=True)
        load.goes_on(0, 2)
        eventually(lambda: get(a, keys[1], "status").status_code == 503)
        window |= load.told(1).keys() - safe.keys()
        b.kill()
        shutil.rmtree(b.data, ignore_errors=True)
        assert "quoth recover" in b.run("serve", "--port", 0).stderr
        succeeded(b.run("recover"))
        b.start()
        load.goes_on()

        safe = replicated(load, replica, 2)
        load.nodes.remove(c)
        with c.paused():
            load.goes_on(0, 1)
            eventually(lambda: "is down" in get(a, keys[2], "status").text)
            window |= load.told(2).keys() - safe.keys()
            assert "can never write again" in succeeded(a.run("recover", "c"))
        load.nodes.append(c)
        load.goes_on()
        late = post(
            c, keys[2], "records", records=[{"text": "Xylophone lessons.", "user_id": "bo"}]
        )
        late.raise_for_status()

    assert (load.odd, load.quoting > 0) == ([], True)
    for project, key in enumerate(keys):
        kept = {id: text for id, text in load.told(project).items() if id not in window}
        assert kept.items() - stored(c, key).items() == set()
        eventually(lambda key=key: not get(a, key, "status").json()["jobs"]["pending"], 180)
    assert a.placement() == dict(zip(slugs, "aba", strict=True))
    assert (bool(on_disk(a.data, "Xylophone")), on_disk(c.data, "Xylophone")) == (True, [])

    eventually(lambda: replica.latest_has("Xylophone"))
    receipt = post(b, keys[2], "erasures", user_id="bo", reason="Asked").json()
    eventually(lambda: is_complete(c, keys[2], receipt), 120)
    assert not replica.can_restore("Xylophone")

    c.stop()
    assert "has been replaced" in c.run("serve", "--port", 0).stderr
    for node in (a, b):
        checks = json.loads(node.run("doctor", "--full", "--json").stdout)["checks"]
        assert [check for check in checks if check["status"] == "failed"] == []
