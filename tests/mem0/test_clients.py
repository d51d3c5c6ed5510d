"""Mem0's own clients, with only the host and key changed, against a real server."""

from dataclasses import replace

import pytest

from .clients import Client, Refused, driver
from .conftest import texts

ANA, BRAM = {"user_id": "ana"}, {"user_id": "bram"}
EVERYTHING = {"user_id": "*", "agent_id": "*", "app_id": "*", "run_id": "*"}
only_python = pytest.mark.parametrize("client", ["sync", "async"], indirect=True)
only_npm = pytest.mark.parametrize("client", ["npm"], indirect=True)


@pytest.fixture(scope="module")
def key(server):
    return server.create_project("Leaving Mem0")[1]


@pytest.fixture(scope="module")
def rest(server, key):
    with server.client(key) as client:
        yield client


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    with driver("python", tmp_path_factory.mktemp("mem0")) as process:
        yield process


@pytest.fixture(scope="module")
def npm(tmp_path_factory):
    with driver("npm", tmp_path_factory.mktemp("mem0")) as process:
        yield process


@pytest.fixture(params=["sync", "async", "npm"])
def client(request, server, key):
    process = request.getfixturevalue("npm" if request.param == "npm" else "python")
    client = Client(process, request.param, f"{server.url}/mem0", key)
    client.delete_all(**EVERYTHING)
    return client


def said(*contents):
    roles = ["user", "assistant"] * len(contents)
    return [{"role": role, "content": text} for role, text in zip(roles, contents, strict=False)]


def remember(client, text, **fields):
    return client.add(said(text), infer=False, **fields)["results"][0]["id"]


def listed(client, filters):
    return sorted(texts(client.get_all(filters=filters)["results"]))


def test_a_memory_is_added_found_updated_rated_and_deleted(client, rest):
    owner = {"user_id": "ana", "agent_id": "bot", "app_id": "shop", "run_id": "r1"}
    added = client.add(said("Ana keeps bees"), infer=False, metadata={"my_key": 1}, **owner)
    [result] = added["results"]
    assert (added["status"], result["event"]) == ("SUCCEEDED", "ADD")
    assert result["memory"] == result["data"]["memory"] == "Ana keeps bees"
    memory_id = result["id"]

    [hit] = client.search("Who keeps bees?", filters=ANA, top_k=3)["results"]
    assert hit.items() >= (owner | {"id": memory_id, "session_id": "r1"}).items()
    assert 0.1 <= hit["score"] <= 1
    assert client.search("Who keeps bees?", filters=BRAM) == {"results": []}

    rated = client.feedback(memory_id=memory_id, feedback="NEGATIVE", feedback_reason="Wasps")
    run = rest.get(f"runs/{rated['rated_run']}").json()
    assert (run["interface"], run["rating"], run["note"]) == ("mem0", "down", "Wasps")

    updated = client.update(memory_id, text="Ana keeps wasps", metadata={"checked": True})
    assert updated == client.get(memory_id)
    assert updated["memory"] == "Ana keeps wasps"
    assert updated["metadata"] == {"my_key": 1, "checked": True}
    assert [(h["event"], h["old_memory"], h["new_memory"]) for h in client.history(memory_id)] == [
        ("ADD", None, "Ana keeps bees"),
        ("UPDATE", "Ana keeps bees", "Ana keeps wasps"),
    ]

    assert client.delete(memory_id, delete_linked=True)["cascade_count"] == 0
    with pytest.raises(Refused, match=r"^MemoryNotFoundError"):
        client.get(memory_id)


def test_a_growing_conversation_is_stored_once_and_recalled_over_rest(client, rest):
    turns = ["I moved to Porto", "How is it?", "Rainy", "Take an umbrella"]
    for length in (1, 3, 4):
        client.add([{"role": "system", "content": "Be kind"}, *said(*turns[:length])], **ANA)
    assert listed(client, ANA) == sorted(turns)
    assert client.search("Porto", filters=ANA)["results"][0]["memory"] == turns[0]
    recalled = rest.post("recall", json={"query": "Porto", **ANA}).json()
    assert recalled["hits"][0]["text"] == turns[0]


