"""A variable that was never set must not put customers in one pool, or show one of them all."""

import pytest

from quoth.client import InvalidInput as Refused
from quoth.engine.db.access import Actor
from quoth.engine.memory import Memory
from quoth.types.errors import InvalidInput
from quoth.types.records import NewRecord

TURN = {"text": "My PIN hint is walnut."}
EVERYWHERE = {
    "remember": lambda m, **who: m.remember(TURN["text"], **who),
    "remember_many": lambda m, **who: m.remember_many([TURN, TURN | who]),
    "sync_session": lambda m, **who: m.sync_session("chat", [TURN], **who),
    "a session's turn": lambda m, **who: m.sync_session("chat", [TURN | who]),
    "recall": lambda m, **who: m.recall("walnut", **who),
    "recall of all": lambda m, **who: m.recall("walnut", all_users=True, **who),
    "erase": lambda m, **who: m.erase(all_users=True, reason="Asked", **who),
}
READS = ("profile", "resume", "records", "entities", "facts")
OF_CLIENTS = ("iter_records", "iter_entities", "iter_facts")
OF_THE_LIBRARY = ("named", "verdicts", "proposals", "sources", "runs", "audit", "export")


@pytest.fixture
def library(tmp_path):
    with Memory(tmp_path / "memory.db", embedding_model="none") as memory:
        yield memory


def assert_all_refused(memory, error, *reads):
    before = memory.records().count
    for call in EVERYWHERE.values():
        with pytest.raises(error, match="user_id: must not be null"):
            call(memory, user_id=None)
    for verb in (*READS, *reads):
        with pytest.raises(error, match="user_id: must not be null"):
            list(getattr(memory, verb)(user_id=None))
    with pytest.raises(error, match="to_user_id: must not be null"):
        memory.move(user_id="ana", to_user_id=None, to_scope="old", reason="Signed in")
    assert memory.records().count == before


def test_the_clients_refuse_it(memory):
    assert_all_refused(memory, Refused, *OF_CLIENTS)


def test_the_library_refuses_it(library):
    assert_all_refused(library, InvalidInput, *OF_THE_LIBRARY)
    with pytest.raises(InvalidInput, match="user_id: must not be null"):
        library.begin_sync(name="docs", files=[], user_id=None)
    case = {"query": "walnut", "expected": [library.remember(**TURN).id], "user_id": None}
    with pytest.raises(InvalidInput, match="user_id: must not be null"):
        library.add_cases(cases=[case])


@pytest.mark.parametrize("limit", ["user_id", "scopes"])
def test_an_actor_is_not_freed_by_a_null(limit):
    with pytest.raises(InvalidInput, match=f"{limit}: must not be null"):
        Actor("visitor", **{limit: None})
    assert not Actor("visitor").is_limited


def test_rest_refuses_it_and_says_what_to_do(server, key):
    null = {"user_id": None}
    with server.client(key) as api:
        for method, route, body, field in [
            ("POST", "records", {"records": [TURN | null]}, "records[0].user_id"),
            ("PUT", "sessions/chat", {"messages": [TURN]} | null, "user_id"),
            ("POST", "recall", {"query": "walnut"} | null, "user_id"),
            ("POST", "resume", null, "user_id"),
            ("POST", "syncs", {"name": "docs", "files": []} | null, "user_id"),
        ]:
            reply = api.request(method, route, json=body)
            error = reply.json()["error"]
            assert (reply.status_code, error["field"]) == (400, field)
            assert "leave the field out" in error["message"]
            assert "upgrade" in error["message"]


def test_leaving_it_out_means_the_unnamed_user(server, quoth, library):
    key = server.create_project("Unnamed")[1]
    stored = quoth("remember", TURN["text"], "--json", key=key)
    with server.client(key) as api:
        assert api.put("sessions/chat", json={"messages": [{"text": "A walnut tree"}]}).is_success
    hits = quoth("recall", "walnut", "--json", key=key)["hits"]
    assert [hit["user_id"] for hit in hits] == [None, None]
    assert stored["id"] in [hit["record_id"] for hit in hits]

    library.remember_many([NewRecord(**TURN).model_dump()])
    assert library.records(unnamed=True).count == 1
