"""What is exact in one process stays so in several, with no Redis."""

import json
import os
import re
import signal
from collections import Counter
from contextlib import ExitStack
from urllib.parse import urlencode

import httpx
import pytest

from quoth.server import machine
from tests.oauth.conftest import CALLBACK, CHALLENGE, VERIFIER, query_of
from tests.support.byte_scan import holds
from tests.support.server import QUOTH, Server, eventually, is_running, project_file

TOKEN = "m" * 32
GB = 1024**3


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    settings = {"QUOTH_METRICS_TOKEN": TOKEN, "QUOTH_INDEX_CACHE_MB": "1", "QUOTH_WORKERS": "2"}
    command = ("setsid", *QUOTH)  # As in a terminal.
    with Server(tmp_path_factory.mktemp("site"), command=command, **settings) as running:
        running.key = running.create_project()[1]
        running.sign_up("First").close()
        yield running


def process_of(site, client):
    wanted = client.get("settings").headers["X-Request-ID"]
    return json.loads(eventually(lambda: re.search(f"{{.*{wanted}.*}}", site.log))[0])["process"]


@pytest.fixture
def pair(site):
    """A client of each process."""
    with ExitStack() as stack:
        clients = {}

        def connect():
            client = stack.enter_context(site.client(site.key))
            clients[process_of(site, client)] = client
            return len(clients) == 2

        eventually(connect)
        yield list(clients.values())


def figure(site, name):
    text = site.client(TOKEN).get(f"{site.url}/metrics", headers={"Connection": "close"}).text
    return sum(map(float, re.findall(rf"^{name}\S* (\S+)$", text, re.MULTILINE)))


def test_what_one_process_served_is_read_at_once_from_the_other(site, pair):
    one, other = pair
    for count in (1, 2, 3):
        run = one.post("recall", json={"query": "bees", "user_id": "ana"}).json()["id"]
        assert other.get("runs").json()["results"][0]["id"] == run
        one.post("recall", json={"query": "hives"})
        logged = other.get("requests", params={"route": "/api/v1/recall"}).json()["results"]
        assert len(logged) == 2 * count
    one.get("entities")
    process_of(site, one)  # A request is counted after its reply.
    assert figure(site, 'quoth_requests_total{method="GET",route="/api/v1/entities"') == 1


def test_a_key_is_changed_and_revoked_at_once_in_both(pair):
    key = pair[0].post("keys", json={"name": "Short"}).json()

    def statuses():
        headers = {"Authorization": f"Bearer {key['key']}"}
        return [client.get("records", headers=headers).status_code for client in pair]

    assert statuses() == [200, 200]
    pair[0].patch(f"keys/{key['id']}", json={"requests_per_minute": 1}).raise_for_status()
    assert statuses() == [200, 429]
    pair[0].delete(f"keys/{key['id']}").raise_for_status()
    assert statuses() == [401, 401]


def test_an_app_loses_its_access_at_once_in_both(site, pair):
    made = site.run("key", "create-for-organization", "--project", "support")
    owner = site.client(made.stdout.split()[-1])
    invited = {"email": "ed@example.com", "role": "editor"}
    link = owner.post("projects/support/invitations", json=invited).json()["link"]
    project = project_file(site.data, "support").stem
    browser = httpx.Client(base_url=site.url, timeout=60, trust_env=False)

    def submit(address, **form):
        browser.get(address)
        csrf = {"X-CSRFToken": browser.cookies["quoth_csrf"]}
        return browser.post(address, data=form, headers=csrf).headers["Location"]

    def connect():
        app = browser.post("/oauth/register", json={"redirect_uris": [CALLBACK]}).json()
        named = {"client_id": app["client_id"], "redirect_uri": CALLBACK}
        pkce = {"code_challenge": CHALLENGE, "code_challenge_method": "S256"}
        address = f"/oauth/authorize?response_type=code&{urlencode(named | pkce)}"
        code = query_of(submit(address, project=project, permissions=["read", "write"]))["code"]
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
        return browser.post("/oauth/token", data=named | form).json()["access_token"]

    def held(token):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "status"}}
        headers = {"Authorization": f"Bearer {token}"}
        replies = [client.post(f"{site.url}/mcp", json=call, headers=headers) for client in pair]
        return [
            one.json()["result"]["structuredContent"]["permissions"] if one.is_success else None
            for one in replies
        ]

    submit(link, password="correct horse battery")
    kept, revoked = connect(), connect()
    assert held(kept) == held(revoked) == [["read", "write"]] * 2
    newest = pair[0].get("keys").json()["results"][0]
    pair[0].delete(f"keys/{newest['id']}").raise_for_status()
    assert held(revoked) == [None, None]

    members = owner.get("projects/support/members").json()["results"]
    (member,) = [one["id"] for one in members if one["email"] == invited["email"]]
    owner.put(f"projects/support/members/{member}", json={"role": "viewer"}).raise_for_status()
    assert held(kept) == [["read"]] * 2
    owner.delete(f"projects/support/members/{member}").raise_for_status()
    assert held(kept) == [None, None]


