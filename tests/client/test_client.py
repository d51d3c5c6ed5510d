import pickle
import subprocess
import sys
from datetime import UTC, datetime

import httpx
import pytest

from quoth import client as api
from quoth.client import Client
from quoth.types.records import LeftOut, NewRecord
from tests.agents.machine import held_port
from tests.support.chats import ANTHROPIC, CHAT_COMPLETIONS, FOUND, RESPONSES


def test_remember_and_recall(memory, user):
    said = datetime(2026, 3, 1, 9, 30, tzinfo=UTC)
    stored = memory.remember("I moved to Porto.", user_id=user, occurred_at=said, wait=True)
    found = memory.recall("moved to Porto", user_id=user)
    assert [(hit.record_id, hit.occurred_at) for hit in found.hits] == [(stored.id, said)]
    assert memory.rate_run(found.id, rating="up").rating == "up"
    assert not memory.recall("Porto", user_id=user, exclude={"citations": found.citations}).hits
    assert memory.status().records > 0


def test_a_chat_is_synced_and_recalled_from_whatever_its_pictures_weigh(memory, user):
    heavy = {"content": [{"type": "image_url", "image_url": {"url": "A" * 30_000_000}}]}
    for number, chat in enumerate([CHAT_COMPLETIONS, RESPONSES, ANTHROPIC]):
        receipt = memory.sync_session(f"s{number}", [*chat, heavy], user_id=user)
        assert [memory.get(one.id).role for one in receipt.records[-3:]] == [
            *("user", "tool", "assistant")
        ]
        assert receipt.left_out[-1] == LeftOut(len(chat), "image_url")
    asked = [{"role": "user", "content": "What does the Heron weigh?"}, heavy]
    assert FOUND in memory.recall(messages=asked, user_id=user).context


def test_a_records_whole_life(memory, user):
    origin = {"tool": "mail"}
    (stored,) = memory.remember_many([NewRecord(text="a", user_id=user, provenance=origin)]).records
    assert memory.get(stored.id).provenance.tool == "mail"
    assert memory.edit(stored.id, text="b", version=1).version == 2
    assert memory.roll_back(stored.id, to_version=1, reason="No").text == "a"
    assert [one.text for one in memory.iter_history(stored.id, limit=1)] == ["a", "b", "a"]
    assert memory.history(stored.id, limit=1).next == "3"
    assert memory.revoke(stored.id, reason="Hide").status == "revoked"
    assert memory.restore(stored.id, reason="Show").status == "active"
    assert memory.revoke_many(user_id=user, reason="Hide").changed == 1
    assert memory.restore_many(user_id=user, reason="Show").changed == 1
    assert memory.move(user_id=user, to_scope="other", reason="Tidy").changed == 1
    assert memory.erasure(memory.forget(stored.id).id).status == "complete"


@pytest.mark.parametrize("session", ["trip", "a/b?c#d e%2F", "..", "a/../b", "a/", "旅行"])
def test_any_session_id_reaches_the_server(memory, user, session):
    turns = ({"text": text} for text in ("Hello", "Goodbye"))
    _, last = memory.sync_session(session, turns, user_id=user).records
    assert [one.name for one in memory.entities(type="session", user_id=user).results] == [session]
    assert memory.abandon(last.id, reason="Regenerated").changed == 1


@pytest.mark.parametrize("session", [None, ""])
def test_an_unset_session_id_is_refused(memory, user, session):
    with pytest.raises(api.InvalidInput, match="session_id: must be a string") as raised:
        memory.sync_session(session, [{"text": "Hello"}], user_id=user)
    assert (raised.value.field, memory.records(user_id=user).count) == ("session_id", 0)


def test_resume(memory, user):
    todo = memory.remember("Rotate the webhook secret.", kind="note", tags=["todo"], user_id=user)
    brief = memory.resume(user_id=user, topic="webhook", token_budget=300)
    assert (brief.open_todos, [item.record_id for item in brief.items]) == (1, [todo.id])
    assert "Rotate the webhook secret." in brief.context


def test_facts_and_profile(memory, user):
    memory.remember("Lives in Porto", kind="fact", key="user.city", user_id=user)
    assert list(memory.iter_facts(user_id=user)) == memory.facts(user_id=user).results != []
    for several in (list, tuple, set):
        assert "Porto" in memory.profile(user_id=user, scopes=several(["default", "b"])).context


