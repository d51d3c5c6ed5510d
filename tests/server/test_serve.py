import json
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx
import pytest

from tests.support.server import Server, eventually


@pytest.fixture(scope="module")
def api(server):
    return server.client(server.create_project()[1])


def test_the_defaults_are_safe(server, api):
    api.post("records", json={"records": [{"text": "I keep bees."}]})
    page = httpx.get(f"{server.url}/accounts/login/", timeout=60, trust_env=False)
    forged = httpx.post(f"{server.url}/accounts/login/", timeout=60, trust_env=False)
    assert server.url.startswith("http://127.0.0.1:")
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert forged.status_code == 403
    for path in [server.data, *server.data.rglob("*.db"), server.data / "secret_key"]:
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path


def test_the_api_skips_what_only_pages_need_and_keeps_its_own_headers(server, api):
    for reply in api.get("settings"), api.get("nowhere"), api.get(f"{server.url}/mem0/v1/ping/"):
        assert "Content-Security-Policy" not in reply.headers
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert int(reply.headers["Content-Length"]) == len(reply.content)
    assert "Content-Security-Policy" in api.get(f"{server.url}/api/docs").headers


def test_an_unknown_host_name_is_told_how_to_be_allowed(api):
    reply = api.get("status", headers={"Host": "quoth.example.com"})
    assert reply.status_code == 400
    assert "QUOTH_ALLOWED_HOSTS" in reply.json()["error"]["message"]


def test_a_chunked_body_is_read(api):
    chunks = iter([b'{"records": [{"te', b'xt": "Sent in pieces."}]}'])
    assert api.post("records", content=chunks).status_code == 201


@pytest.mark.parametrize("framing", [b"".join, iter], ids=["declared", "chunked"])
def test_a_body_past_the_limit_is_refused(api, framing):
    reply = api.post("records", content=framing([b" " * 1024**2] * 33))
    assert (reply.status_code, reply.json()["error"]["code"]) == (413, "too_large")


def test_eight_parallel_adds_of_a_note_make_one_record(api):
    body = {"records": [{"text": "Ana keeps bees", "kind": "note", "user_id": "parallel"}]}
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: api.post("records", json=body), range(8)))
    assert [reply.status_code for reply in replies] == [201] * 8
    assert api.get("records", params={"user_id": "parallel"}).json()["count"] == 1


def test_a_key_made_beside_the_running_server_works(server):
    slug, _ = server.create_project("Keys")
    made = json.loads(
        server.run("key", "create", "--project", slug, "--user-id", "a", "--json").stdout
    )
    bound = server.client(made["key"])
    assert bound.post("recall", json={"query": "x"}).status_code == 200
    assert bound.post("recall", json={"query": "x", "user_id": "b"}).status_code == 403


def test_a_port_in_use_is_named(server):
    done = server.run("serve", "--port", server.port)
    assert done.returncode == 1
    assert "Try another --host or --port" in done.stderr


def test_a_kill_loses_nothing_acknowledged_and_jobs_resume(tmp_path, default_model):
    server = Server(tmp_path, QUOTH_EMBEDDING_MODEL=default_model)
    _, key = server.create_project()  # On a new folder, before any server has run.
    acknowledged = []

    def write(api):
        with suppress(httpx.TransportError):
            for batch in count():
                records = [{"text": f"Hive {batch}.{n} is doing well."} for n in range(20)]
                reply = api.post("records", json={"records": records})
                acknowledged.extend(record["id"] for record in reply.json()["records"])

    with server:
        writer = threading.Thread(target=write, args=[server.client(key)])
        writer.start()
        eventually(lambda: len(acknowledged) >= 100)
        server.kill()
        writer.join()

    with server:
        api = server.client(key)
        assert all(api.get(f"records/{record}").status_code == 200 for record in acknowledged)
        eventually(lambda: api.get("status").json()["jobs"] == {"pending": 0, "failed": 0})
        embeddings = api.get("status").json()["embeddings"]
        assert embeddings["embedded"] == embeddings["passages"] >= len(acknowledged)
        assert server.stop() in (0, -15)


def test_without_its_model_the_server_runs_on_keywords_and_says_so(tmp_path):
    no_model = {"QUOTH_EMBEDDING_MODEL": "", "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    with Server(tmp_path, **no_model) as server:
        api = server.client(server.create_project()[1])
        stored = api.post("records", json={"records": [{"text": "I keep bees."}], "wait": True})
        recall = api.post("recall", json={"query": "bees"}).json()
        assert not stored.json()["embedded"]
        assert (recall["mode"], len(recall["hits"])) == ("keywords", 1)
        assert api.get("status").json()["embeddings"]["status"] == "unavailable"
        assert "Recall runs on keywords" in server.log