def test_a_repeated_write_is_replayed_by_the_other(pair):
    sent = {"json": {"records": [{"text": "Once."}]}, "headers": {"Idempotency-Key": "once"}}
    first, second = (client.post("records", **sent) for client in pair)
    assert (second.json(), second.headers["Idempotency-Replayed"]) == (first.json(), "true")


def test_erasure_reaches_the_others_cache_and_waiting_runs(site, pair):
    one, other = pair
    asked = {"query": "zanzibar", "user_id": "bo"}
    one.post("records", json={"records": [{"text": "I live in zanzibar.", "user_id": "bo"}]})
    assert other.post("recall", json=asked).json()["hits"]
    erasure = one.post("erasures", json={"user_id": "bo", "reason": "Asked"})
    assert erasure.json()["status"] == "complete"
    assert not one.get("runs", params={"user_id": "bo"}).json()["results"]
    assert not [path for path in site.data.glob("projects/*") if holds(path, b"zanzibar")]
    assert not other.post("recall", json=asked).json()["hits"]


def test_a_first_quota_holds_at_once_in_both(site, pair):
    made = site.run("key", "create-for-organization", "--project", "first")
    owner = {"Authorization": f"Bearer {made.stdout.split()[-1]}"}
    key = pair[0].post("projects/first/keys", json={"name": "Held"}, headers=owner).json()["key"]

    def statuses():
        sent = {"json": {"query": "bees"}, "headers": {"Authorization": f"Bearer {key}"}}
        return [client.post("recall", **sent).status_code for client in reversed(pair)]

    assert statuses() == [200, 200]
    quota = {"recalls_per_month": 3}
    pair[0].patch("projects/first/quotas", json=quota, headers=owner).raise_for_status()
    assert statuses() == [200, 429]


def test_failed_sign_ins_are_counted_together(site, pair):
    def is_throttled(client):
        page = f"{site.url}/accounts/login/"
        client.get(page)
        form = {"login": "nobody@example.com", "password": "wrong"}
        reply = client.post(page, data=form | {"csrfmiddlewaretoken": client.cookies["quoth_csrf"]})
        return "Too many failed" in reply.text

    assert [is_throttled(client) for client in pair * 3] == [False] * 5 + [True]


def test_the_cache_has_one_cap_for_both(site, pair):
    users = [f"user-{number}" for number in range(100)]
    pair[0].post("records", json={"records": [{"text": "Bees.", "user_id": u} for u in users]})
    for user in users:
        for client in pair:
            client.post("recall", json={"query": "bees", "user_id": user}).raise_for_status()
    eventually(lambda: 2**19 < figure(site, "quoth_index_cache_bytes") <= 2**20, seconds=10)


def test_connections_are_served_past_a_hung_process_and_then_evened_out(site):
    hung, other = eventually(lambda: site.workers)
    with ExitStack() as stack:
        clients = [stack.enter_context(site.client(site.key)) for _ in range(8)]
        os.kill(hung, signal.SIGSTOP)
        try:
            assert {process_of(site, client) for client in clients} == {other}
        finally:
            os.kill(hung, signal.SIGCONT)
        eventually(lambda: Counter(process_of(site, client) for client in clients)[hung] >= 3)


def test_ctrl_c_ends_every_process_and_keeps_what_they_counted(site, pair):
    workers = site.workers
    runs = [client.post("recall", json={"query": "last"}).json()["id"] for client in pair]
    os.killpg(site.process.pid, signal.SIGINT)
    assert site.process.wait(timeout=60) == 0
    assert not any(map(is_running, workers))
    assert "Traceback" not in site.log
    with site.start().client(site.key) as api:
        assert all(api.get(f"runs/{run}").status_code == 200 for run in runs)


def test_no_process_outlives_its_supervisor(site):
    workers = eventually(lambda: len(site.workers) == 2 and site.workers)
    site.process.kill()
    eventually(lambda: not any(map(is_running, workers)))


@pytest.mark.parametrize(
    ("cores", "group", "limits", "processes"),
    [
        (2, "0::/", {"memory.max": "max"}, 2),
        (64, "0::/", {}, machine.MOST_PROCESSES),
        (8, "0::/", {"memory.max": GB}, 2),
        (8, "0::/a/b", {"a/memory.max": GB // 4, "a/b/memory.max": GB}, 1),
        (8, "4:memory:/docker/1\n1:cpu:/", {"memory/memory.limit_in_bytes": GB}, 2),
    ],
)
def test_the_default_fits_the_machine(tmp_path, monkeypatch, cores, group, limits, processes):
    for name, text in {"own": group, **limits}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(machine.loky, "cpu_count", lambda: cores)
    monkeypatch.setattr(os, "sysconf", lambda name: 2**17)  # 16 GB, in so many pages of this size.
    assert machine.default_processes() == processes
