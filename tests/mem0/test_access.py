"""Mem0's protocol has the permissions, limits and logs of REST."""

from accounts import access
from memory.services.usage import quotas

from .conftest import Mem0

ANA, ANYONE = {"user_id": "ana"}, {"user_id": "*"}


def test_a_memory_with_no_user_reaches_no_user(mem0, mem0_with, api):
    mem0.add("The agent keeps bees", agent_id="bot")
    mem0.add("The run keeps bees", run_id="r1")
    assert mem0.found("bees", ANA) == api.recalled("bees", user_id="ana", agent_id="bot") == []
    either = {"OR": [{"agent_id": "bot"}, {"run_id": "r1"}]}
    assert mem0_with("read", user_id="ana").found("bees", either) == []
    assert len(mem0.found("bees", either)) == len(api.recalled("bees")) == 2


def test_user_or_agent_does_not_reach_other_users_conversations(mem0):
    mem0.add("Ana's bees", agent_id="bot", **ANA)
    mem0.add("Bram's bees", agent_id="bot", user_id="bram")
    mem0.add("The agent's bees", agent_id="bot")
    usual = {"OR": [ANA, {"agent_id": "bot"}]}
    assert mem0.found("bees", usual) == mem0.listed(usual) == ["Ana's bees", "The agent's bees"]


def test_a_bound_key_stays_with_its_user_whatever_the_filter_says(mem0, mem0_with):
    mem0.add("Ana's bees", agent_id="bot", **ANA)
    added = mem0.add("Bram's bees", agent_id="bot", user_id="bram")
    brams, ana = added["results"][0]["id"], mem0_with("read", "write", "delete", user_id="ana")
    for filters in (ANYONE, {"agent_id": "bot"}, {"OR": [ANA, {"user_id": "bram"}]}):
        assert ana.found("bees", filters) == ana.listed(filters) == ["Ana's bees"]
    assert [one["name"] for one in ana.ok("GET", "v1/entities/")["results"]] == ["ana", "bot"]
    for reply in (
        ana.send("POST", "v3/memories/", {"filters": {"user_id": "bram"}}),
        ana.send("POST", "v3/memories/search/", {"query": "a", "filters": {"user_id": "bram"}}),
        ana.send("POST", "v3/memories/add/", {"messages": "Hi", "user_id": "bram"}),
        ana.send("DELETE", "v1/memories/", user_id="bram"),
    ):
        assert reply.status_code == 403
    for reply in (
        ana.send("GET", f"v1/memories/{brams}/"),
        ana.send("GET", f"v1/memories/{brams}/history/"),
        ana.send("GET", f"v1/event/{added['event_id']}/"),
        ana.send("PUT", f"v1/memories/{brams}/", {"text": "Mine"}),
        ana.send("DELETE", f"v1/memories/{brams}/"),
        ana.send("DELETE", "v1/batch/", {"memories": [{"memory_id": brams}]}),
        ana.send("POST", "v1/feedback/", {"memory_id": brams, "feedback": "NEGATIVE"}),
    ):
        assert reply.status_code == 404
    ana.ok("DELETE", "v1/memories/", user_id="*", agent_id="*", app_id="*", run_id="*")
    assert mem0.listed(ANYONE) == ["Bram's bees"]


def test_scopes_hold(mem0, mem0_with):
    mem0.add("Open bees", **ANA)
    private = mem0_with("read", "write", "delete", scopes=["private"])
    private.add("Private bees", **ANA)
    assert private.found("bees", ANYONE) == private.listed(ANYONE) == ["Private bees"]
    assert mem0.found("bees", ANA) == mem0.listed(ANA) == ["Open bees"]
    wider = {"filters": ANA, "scopes": ["default"]}
    assert private.send("POST", "v3/memories/", wider).status_code == 403
    unsure = mem0_with("write", scopes=["a", "b"])
    assert unsure.send("POST", "v3/memories/add/", {"messages": "Hi", **ANA}).status_code == 400
    private.ok("DELETE", "v1/memories/", **ANA)
    assert mem0.listed(ANA, scopes=["default", "private"]) == ["Open bees"]


def test_each_route_needs_its_permission(mem0, mem0_with, organization_api):
    added = mem0.add("Bees", **ANA)
    memory_id = added["results"][0]["id"]
    one, batch = f"v1/memories/{memory_id}/", {"memories": [{"memory_id": memory_id, "text": "B"}]}
    routes = [
        ("read", "POST", "v3/memories/search/", {"query": "bees", "filters": ANA}),
        ("read", "POST", "v3/memories/", {"filters": ANA}),
        ("read", "GET", one, None),
        ("read", "GET", f"{one}history/", None),
        ("read", "GET", "v1/entities/", None),
        ("read", "GET", f"v1/event/{added['event_id']}/", None),
        ("write", "POST", "v3/memories/add/", {"messages": "More", **ANA}),
        ("write", "PUT", one, {"metadata": {"a": 1}}),
        ("write", "PUT", "v1/batch/", batch),
        ("write", "POST", "v1/feedback/", {"memory_id": memory_id}),
        ("delete", "DELETE", "v1/batch/", batch),
        ("delete", "DELETE", "v1/memories/?user_id=ana", None),
        ("admin", "DELETE", "v1/memories/?user_id=*", None),
        ("admin", "DELETE", "v1/memories/?metadata={'a': 1}", None),
        ("admin", "DELETE", "v2/entities/user/ana/", None),
        ("admin", "DELETE", "v1/entities/user/ana/", None),
        ("admin", "GET", "v1/events/", None),
    ]
    for needed, *request in routes:
        others = {"read", "write", "delete"} - {needed}
        assert mem0_with(*others).send(*request).status_code == 403, request
        assert Mem0(organization_api.token).send(*request).status_code == 403, request
        assert Mem0("qth_unknown").send(*request).status_code == 401, request
        assert mem0_with(needed).send(*request).status_code == 200, request


def test_a_search_for_one_user_is_a_run_of_that_user(mem0, api):
    mem0.search("bees", {"AND": [{"user_id": {"in": ["ana"]}}, {"agent_id": "bot"}]})
    mem0.search("bees", {"agent_id": "bot"})
    runs = api.get("runs", interface="mem0").json()["results"]
    assert [(run["user_id"], run["all_users"]) for run in runs] == [(None, True), ("ana", False)]


def test_requests_are_logged_and_limited(mem0, mem0_with, api, project):
    mem0.ok("GET", f"v1/memories/{mem0.remember('Bees', **ANA)}/")
    logged = api.get("requests", interface="mem0").json()["results"]
    assert {entry["route"] for entry in logged} == {
        "/mem0/v1/memories/{memory_id}/",
        "/mem0/v3/memories/add/",
    }

    slow = mem0_with("read", requests_per_minute=1)
    slow.ok("GET", "v1/ping/")
    refused = slow.send("GET", "v1/ping/")
    assert (refused.status_code, refused["X-RateLimit-Remaining"]) == (429, "0")
    assert int(refused["Retry-After"]) > 0

    operator = access.caller_for_operator(project.slug)
    quotas.change(operator, {"records_per_month": 1, "recalls_per_month": 1})
    mem0.search("bees", ANA)
    for route, body in (
        ("search", {"query": "bees", "filters": ANA}),
        ("add", {"messages": "More", **ANA}),
        ("add", {"messages": "More", "infer": False, **ANA}),
    ):
        assert mem0.send("POST", f"v3/memories/{route}/", body).json()["code"] == "quota_exceeded"
