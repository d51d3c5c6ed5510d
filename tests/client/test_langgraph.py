# ruff: noqa: E402
import asyncio
import json
from typing import TypedDict

import pytest

from tests.support import outside

outside.package("langgraph")

from langgraph.config import get_store
from langgraph.graph import START, StateGraph
from langgraph.store.base import InvalidNamespaceError
from langgraph.store.memory import InMemoryStore

from quoth.client import AsyncClient, Client
from quoth.engine.db.access import Actor
from quoth.engine.memory import Memory
from quoth.langgraph import QuothStore

NOTES = ("notes", "ana")


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")


@pytest.fixture(params=["client", "embedded"])
def backend(request, tmp_path):
    if request.param == "client":
        opened = Client(request.getfixturevalue("server").url, request.getfixturevalue("key"))
    else:
        opened = Memory(tmp_path / "memory.db", embedding_model="none")
    with opened:
        yield opened


@pytest.fixture
def store(backend, user):
    return QuothStore(backend, scope=user, user_label=None)


def keys(items):
    return [item.key for item in items]


class State(TypedDict, total=False):
    said: str
    known: list[str]


def chat(state):
    known = get_store().search(NOTES, query=state["said"])
    get_store().put(NOTES, state["said"], {"text": state["said"]})
    return {"known": [item.value["text"] for item in known]}


async def chat_async(state):
    known = await get_store().asearch(NOTES, query=state["said"])
    await get_store().aput(NOTES, state["said"], {"text": state["said"]})
    return {"known": [item.value["text"] for item in known]}


@pytest.mark.parametrize("node", [chat, chat_async])
def test_a_graph_remembers_between_runs(store, node):
    graph = StateGraph(State).add_node("chat", node).add_edge(START, "chat").compile(store=store)
    run = graph.invoke if node is chat else lambda state: asyncio.run(graph.ainvoke(state))
    assert run({"said": "My cat is Miso."})["known"] == []
    assert run({"said": "What is my cat called?"})["known"] == ["My cat is Miso."]


@pytest.mark.parametrize("index", [None, False, ["same"]])
def test_a_put_replaces_even_with_an_earlier_value(store, index):
    seen = []
    for number in (1, 2, 1, 1, True, 2):
        store.put(NOTES, "k", {"same": "text", "n": number}, index)
        seen.append(store.get(NOTES, "k"))
        assert repr(seen[-1].value["n"]) == repr(number)
    assert len({item.created_at for item in seen}) == len(store.search(NOTES)) == 1
    assert seen[0].created_at == seen[0].updated_at < seen[-1].updated_at


@pytest.mark.parametrize("name", ["k", "", "a..b", ".", "two\nlines", "long" * 100, "鍵 "])
def test_keys_and_json_come_back_exactly(store, name):
    value = {"z": [1, 1.0, 1e-7, -0.0, 10**30, None, True], "a": {"": [], "é😀": " x\r\n"}}
    for put in (value, {}):
        store.put(NOTES, name, put)
        for item in (store.get(NOTES, name), *store.search(NOTES)):
            assert (item.namespace, item.key) == (NOTES, name)
            assert json.dumps(item.value) == json.dumps(put)


def test_secrets_are_redacted_unless_that_is_turned_off(tmp_path):
    value = {"password": "hunter2-Xq9!", "city": "Porto"}
    with Memory(tmp_path / "memory.db", embedding_model="none") as memory:
        store = QuothStore(memory, user_label=None)
        store.put(NOTES, "k", value)
        assert store.get(NOTES, "k").value == value | {"password": "[redacted:password]"}
        assert "hunter2" not in memory.records().results[0].text
        memory.configure(redact_secrets=False, redact_personal=True)
        store.put(("ana@example",), "ana@example.com", value)
        assert store.get(("ana@example",), "ana@example.com").value == value


def test_put_after_delete(store):
    for _ in range(2):
        store.put(NOTES, "k", {"text": "same"})
        assert store.get(NOTES, "k").value == {"text": "same"}
        store.delete(NOTES, "k")
        assert (store.get(NOTES, "k"), store.list_namespaces()) == (None, [])
    store.delete(NOTES, "k")


def test_searches_and_lists_agree_with_langgraphs_own_store(store):
    model = InMemoryStore()
    places = [("a",), ("a", "b"), ("a", "b", "c"), ("a", "bc"), ("ab",), ("A", "b"), ("x", "c")]
    for n, place in enumerate(places):
        value = {"text": "tea", "n": n, "odd": n % 2 == 1, "in": {"l": [n % 3]}, "d.t": n % 2}
        for one in (store, model):
            one.put(place, f"k{n}", value)
    filters = [{"odd": True}, {"n": {"$gt": 1, "$lte": 4}}, {"n": {"$ne": 1}}, {"d.t": 0}]
    filters += [{"in": {"l": [1]}}, {"absent": None}, {"n": {"$eq": 2}, "text": "tea"}, None]
    for prefix in [(), ("a",), ("a", "b"), ("none",)]:
        for filter in filters:
            expected = keys(model.search(prefix, filter=filter))
            assert keys(store.search(prefix, filter=filter)) == expected
            assert sorted(keys(store.search(prefix, filter=filter, query="tea"))) == expected
    assert keys(store.search((), offset=2, limit=3)) == keys(model.search((), offset=2, limit=3))
    listings = [{}, {"prefix": ("a", "*")}, {"suffix": ("c",)}, {"suffix": ("*", "b")}]
    for listing in [*listings, {"max_depth": 1}, {"offset": 1, "limit": 2}]:
        assert store.list_namespaces(**listing) == model.list_namespaces(**listing)


