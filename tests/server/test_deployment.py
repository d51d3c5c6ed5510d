"""Quoth as it is run in production: two processes on PostgreSQL, behind nginx with TLS."""

import json
import os
import re
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from memory.oauth.clients import LONGEST_ID
from quoth.server.http.admission import THREADS
from tests.support.forking import quoth
from tests.support.nginx import Nginx
from tests.support.postgres import Postgres
from tests.support.server import Server, eventually, is_running

TOKEN = "a-metrics-token-of-32-characters"
MOST_WAITING = 2


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgres):
    """Its first start is killed half-way through migrating."""
    proxy = Nginx(tmp_path_factory.mktemp("nginx"))
    settings = {
        "QUOTH_DATABASE_URL": postgres.url(),
        "QUOTH_PUBLIC_URL": proxy.public_url,
        "QUOTH_TRUSTED_PROXIES": "1",
        "QUOTH_METRICS_TOKEN": TOKEN,
        "QUOTH_MAX_WAITING": str(MOST_WAITING),
        "QUOTH_LOG_LEVEL": "debug",
    }
    site = Server(tmp_path_factory.mktemp("site"), arguments=("--workers", "2"), **settings)
    recording = "django.db.migrations.recorder.MigrationRecorder:record_applied"
    first = quoth(site.data, "serve", "--port", 0, killed_at=(recording, 2), **settings)
    assert first.returncode == -signal.SIGKILL
    made = quoth(site.data, "project", "create", "Support", "--json", **settings)
    site.key = json.loads(made.stdout)["key"]
    with site:
        site.proxy = proxy.start(site.url)
        yield site
        proxy.stop()


@pytest.fixture
def api(site):
    with site.proxy.client(Authorization=f"Bearer {site.key}") as client:
        yield client


def test_an_app_finds_oauth_through_the_proxy_and_its_longest_request_reaches_sign_in(site):
    with site.proxy.client() as app:
        public, discovery = site.proxy.public_url, "/.well-known/oauth-protected-resource/mcp"
        assert public + discovery in app.post("/mcp", json={}).headers["WWW-Authenticate"]
        assert app.get(discovery).json()["authorization_servers"] == [public]
        asked = {"client_id": "c" * LONGEST_ID, "state": "s" * 2000}
        assert app.get("/oauth/authorize", params=asked).status_code == 302


def entries(site):
    return [json.loads(line) for line in site.log.splitlines(True) if re.match("{.*}\n", line)]


def logged(site, reply):
    """The request's own line, which is written after its reply."""
    wanted = reply.headers["X-Request-ID"]
    return eventually(
        lambda: [e for e in entries(site) if e.get("request_id") == wanted and "route" in e]
    )[0]


@contextmanager
def each_process(site, key):
    """A client for each process, which keeps its connection to that one."""
    clients = {}

    def connect():
        client = site.client(key)
        process = logged(site, client.get(f"{site.url}/healthz"))["process"]
        if clients.setdefault(process, client) is not client:
            client.close()
        return len(clients) == 2

    eventually(connect)
    yield list(clients.values())
    for client in clients.values():
        client.close()


@contextmanager
def keys_locked(postgres):
    """Within the block, every request with a key holds its thread."""
    with postgres.connect() as connection, connection.transaction():
        connection.execute("LOCK accounts_apikey")
        waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND mode = 'AccessShareLock'"
        yield lambda: connection.execute(waiting).fetchone()[0]


def scrape(site):
    with site.client(TOKEN) as monitor:
        text = monitor.get(f"{site.url}/metrics").raise_for_status().text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    return Counter({(s.name, *sorted(s.labels.values())): s.value for s in samples})


def test_the_owner_signs_up_through_the_proxy_with_secure_cookies(site):
    assert site.setup_link.startswith(site.proxy.public_url)
    link = site.setup_link.removeprefix(site.proxy.public_url)
    browser = site.proxy.client(Origin=site.proxy.public_url)
    page = browser.get(link)
    form = {
        "csrfmiddlewaretoken": re.search(r'csrfmiddlewaretoken" value="(\w+)', page.text)[1],
        **{"email": "owner@example.com", "password": "correct horse battery"},
        **{"organization": "Acme", "project": "Support"},
    }
    assert browser.post(link, data=form, headers={"Origin": "https://x.test"}).status_code == 403
    assert browser.post(link, data=form).status_code == 302
    secure = {cookie.name for cookie in browser.cookies.jar if cookie.secure}
    assert secure >= {"quoth_session", "quoth_csrf"}
    assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
    assert f"{site.proxy.public_url}/mcp" in browser.get("/p/support/integrations/").text
    assert browser.get("/", headers={"Host": "other.example.com"}).status_code == 400
    assert site.log.count(link.removeprefix("/setup/")) == 1  # Where it was announced.


def test_a_page_past_the_proxy_is_sent_to_it_and_the_api_is_not(site):
    with site.client(site.key) as direct:
        page = direct.get(f"{site.url}/accounts/login/")
        assert page.headers["Location"] == f"{site.proxy.public_url}/accounts/login/"
        public = {"Host": site.proxy.public_url.removeprefix("https://")}
        assert direct.get(f"{site.url}/accounts/login/", headers=public).status_code == 200
        assert direct.get("status").status_code == 200


def test_a_large_upload_passes_the_proxy(api):
    reply = api.post("/api/v1/imports", content=b"x" * 33 * 1024**2)
    assert reply.status_code == 202, reply.text


