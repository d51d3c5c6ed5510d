"""Two nodes as one Quoth. Each test has projects of its own."""

import json
import re

import httpx
import pytest

from benchmarks.stress.site import call_tool
from tests.nodes.calls import findings, get, post, remember, texts
from tests.support.nodes import TOKEN, Cluster, succeeded
from tests.support.server import Server, eventually, free_port
from tests.support.workers import RedisServer, Worker


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres):
    with Cluster(
        tmp_path_factory.mktemp("nodes"), postgres, QUOTH_REQUESTS_PER_MINUTE="5000"
    ) as running:
        a, b = running
        running.browser = b.sign_up("First")
        made = succeeded(a.run("key", "create-for-organization", "--project", "first"))
        running.organization_key = made.split()[-1]
        yield running


def test_any_node_answers_on_every_interface(cluster):
    a, b = cluster
    slug, key = a.create_project("Everywhere")
    remember(b, key, "I keep bees in Porto.")
    asked = {"query": "bees", "user_id": "ana"}
    with b.client(key) as api:
        replies = [
            api.post("recall", json=asked),
            call_tool(api, "recall", json.dumps({"query": "bees"}).encode()),
            api.post(
                f"{b.url}/mem0/v3/memories/search/",
                json={"query": "bees", "filters": {"user_id": "ana"}},
            ),
            api.get("export"),
            cluster.browser.get(f"/p/{slug}/records/"),
        ]
        assert api.get(f"{b.url}/readyz").json()["status"] == "ready"
    assert [reply.status_code for reply in replies] == [200] * 5
    assert all("I keep bees in Porto." in replies[at].text for at in (0, 2, 3, 4))
    assert not replies[1].json()["result"].get("isError")
    assert (cluster.holders(slug), b.placement()[slug]) == (["a"], "a")
    eventually(lambda: replies[0].headers["X-Request-ID"] in a.log)


def test_a_form_and_an_odd_path_arrive_as_they_were_sent(cluster):
    a, b = cluster
    slug, key = a.create_project("Forms")
    token = {"X-CSRFToken": cluster.browser.cookies["quoth_csrf"]}
    made = cluster.browser.post(
        f"/p/{slug}/keys/new/", data={"name": "By hand", "permissions": "read"}, headers=token
    )
    assert get(a, re.search(r"qth_\w{20,}", made.text)[0], "status").is_success
    turns = {"user_id": "ana", "messages": [{"role": "user", "content": "Olá"}]}
    with b.client(key) as api:
        api.put("sessions/a%20b%3F%25%C3%A9", json=turns).raise_for_status()
    assert get(a, key, "records").json()["results"][0]["session_id"] == "a b?%é"


def test_a_large_upload_is_passed_on_as_it_comes(cluster, tmp_path):
    a, b = cluster
    _, key = a.create_project("Uploads")
    lines = (json.dumps({"text": f"Line {n} " + "of a long story " * 400}) for n in range(200))
    (history := tmp_path / "history.jsonl").write_text("\n".join(lines))
    succeeded(b.run("import", history, "--user-id", "ana", QUOTH_URL=b.url, QUOTH_API_KEY=key))
    assert get(a, key, "status").json()["records"] == 200


def test_limits_quotas_and_revocation_hold_across_nodes(cluster):
    a, b = cluster
    slug, key = a.create_project("Limits")
    made = post(
        b, cluster.organization_key, f"projects/{slug}/keys", name="Slow", requests_per_minute=3
    ).json()
    assert [get(node, made["key"], "status").status_code for node in (a, b, a, b)] == [
        200,
        200,
        200,
        429,
    ]

    with b.client(cluster.organization_key) as api:
        api.patch(f"projects/{slug}/quotas", json={"recalls_per_month": 2}).raise_for_status()
        assert [post(node, key, "recall", query="x").status_code for node in (a, b, b)] == [
            200,
            200,
            429,
        ]
        api.request("DELETE", f"projects/{slug}/keys/{made['id']}").raise_for_status()
    assert [get(node, made["key"], "status").status_code for node in (a, b)] == [401, 401]

    replies = [get(node, cluster.organization_key, "projects") for node in (a, b, a)]
    first, *later = (int(reply.headers["X-RateLimit-Remaining"]) for reply in replies)
    assert later == [first - 1, first - 2]


def test_failed_sign_ins_are_counted_together(cluster):
    def is_throttled(node):
        with httpx.Client(base_url=node.url, trust_env=False, timeout=60) as visitor:
            token = visitor.get("/accounts/login/").cookies["quoth_csrf"]
            form = {"login": "x@example.com", "password": "wrong", "csrfmiddlewaretoken": token}
            return "Too many" in visitor.post("/accounts/login/", data=form).text

    assert [is_throttled(node) for node in [*cluster] * 3] == [False] * 5 + [True]