def test_a_search_reads_past_one_page(store, monkeypatch):
    monkeypatch.setattr("quoth.langgraph.store.PAGE", 2)
    for n in range(5):
        store.put(("notes", str(n)), "k", {"n": n})
    assert [item.value["n"] for item in store.search((), filter={"n": {"$gte": 3}})] == [3, 4]
    assert len(store.list_namespaces()) == 5


def test_listing_under_a_prefix_reads_no_other_namespace(proxy, key, user, monkeypatch):
    monkeypatch.setattr("quoth.langgraph.store.PAGE", 2)
    with Client(proxy.url, key) as memory:
        store = QuothStore(memory, scope=user, user_label=None)
        for name in "abcde":
            store.put(("notes", name, "diet"), "k", {})
        proxy.requests.clear()
        assert store.list_namespaces(prefix=("notes", "c", "*")) == [("notes", "c", "diet")]
    assert [sent["User-Agent"].split("/")[0] for sent in proxy.requests] == ["quoth-langgraph"]


def test_a_query_finds_by_meaning_in_indexed_fields(tmp_path, default_model):
    with Memory(tmp_path / "memory.db", embedding_model=default_model) as memory:
        store = QuothStore(memory, index=["text"], user_label=1)
        store.put(NOTES, "food", {"text": "I love pizza and pasta"})
        store.put(NOTES, "work", {"text": "I repair bicycles", "aside": "dinner meal"})
        store.put(NOTES, "hidden", {"text": "dinner meal"}, index=False)
        found = store.search(NOTES, query="dinner meal")
        assert keys(found)[0] == "food"
        assert "hidden" not in keys(found)
        assert 0 <= found[0].score <= 1
        assert store.search(NOTES, query="dinner meal", offset=1) == found[1:]
        assert not memory.recall("pizza").hits  # The store keeps to its own scope.


def test_erasing_a_user_erases_their_items(backend, user):
    store = QuothStore(backend, scope=user, user_label=1)
    for owner in (user, f"{user}-other"):
        store.put(("notes", owner), "k", {"text": "tea"})
    assert len(store.search(("notes",), query="tea")) == 2
    assert backend.erase(user_id=user, reason="Asked").erased == 1
    assert store.list_namespaces() == [("notes", f"{user}-other")]
    store.put(("notes", user), "k", {"text": "tea"})
    assert store.get(("notes", user), "k").value == {"text": "tea"}


def test_a_store_must_say_where_the_user_is(backend):
    with pytest.raises(TypeError, match="user_label"):
        QuothStore(backend)
    for label in (-1, "user_id", True, False):
        with pytest.raises(ValueError, match="user_label is a place in a namespace"):
            QuothStore(backend, user_label=label)


def test_items_that_had_no_user_stay_readable_and_go_with_their_user(backend, user, monkeypatch):
    monkeypatch.setattr("quoth.langgraph.owners.PAGE", 2)
    before, other = QuothStore(backend, scope=user, user_label=None), f"{user}-other"
    theirs = [(("notes", user), "a"), (("notes", user, "old"), "b"), (("notes", user), "k" * 300)]
    places = [*theirs, (("notes", other), "a"), (("settings",), "a")]
    for place in places:
        before.put(*place, {"text": "tea"})
    items = [before.get(*place).dict() for place in places]
    plain = backend.remember("Not an item", kind="document", scope=user, workspace=f"notes.{user}")

    store = QuothStore(backend, scope=user, user_label=1)
    assert [store.get(*place).dict() for place in places] == items
    assert (
        len(store.search(("notes", user), query="tea")) == len(store.search(("notes", user))) == 3
    )
    store.put(*theirs[0], {"text": "coffee"})
    assert backend.erase(user_id=user, reason="Asked").erased == 3
    assert store.list_namespaces() == [("notes", other), ("settings",)]
    assert backend.get(plain.id).user_id is None


def test_setup_keeps_the_later_of_a_key_that_was_put_with_and_without_a_user(backend, user):
    named, unnamed = (QuothStore(backend, scope=user, user_label=at) for at in (1, None))
    notes = ("notes", user)
    for key, first, second in ("a", named, unnamed), ("b", unnamed, named):
        first.put(notes, key, {"text": "earlier"})
        second.put(notes, key, {"text": "later"})
    QuothStore(backend, scope=user, user_label=1).setup()
    held = backend.records(scope=user).results
    assert [(one.user_id, one.text) for one in held] == [(user, "text: later")] * 2


def test_a_store_works_within_one_users_limits(tmp_path):
    with Memory(tmp_path / "memory.db", embedding_model="none") as memory:
        store = QuothStore(memory.acting_as(Actor(user_id="ana")), user_label=1)
        store.put(NOTES, "k", {"text": "tea"})
        assert keys(store.search(NOTES, query="tea")) == ["k"]


def test_what_cannot_be_kept_is_an_error(store, backend, user):
    with pytest.raises(InvalidNamespaceError, match="at most"):
        store.put(("x" * 300,), "k", {})
    with pytest.raises(ValueError, match="65,536 bytes"):
        store.put(NOTES, "k", {"text": "x" * 70_000})
    with pytest.raises(ValueError, match=r"\$in"):
        store.search(NOTES, filter={"n": {"$in": [1]}})
    store.put(NOTES, "k", {"n": 1})
    backend.revoke(backend.records(scope=user).results[0].id, reason="Wrong")
    with pytest.raises(ValueError, match="is revoked"):
        store.put(NOTES, "k", {"n": 2})


def test_an_async_client_is_refused(server, key):
    with pytest.raises(TypeError, match="Give QuothStore a Client"):
        QuothStore(AsyncClient(server.url, key), user_label=1)


def test_a_scope_that_could_pass_for_anothers_namespace_is_refused(backend):
    with pytest.raises(ValueError, match="cannot hold a colon"):
        QuothStore(backend, scope="graphs:old", user_label=1)
