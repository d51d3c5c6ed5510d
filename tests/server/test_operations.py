"""Limits, counts and webhooks with two real server processes on one data folder."""

import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice

import pytest

from tests.support.receivers import Receiver
from tests.support.server import Server, eventually


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """The first is the elected one."""
    folder = tmp_path_factory.mktemp("operations")
    shared = {"QUOTH_DATA_DIR": str(folder / "one/data"), "QUOTH_WEBHOOK_NETWORKS": "127.0.0.1"}
    with Server(folder / "one", **shared) as one, Server(folder / "two", **shared) as two:
        one.key = one.create_project()[1]
        with closing(sqlite3.connect(one.data / "control.db")) as db, db:
            db.execute(
                "INSERT INTO memory_quota (project_id, records_per_month) "
                "SELECT id, 5 FROM accounts_project"
            )
        yield one, two


def test_a_rate_limit_and_its_counts_are_exact(servers):
    admin = servers[0].client(servers[0].key)
    key = admin.post("keys", json={"name": "Busy", "requests_per_minute": 40}).json()["key"]
    clients = islice(cycle([server.client(key) for server in servers]), 60)
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda client: client.post("recall", json={"query": "Hi"}), clients)
    assert Counter(reply.status_code for reply in replies) == {200: 40, 429: 20}

    def counts():
        shares = admin.get("usage/keys").json()["results"]
        return next(s["counts"] for s in shares if s["name"] == "Busy")

    eventually(lambda: counts()["requests"] >= 60)
    assert [counts()[name] for name in ("requests", "refused", "recalls")] == [60, 20, 40]


def test_writes_share_a_quota_and_reach_webhooks_past_a_slow_one_and_a_crash(servers):
    one, two = (server.client(servers[0].key) for server in servers)
    with Receiver() as slow, Receiver() as quick, Receiver() as failing:
        slow.ready.clear()
        failing.status = 503
        *_, hook = (
            one.post("webhooks", json={"url": r.url}).json() for r in (slow, quick, failing)
        )
        replies = [c.post("records", json={"records": [{"text": "Hi"}]}) for c in [one, two] * 3]
        assert [reply.status_code for reply in replies] == [201] * 5 + [429]

        eventually(lambda: len(quick.ids) == 5 and slow.ids)
        assert len(slow.ids) == 1
        eventually(lambda: two.get(f"webhooks/{hook['id']}").json()["failures"])
        servers[0].kill()
        failing.status = 204
        slow.ready.set()
        eventually(lambda: set(slow.ids) == set(failing.ids) == set(quick.ids))

        def attempts():
            log = two.get(f"webhooks/{hook['id']}/deliveries").json()["results"]
            return [one["attempt"] for one in reversed(log) if one["status"] == 204]

        assert eventually(attempts)[0] > 1