def test_djangos_deployment_check_is_clean(site):
    check = [sys.executable, "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    environment = site.environment | {"DJANGO_SETTINGS_MODULE": "quoth.settings"}
    subprocess.run(check, env=environment, cwd=Path(__file__).parents[2], check=True)


def test_processes_agree_on_data_limits_and_revocations(site, api):
    made = api.post("/api/v1/keys", json={"name": "Shared", "requests_per_minute": 4}).json()
    question = {"query": "bees", "user_id": "shared"}
    with each_process(site, made["key"]) as (one, two):
        assert two.post("recall", json=question).json()["hits"] == []
        one.post("records", json={"records": [{"text": "I keep bees.", "user_id": "shared"}]})
        assert len(two.post("recall", json=question).json()["hits"]) == 1
        assert [c.get("status").status_code for c in (one, two, one)] == [200, 429, 429]
        api.delete(f"/api/v1/keys/{made['id']}").raise_for_status()
        assert [c.get("status").status_code for c in (one, two)] == [401, 401]


def test_metrics_need_their_token_and_add_up_over_processes_living_and_dead(site, api):
    for stranger in (api, site.proxy.client()):
        assert stranger.get("/metrics").status_code == 401
    series = ("quoth_requests_total", "/api/v1/runs/{run_id}", "404", "GET")
    with each_process(site, site.key) as clients:
        for number, client in enumerate(clients * 3):
            client.get("runs/00000000-0000-0000-0000-000000000000")
            client.request("PURGE", f"{site.url}/nowhere/{number}")
    eventually(lambda: scrape(site)[series] == 6)
    found = scrape(site)
    assert found["quoth_request_seconds_count", series[1]] == 6
    assert (found["quoth_processes",], found["quoth_projects",]) == (2, 1)
    assert not [labels for labels in found if re.search("nowhere|PURGE", str(labels))]

    os.kill(killed := site.workers[0], signal.SIGKILL)
    eventually(lambda: len(site.workers) == 2 and killed not in site.workers)
    with each_process(site, site.key):
        assert scrape(site)[series] == 6


def test_logs_hold_ids_and_routes_and_nothing_that_was_sent(site, api, postgres):
    record = {"text": "Zanzibar is where I live.", "user_id": "zanzibar", "session_id": "zanzibar"}
    api.post("/api/v1/records", json={"records": [record]}).raise_for_status()
    api.post("/api/v1/recall", json={"query": "Zanzibar", "zanzibar": 1})
    api.get("/join/zanzibar")
    api.get("/zanzibar")
    api.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "zanzibar", "params": record})
    site.client(site.key).get("status", headers={"X-Request-ID": "zanzibar"})
    with postgres.connect() as connection:
        connection.execute("ALTER TABLE accounts_apikey RENAME COLUMN digest TO lost")
        failed = api.get("/api/v1/sessions/zanzibar", params={"user_id": "zanzibar"})
        connection.execute("ALTER TABLE accounts_apikey RENAME COLUMN lost TO digest")

    line = logged(site, failed)
    assert (line["route"], line["status"]) == ("/api/v1/sessions/{session_id}", 500)
    (fault,) = [e for e in entries(site) if "ProgrammingError" in e.get("traceback", "")][-1:]
    assert fault["request_id"] == line["request_id"]
    assert "in caller_for_key" in fault["traceback"]
    proxys = "".join(path.read_text() for path in site.proxy.folder.glob("*.log"))
    assert line["request_id"] in proxys
    for secret in ("zanzibar", site.key[12:], TOKEN):
        assert secret.lower() not in (site.log + proxys).lower()


def test_overload_is_refused_while_health_still_answers(site, api, postgres):
    sent, room = 30, 2 * (THREADS + MOST_WAITING)
    with ThreadPoolExecutor(sent) as pool:
        with keys_locked(postgres):
            futures = [pool.submit(api.get, "/api/v1/status") for _ in range(sent)]
            refused = [done.result() for done in islice(as_completed(futures), sent - room)]
            assert api.get("/healthz").status_code == 200
            eventually(lambda: scrape(site)["quoth_requests_waiting",] >= MOST_WAITING)
        statuses = Counter(future.result().status_code for future in futures)
    seen = {(r.status_code, r.headers["Retry-After"], r.json()["error"]["code"]) for r in refused}
    assert seen == {(503, "1", "busy")}
    assert set(statuses) == {200, 503}
    assert statuses[200] > MOST_WAITING


def test_the_database_can_restart(site, api, postgres):
    def counted():
        return api.get("/api/v1/requests", params={"route": "/api/v1/entities"}).json()["results"]

    postgres.stop()
    try:
        down = [api.get("/api/v1/status"), api.post("/mcp", json={}), api.get("/setup/link")]
        assert {(reply.status_code, reply.headers["Retry-After"]) for reply in down} == {(503, "1")}
    finally:
        postgres.start()
    assert {api.get("/api/v1/status").status_code for _ in range(3 * THREADS)} == {200}
    api.get("/api/v1/entities")
    eventually(counted)


def test_a_stop_finishes_the_request_in_hand(site, api, postgres):
    workers, body = site.workers, {"records": [{"text": "The last word."}]}
    with ThreadPoolExecutor(1) as pool:
        with keys_locked(postgres) as waiting:
            writing = pool.submit(api.post, "/api/v1/records", json=body)
            eventually(waiting)
            site.process.terminate()
            eventually(lambda: not all(map(is_running, workers)))
        assert writing.result().status_code == 201
    assert site.process.wait(timeout=60) == 0
    assert not any(map(is_running, workers))
    with pytest.raises(httpx.ConnectError):
        site.client(site.key).get("status")
