"""A real server answers one project while another waits, stalls or floods."""

import socket
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, IncompleteRead
from itertools import count

import apsw
import httpx
import pytest

from tests.support.server import Server, eventually, project_file

MANY = 12  # More than the server has threads.
MCP = {"Accept": "application/json, text/event-stream"}
_numbers = count()


def changed(*statements):
    """The command, with some of its constants set otherwise."""
    program = ["import quoth.layout; quoth.layout.expose_apps()", *statements, "import runpy"]
    return (
        sys.executable,
        "-c",
        "\n".join([*program, "runpy.run_module('quoth', run_name='__main__')"]),
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory, default_model):
    """Its Redis is down, so nothing is ever embedded."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings = {
            "QUOTH_EMBEDDING_MODEL": default_model,
            "QUOTH_REDIS_URL": f"redis://127.0.0.1:{closed.getsockname()[1]}",
            "QUOTH_MAX_WAITING": "16",
        }
        with Server(tmp_path_factory.mktemp("site"), **settings) as site:
            site.quiet = site.client(site.create_project("Quiet")[1])
            site.quiet.post("records", json={"records": [{"text": "A kayak."}]})
            yield site
            site.quiet.close()


@pytest.fixture
def noisy(site):
    slug, key = site.create_project("Noisy")
    with site.client(key) as api:
        api.get("status").raise_for_status()
        api.file, api.key = project_file(site.data, slug), key
        yield api


def is_served(site):
    reply = site.quiet.post("recall", json={"query": "kayak"})
    return reply.status_code == 200 and len(reply.json()["hits"]) == 1


def add(api, *, wait=False, headers=None, text=None):
    record = {"text": text or f"Note {next(_numbers)}.", "user_id": "ana"}
    return api.post("records", json={"records": [record], "wait": wait}, headers=headers)


def add_by_mem0(api):
    body = {"messages": [{"role": "user", "content": "Hello."}], "user_id": f"u{next(_numbers)}"}
    return api.post(api.base_url.join("/mem0/v3/memories/add/"), json=body)


def add_by_mcp(api):
    params = {"name": "remember", "arguments": {"text": f"Note {next(_numbers)}."}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return api.post(api.base_url.join("/mcp"), json=call, headers=MCP)


def test_waits_for_embeddings_hold_up_no_one(site, noisy):
    def repeat(api):
        return add(api, wait=True, headers={"Idempotency-Key": "once"}, text="The same.")

    ways = [lambda api: add(api, wait=True), add_by_mem0, repeat]
    with ThreadPoolExecutor(len(ways) * MANY) as pool:
        waiting = []
        for stored, way in zip((MANY, 2 * MANY, 2 * MANY + 1), ways, strict=True):
            waiting += [pool.submit(way, noisy) for _ in range(MANY)]
            eventually(lambda stored=stored: noisy.get("status").json().get("records") == stored)
        assert is_served(site)
        assert not any(one.done() for one in waiting)
    replies = [one.result() for one in waiting]
    assert Counter(reply.status_code for reply in replies) == {201: 2 * MANY, 200: MANY}
    assert {reply.json().get("embedded") for reply in replies if reply.status_code == 201} == {
        False
    }


def test_waits_for_a_scrub_hold_up_no_one(site, noisy):
    ids = [add(noisy).json()["records"][0]["id"] for _ in range(MANY)]
    with ThreadPoolExecutor(MANY) as pool, closing(apsw.Connection(str(noisy.file))) as reader:
        reader.execute("BEGIN; SELECT count(*) FROM records").fetchall()  # No scrub can end now.
        waiting = [pool.submit(noisy.delete, f"records/{id}") for id in ids]
        eventually(lambda: noisy.get("status").json().get("records") == 0)
        assert is_served(site)
        assert not any(one.done() for one in waiting)
    assert {one.result().json()["status"] for one in waiting} == {"complete"}


@pytest.mark.parametrize("write", [add, add_by_mcp])
def test_waits_for_the_write_lock_hold_up_no_one(site, noisy, write):
    with ThreadPoolExecutor(MANY) as pool, closing(apsw.Connection(str(noisy.file))) as writer:
        writer.set_busy_timeout(10_000)
        writer.execute("BEGIN IMMEDIATE")
        waiting = [pool.submit(write, noisy) for _ in range(MANY)]
        for _ in range(MANY):
            assert noisy.post("recall", json={"query": "kayak"}).status_code == 200
            assert is_served(site)
        assert site.quiet.get("runs").json()["results"]  # Their runs share a buffer.
        assert not any(one.done() for one in waiting)
    assert all(one.result().is_success for one in waiting)
    assert noisy.get("status").json()["records"] == MANY


def fill(api):
    """With 10 MB."""
    large = {"text": "Short.", "metadata": {"pad": "x" * 60_000}, "kind": "message"}
    api.post("records", json={"records": [large] * 170}).raise_for_status()


@contextmanager
def unread(site, key, route):
    """A reply that has begun, and that its client does not read."""
    with closing(HTTPConnection("127.0.0.1", site.port, timeout=30)) as connection:
        connection.connect()
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 * 1024)
        connection.request("GET", f"/api/v1/{route}", headers={"Authorization": f"Bearer {key}"})
        yield connection.getresponse()


@pytest.mark.parametrize("route", ["records?limit=200", "export"])
def test_replies_that_are_not_read_hold_up_no_one(site, noisy, route):
    fill(noisy)
    with ExitStack() as stack:
        replies = [stack.enter_context(unread(site, noisy.key, route)) for _ in range(8)]
        assert is_served(site)
        assert noisy.get("status").status_code == 200
        assert replies[0].read().count(b"x" * 60_000) == 170


@pytest.mark.parametrize("route", ["records?limit=200", "export"])
def test_a_client_that_does_not_read_is_dropped(tmp_path, route):
    hasty = changed("import quoth.server.http.connections as c; c.STALL_SECONDS = 1")
    with (
        Server(tmp_path, command=hasty) as site,
        site.client(key := site.create_project()[1]) as api,
    ):
        fill(api)
        with unread(site, key, route) as reply:
            eventually(lambda: f"GET /api/v1/{route.partition('?')[0]} 200" in site.log)
            with pytest.raises((IncompleteRead, ConnectionResetError)):
                reply.read()
    assert "Traceback" not in site.log


def test_stalled_uploads_leave_room_for_anothers(site, noisy):
    headers = {"Authorization": f"Bearer {noisy.key}", "Content-Length": str(32 * 1024**2)}
    with ExitStack() as stack:
        for route in ["records"] * 5 + ["imports"] * 4:
            connection = HTTPConnection("127.0.0.1", site.port, timeout=30)
            stack.callback(connection.close)
            size = 31 * 1024**2 if route == "records" else 1024
            connection.request("POST", f"/api/v1/{route}", b" " * size, headers)
        padded = b'{"query": "kayak"%b}' % (b" " * 2 * 1024**2)
        assert site.quiet.post("recall", content=padded).status_code == 200
        history = b'{"text": "A canoe."}\n' * 100_000
        made = site.quiet.post("imports", content=history)
        assert made.status_code == 202
        site.quiet.post(f"imports/{made.json()['id']}/cancel")


@pytest.mark.parametrize("invents_keys", [False, True])
def test_a_flood_gets_its_own_refusals(site, noisy, invents_keys):
    newcomer, statuses, stopped = site.create_project("New")[1], Counter(), threading.Event()

    def flood():
        while not stopped.is_set():
            invented = {"Authorization": f"Bearer qth_{next(_numbers)}"} if invents_keys else {}
            statuses[noisy.post("recall", json={"query": "a"}, headers=invented).status_code] += 1

    with ThreadPoolExecutor(60) as pool:
        try:
            for _ in range(60):
                pool.submit(flood)
            eventually(lambda: statuses[503])
            with site.client(newcomer) as api:
                assert api.get("status").status_code == 200
            assert all(is_served(site) for _ in range(20))
            pages = [
                httpx.get(f"{site.url}/accounts/login/", timeout=60, trust_env=False)
                for _ in range(5)
            ]
            assert all(page.status_code < 400 for page in pages)
        finally:
            stopped.set()
    assert set(statuses) == {503, 401 if invents_keys else 200}