def test_iterators_follow_every_page(memory, user):
    turns = [{"text": f"Turn {n}", "user_id": user, "session_id": f"s{n}"} for n in range(5)]
    memory.remember_many(turns)
    listed = memory.iter_records(user_id=user, order="oldest", shared=False, limit=2)
    assert [record.text for record in listed] == [turn["text"] for turn in turns]
    assert len(list(memory.iter_entities(type="session", user_id=user, limit=2))) == 5


def test_a_page_is_fetched_only_when_it_is_reached(proxy, key, user):
    with Client(proxy.url, key) as memory:
        memory.remember_many([{"text": "yes", "user_id": user}] * 3)
        next(memory.iter_records(user_id=user, limit=1))
    assert len(proxy.requests) == 2


def test_each_cause_has_its_exception(memory, connect, server, user):
    with pytest.raises(api.InvalidInput, match="did you mean user_id") as raised:
        memory.recall("x", userId=user)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.status, error.code, error.field) == (400, "invalid", "userId")
    with pytest.raises(api.Conflict):
        memory.edit(memory.remember("a", user_id=user).id, text="b", version=7)
    reader = memory.request("POST", "keys", json={"name": "Reader", "permissions": ["read"]})
    with connect(server.url, reader["key"]) as limited, pytest.raises(api.Forbidden):
        limited.remember("a")
    with connect(server.url, "qth_wrong") as unknown, pytest.raises(api.Unauthorized):
        unknown.status()


@pytest.mark.parametrize("record_id", ["nothing", "", "..", "x/versions"])
def test_a_strange_id_is_not_found(memory, record_id):
    with pytest.raises(api.NotFound, match="There is no record"):
        memory.get(record_id)


@pytest.mark.parametrize("value", [b"bytes", float("nan"), object(), "\ud800"])
def test_what_json_cannot_hold_is_refused(memory, value):
    with pytest.raises(api.InvalidInput, match="cannot be sent as JSON"):
        memory.remember("a", metadata={"value": value})


def test_an_unset_variable_does_not_widen_an_erasure(memory, user):
    memory.remember("Keep this", user_id=user)
    with pytest.raises(api.InvalidInput, match="session_id"):
        memory.erase(user_id=user, session_id=None, reason="Asked")
    assert memory.erase(user_id=user, reason="Asked").erased == 1


def test_a_malformed_address_or_key_is_named_and_never_repeated(server):
    with pytest.raises(api.NoCredentials, match="must be a URL"):
        Client(server.url.removeprefix("http://"), "qth_x")
    with pytest.raises(api.NoCredentials) as raised:
        Client(server.url, "qth_se\ncret")
    assert "cret" not in str(raised.value)


def test_a_server_on_this_machine_is_reached_without_a_proxy(connect, server, key, monkeypatch):
    with held_port() as down:
        monkeypatch.setenv("http_proxy", down)
        monkeypatch.setenv("no_proxy", "")
        with connect(server.url, key, retries=0) as memory:
            assert memory.status().jobs.failed == 0


def test_what_a_later_server_adds_is_tolerated(proxy, proxied, user):
    stored = proxied.remember("a", user_id=user)
    proxy.script = [lambda record: record | {"mood": "calm", "kind": "poem"}]
    assert proxied.get(stored.id).kind == "poem"


@pytest.mark.parametrize("body", ["<html>", "{}", "[]"])
def test_another_programs_reply_is_explained(proxy, proxied, body):
    for call in (proxied.status, lambda: list(proxied.iter_records())):
        proxy.script = [httpx.Response(200, text=body)]
        with pytest.raises(api.ApiError) as raised:
            call()
        assert raised.value.code == "unexpected"


def test_the_client_loads_neither_django_nor_the_engine():
    program = """
import sys, quoth.types.errors
assert "httpx" not in sys.modules
from quoth.client import AsyncClient, Client
assert not {"django", "memory", "quoth.engine", "numpy", "apsw"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_users_time_zone_is_set_and_cleared(memory, user):
    memory.configure_user(user_id=user, timezone="Asia/Tokyo")
    assert memory.user_settings(user_id=user).effective_timezone == "Asia/Tokyo"
    assert memory.configure_user(user_id=user, timezone=None).effective_timezone == "UTC"


def test_a_run_is_deleted(memory, user):
    run_id = memory.recall("Where do I live?", user_id=user).id
    memory.delete_run(run_id)
    with pytest.raises(LookupError):
        memory.rate_run(run_id, rating="up")