def test_only_a_node_may_forward_and_its_token_opens_no_memory(cluster):
    a, _ = cluster
    slug, key = a.create_project("Guarded")
    ((project,),) = cluster.ask("SELECT id FROM accounts_project WHERE slug = %s", slug)
    origin = json.dumps(["http", "localhost", None, []])
    with a.client(key) as api:
        assert (
            api.get("status", headers={"Quoth-Node-Token": key, "Quoth-Origin": origin}).status_code
            == 401
        )
        assert api.get(f"{a.url}/internal/nodes/projects/{project}/copy").status_code == 401
    with a.client(TOKEN) as api:
        assert (
            api.get(
                "status", headers={"Quoth-Node-Token": TOKEN, "Quoth-Origin": origin}
            ).status_code
            == 401
        )


def test_a_deleted_project_leaves_its_node(cluster):
    a, b = cluster
    slug, key = a.create_project("Doomed")
    remember(a, key, "Soon gone.")
    ((project,),) = cluster.ask("SELECT id FROM accounts_project WHERE slug = %s", slug)
    with b.client(cluster.organization_key) as api:
        api.request("DELETE", f"projects/{slug}", json={"reason": "Over"}).raise_for_status()
    eventually(lambda: not cluster.holders(slug, project))


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("a", {}, "has another data folder"),
        ("c", {"QUOTH_NODE_TOKEN": "x" * 40}, "another QUOTH_NODE_TOKEN"),
        ("c", {"QUOTH_SECRET_KEY": ""}, "QUOTH_SECRET_KEY must be set"),
        ("c d", {}, "letters, digits"),
        ("c", {"QUOTH_NODE_URL": "10.0.0.5"}, "must be an address like"),
    ],
)
def test_a_node_that_does_not_fit_is_refused(cluster, tmp_path, name, settings, cause):
    given = {"QUOTH_NODE": name, "QUOTH_NODE_URL": "http://127.0.0.1:1", **settings}
    done = Server(tmp_path, **cluster.settings | given).run("serve", "--port", 0)
    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
    assert cluster.ask("SELECT name FROM accounts_node ORDER BY name") == [("a",), ("b",)]


def test_a_node_that_is_down_takes_only_its_own_projects(cluster):
    a, b = cluster
    (slug, theirs), (_, ours) = a.create_project("Theirs"), b.create_project("Ours")
    remember(b, theirs, "Still here.")
    with a.paused():
        remember(b, ours, "Going on.")
        unanswered = post(b, theirs, "recall", query="here")
        assert (unanswered.status_code, unanswered.json()["error"]["code"]) == (503, "node_down")
        eventually(lambda: "node a, which is down" in get(b, theirs, "status").text)
        page = cluster.browser.get(f"/p/{slug}/records/")
        assert (page.status_code, "node a, which is down" in page.text) == (503, True)
        assert 'href="/p/ours/"' in page.text  # The way out, as `/` leads back here.
        assert "Node not answering" in cluster.browser.get(f"/p/{slug}/health/").text
        assert "quoth recover a" in cluster.browser.get(f"/p/{slug}/nodes/").text
        assert [findings(b)[f"node {name}"]["status"] for name in "ab"] == ["failed", "ok"]
        refused = b.run("project", "move", slug, "b")
        assert "stays on a. The node a is down" in refused.stderr
    assert texts(b, theirs) == {"Still here."}


def test_a_node_that_is_not_at_its_address_is_named(tmp_path, postgres):
    cluster = Cluster(tmp_path, postgres)
    a, b = cluster
    b.environment["QUOTH_NODE_URL"] = wrong = f"http://127.0.0.1:{free_port()}"
    with cluster:
        browser = a.sign_up("First")
        eventually(lambda: "reached from the node a" in browser.get("/p/first/nodes/").text)
        found = findings(b)
        assert [found[f"node {name}"]["status"] for name in "ab"] == ["ok", "failed"]
        assert wrong in found["node b"]["detail"]
        assert wrong in a.log
        assert f"b did not answer at {wrong}" in a.run("project", "move", "first", "b").stderr


def test_one_worker_serves_every_node_even_if_its_own_is_down(tmp_path, postgres, default_model):
    with RedisServer(tmp_path) as redis:
        settings = {"QUOTH_REDIS_URL": redis.url, "QUOTH_EMBEDDING_MODEL": default_model}
        with Cluster(tmp_path, postgres, **settings) as (a, b):
            _, key = b.create_project()

            def is_embedded(count):
                return get(b, key, "status").json()["embeddings"]["embedded"] >= count

            worker = Worker(a.folder, a.environment)
            try:
                worker.start()
                remember(b, key, "One.")
                eventually(lambda: is_embedded(1))
                a.kill()
                remember(b, key, "Two.")
                eventually(lambda: is_embedded(2))
            finally:
                worker.stop()


def test_a_server_that_stood_alone_becomes_the_first_node(tmp_path, postgres):
    cluster = Cluster(tmp_path, postgres)
    a, b = cluster
    alone = Server(a.folder, QUOTH_DATABASE_URL=cluster.settings["QUOTH_DATABASE_URL"])
    with alone:
        _, key = alone.create_project()
        remember(alone, key, "From before.")
    assert "Start that one as a node first" in b.run("project", "list").stderr
    assert a.placement() == {"support": "a"}
    with cluster:
        assert texts(b, key) == {"From before."}
    assert "shared by nodes (a, b)" in alone.run("project", "list").stderr