def test_lists_are_filtered_and_paged(client):
    notes = [f"Note {n} from {client.kind}" for n in range(45)]
    client.add(said(*notes), infer=False, timestamp=1767225600, **ANA)
    remember(client, "Note of another day", **ANA)
    filters = {"AND": [ANA, {"created_at": {"lte": "2026-01-01"}}]}
    pages = [client.get_all(filters=filters, page=n, page_size=20) for n in (1, 2, 3, 4)]
    assert [len(page["results"]) for page in pages] == [20, 20, 5, 0]
    assert len({memory["id"] for page in pages for memory in page["results"]}) == 45
    assert [bool(page["next"]) for page in pages] == [True, True, False, False]
    assert pages[0]["count"] == 45
    with pytest.raises(Refused, match=r"^ValidationError.*did you mean user_id"):
        client.get_all(filters={"userId": "ana"})


def test_batches_update_and_delete(client):
    ids = [remember(client, text, **ANA) for text in ("One", "Two", "Three")]
    client.batch_update([{"memory_id": one, "text": f"New {n}"} for n, one in enumerate(ids)])
    client.batch_delete(ids[:2] if client.kind == "npm" else [{"memory_id": i} for i in ids[:2]])
    assert listed(client, ANA) == ["New 2"]


def test_entities_are_listed_and_deleted_whatever_their_names(client):
    odd = "team/ana %2F é?"
    remember(client, "Odd", user_id=odd, agent_id="bot")
    client.add(said("Plain"), app_id="shop", **BRAM)
    remember(client, "Of a run", run_id="r1")
    assert [(one["type"], one["name"]) for one in client.users()["results"]] == [
        ("user", "bram"),
        ("user", odd),
        ("agent", "bot"),
        ("app", "shop"),
        ("run", "r1"),
    ]
    client.delete_users(user_id=odd)
    client.delete_all(run_id="r1")
    assert [one["name"] for one in client.users()["results"]] == ["bram", "shop"]
    client.delete_users()
    assert client.users()["count"] == 0


def test_a_slip_in_delete_users_deletes_nothing_without_admin(client, rest):
    remember(client, "Kept", **ANA)
    made = rest.post("keys", json={"name": "App", "permissions": ["read", "write", "delete"]})
    app = replace(client, key=made.json()["key"])
    slip = ("deleteUsers", "bram") if client.kind == "npm" else ("delete_users", "")
    with pytest.raises(Refused, match="admin permission"):
        app.as_typed(slip[0], user_id=slip[1])
    with pytest.raises(Refused, match=r"^ValidationError"):
        app.delete_all()
    assert listed(client, ANA) == ["Kept"]


@only_python
def test_delete_all_reads_the_text_form_of_a_dict(client):
    remember(client, "Draft", metadata={"draft": True}, **ANA)
    remember(client, "Final", **ANA)
    remember(client, "Bram's", metadata={"draft": True}, **BRAM)
    client.delete_all(metadata={"draft": True}, **ANA)
    assert listed(client, {"user_id": "*"}) == ["Bram's", "Final"]
    client.delete_all(filters=ANA)
    assert listed(client, {"user_id": "*"}) == ["Bram's"]


@only_npm
def test_delete_all_refuses_a_filter_that_javascript_lost(client):
    remember(client, "Final", **ANA)
    with pytest.raises(Refused, match="nothing was deleted"):
        client.delete_all(metadata={"draft": True}, **ANA)
    assert listed(client, ANA) == ["Final"]


@only_python
def test_the_options_class_carries_the_ids(client):
    client.add("Ana keeps bees", options={"filters": ANA, "infer": False})
    assert listed(client, ANA) == ["Ana keeps bees"]


@only_python
def test_a_wrong_key_is_named_at_once(client):
    with pytest.raises(Refused, match="This API key is not known"):
        replace(client, key="qth_wrong").users()


def test_an_unsupported_route_says_so(client):
    with pytest.raises(Refused, match="is not supported by Quoth"):
        client.get_webhooks(project_id="any")


@pytest.mark.parametrize("delete", ["delete_all", "delete_users"])
def test_an_agents_id_alone_reaches_no_users_conversation(client, delete):
    bot = {"agent_id": "bot"}
    client.add(said("I keep bees", "Bees, noted"), **ANA, **bot)
    client.add(said("Answer briefly about bees"), user_id=None, **bot)
    found = texts(client.search("bees", filters=bot)["results"])
    assert found == listed(client, bot) == ["Answer briefly about bees"]
    getattr(client, delete)(**bot)
    assert listed(client, bot) == []
    assert listed(client, ANA | bot) == ["Bees, noted", "I keep bees"]
