"""Keys, limits and the log hold over MCP as they do over REST."""

import subprocess
import sys

import httpx
import pytest

from memory.mcp import calls, gate
from memory.services.usage import quotas

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
STATUS = LIST | {"method": "tools/call", "params": {"name": "status"}}


@pytest.fixture
def post(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as http:

        def send(key, body=LIST, path="/mcp", **headers):
            headers |= {"Authorization": f"Bearer {key}"} if key else {}
            return http.post(path, json=body, headers=headers)

        yield send


def test_a_missing_bad_or_revoked_key_is_a_401(post, key_with, rest):
    key = key_with("read")
    assert post(key["key"]).status_code == 200
    rest.delete(f"keys/{key['id']}").raise_for_status()
    for token, cause in (
        (None, "Send an API key"),
        ("qth_x", "not known"),
        (key["key"], "revoked"),
    ):
        reply = post(token)
        assert reply.status_code == 401
        assert reply.headers["WWW-Authenticate"].startswith("Bearer resource_metadata=")
        assert cause in reply.json()["error"]["message"]


def test_hosts_origins_and_defaults_are_checked(post, server, admin_key):
    assert post(admin_key, Host="other.example").status_code == 400
    assert post(admin_key, Origin="https://other.example").status_code == 403
    assert post(admin_key, Origin=server.url).status_code == 200
    assert post(admin_key, path="/mcp?user_id=ana").status_code == 400
    assert "Quoth-User-Id: must not be empty" in post(admin_key, **{"Quoth-User-Id": ""}).text


def test_a_body_has_the_servers_limit(post, admin_key, settings):
    def padded(size):
        return LIST | {"params": {"_meta": {"padding": "x" * size}}}

    assert post(admin_key, padded(5 * 1024**2)).status_code == 200  # Over the SDK's own.
    assert post(admin_key, padded(settings.QUOTH_REQUEST_BYTES)).status_code == 413


def test_each_tool_needs_its_permission(connect, key_with, user):
    writer, reader = (connect(key_with(one, user_id=user)["key"]) for one in ("write", "read"))
    record = writer.remember("Ana keeps bees.")
    turns = [{"role": "user", "text": "Hello"}]
    for agent, tool, arguments, needed in (
        (reader, "remember", {"text": "a"}, "write"),
        (reader, "remember_session", {"session_id": "s", "messages": turns}, "write"),
        (writer, "recall", {"query": "bees"}, "read"),
        (writer, "search", {"query": "bees"}, "read"),
        (writer, "open", {"record_id": record}, "read"),
        (writer, "resume", {}, "read"),
        (writer, "status", {}, "read"),
        (writer, "forget", {"record_id": record, "confirm": True}, "delete"),
        (writer, "configure", {"capture": "manual"}, "admin"),
    ):
        assert f"does not have the {needed} permission" in agent.error(tool, **arguments)
    assert "bees" in connect(key_with("read", user_id=user)["key"]).client.instructions
    assert "bees" not in connect(key_with("write", user_id=user)["key"]).client.instructions


def test_a_bound_key_acts_as_its_user(agent, connect, key_with, user):
    todo = agent.remember("Feed the bees.", kind="todo")
    bound = connect(key_with("read", "write", "delete", user_id=f"{user}1")["key"])
    for tool, arguments in (
        ("open", {"record_id": todo}),
        ("forget", {"record_id": todo, "confirm": True}),
        ("remember", {"text": "Done.", "closes": todo}),
    ):
        assert bound.error(tool, **arguments).startswith("not_found")
        assert bound.error(tool, user_id=user, **arguments).startswith("forbidden")
    assert bound.error("recall", query="bees", user_id=user).startswith("forbidden")
    assert bound.error("resume", user_id=user).startswith("forbidden")
    assert bound.data("status")["records"] == 0


def test_calls_are_logged_and_held_to_the_keys_rate(post, key_with, rest):
    key = key_with("read", requests_per_minute=2)
    bad = LIST | {"method": "tools/call", "params": {"name": "recall", "arguments": {}}}
    replies = [post(key["key"], body) for body in (STATUS, bad, STATUS)]
    assert replies[0].headers["X-RateLimit-Remaining"] == "1"
    assert "Retry-After" in replies[2].headers
    assert replies[2].json()["result"]["content"][0]["text"].startswith("rate_limited")
    logged = rest.get("requests", params={"key_id": key["id"]}).json()["results"]
    assert [(one["interface"], one["route"], one["status"]) for one in logged] == [
        ("mcp", "/mcp/status", 429),
        ("mcp", "/mcp/recall", 400),
        ("mcp", "/mcp/status", 200),
    ]


def test_quotas_hold(api, operator):
    quotas.change(operator, {"recalls_per_month": 1})
    visit = gate.admit({"host": "localhost", "authorization": f"Bearer {api.token}"}, b"")
    assert "isError" not in calls.call(visit, "resume", {})
    for tool, given in (("recall", {"query": "a"}), ("search", {"query": "a"}), ("resume", {})):
        assert calls.call(visit, tool, given)["content"][0]["text"].startswith("quota_exceeded")


def test_the_sdk_is_not_loaded_by_commands_or_at_the_servers_start():
    program = "import sys, quoth.cli.app, quoth.asgi; sys.exit('mcp' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"{", 400, -32700),
        (b"[]", 400, -32600),
        (b'{"jsonrpc": "2.0", "id": null, "method": "tools/list"}', 400, -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "dance"}', 200, -32601),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}', 200, -32602),
        (b'{"jsonrpc": "2.0", "method": "notifications/initialized"}', 202, None),
        (b'{"jsonrpc": "2.0", "id": 1, "result": {}}', 202, None),
    ],
)
def test_a_message_that_is_no_sound_request_gets_json_rpcs_answer(rest, server, body, status, code):
    headers = {"Content-Type": "application/json"}
    reply = rest.post(f"{server.url}/mcp", content=body, headers=headers)
    assert reply.status_code == status
    assert (reply.json()["error"]["code"] if reply.content else None) == code
