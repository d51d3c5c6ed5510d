"""What adds, updates, deletes, feedback and events do in Quoth."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from .conftest import texts

ANA = {"user_id": "ana"}


def events_of(reply):
    return [result["event"] for result in reply["results"]]


@pytest.mark.parametrize("run", [{}, {"run_id": "r1"}])
def test_a_resent_window_adds_only_its_new_turns(mem0, run):
    mem0.add("One", "Yes", "Two", **ANA, **run)
    assert events_of(mem0.add("Yes", "Two", "Yes", **ANA, **run)) == ["NONE", "NONE", "ADD"]
    assert mem0.listed(ANA) == ["One", "Two", "Yes", "Yes"]


def test_a_conversation_goes_on_past_midnight_but_a_remark_can_be_made_again(mem0):
    mem0.add("Hi", "I like tea", timestamp="2026-03-01T23:59:00Z", **ANA)
    later = mem0.add("Hi", "I like tea", "And cake", timestamp="2026-03-02T00:01:00Z", **ANA)
    assert events_of(later) == ["NONE", "NONE", "ADD"]
    assert events_of(mem0.add("I like tea", timestamp="2026-04-01T09:00:00Z", **ANA)) == ["ADD"]


def test_the_same_words_are_kept_for_each_owner_but_once_for_one(mem0):
    for infer in (True, False):
        for owner in (ANA, {"user_id": "bram"}, ANA | {"agent_id": "bot"}, ANA | {"app_id": "a"}):
            first, again = (mem0.add("Bees", infer=infer, **owner) for _ in range(2))
            assert events_of(first) + events_of(again) == ["ADD", "NONE"]
            assert first["results"][0]["id"] == again["results"][0]["id"]


@pytest.mark.parametrize("run", [{}, {"run_id": "r1"}])
def test_a_resend_does_not_bring_a_deleted_turn_back(mem0, run):
    secret = mem0.add("Hello", "My secret", **ANA, **run)["results"][1]["id"]
    mem0.ok("DELETE", f"v1/memories/{secret}/")
    assert "1 had been erased" in mem0.add("Hello", "My secret", "More", **ANA, **run)["message"]
    assert mem0.listed(ANA) == ["Hello", "More"]


def test_deleted_words_can_be_said_anew(mem0):
    for _ in range(3):
        mem0.ok("DELETE", "v1/memories/", **ANA)
        for turns in (["Bees"], ["Bees"], ["Bees", "Wasps"]):
            mem0.add(*turns, **ANA)
        assert mem0.listed(ANA) == ["Bees", "Wasps"]


def test_a_deleted_run_stays_deleted_when_it_is_resent(mem0):
    mem0.add("Bees", run_id="r1", **ANA)
    mem0.ok("DELETE", "v1/memories/", run_id="r1")
    assert mem0.add("Bees", run_id="r1", **ANA)["results"] == []


def test_an_add_takes_chat_messages_and_says_what_it_ignored(mem0, api):
    messages = [
        {"role": "system", "content": "Be kind"},
        {"role": "user", "name": "Ana", "content": [{"type": "text", "text": "Weather?"}]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "12"},
        {"role": "assistant", "content": "Mild <private>in Porto</private>"},
    ]
    when = {"observation_datetime": "2026-07-01T09:00:00", "timezone": "Europe/Lisbon"}
    body = {"messages": messages, "includes": "weather", **when, **ANA}
    added = mem0.ok("POST", "v3/memories/add/", body)
    assert added["ignored"] == ["includes"]
    assert len(added["results"]) == 2
    assert "Porto" not in str(added)
    record = api.get(f"records/{added['results'][0]['id']}").json()
    assert (record["speaker"], record["occurred_at"]) == ("Ana", "2026-07-01T09:00:00+01:00")


def test_a_memory_is_visible_through_its_expiration_date_and_then_kept(mem0):
    today = datetime.now(UTC).date()
    mem0.add("Fresh bees", expiration_date=str(today), **ANA)
    stale = mem0.remember("Stale bees", expiration_date=str(today - timedelta(1)), **ANA)
    assert mem0.listed(ANA) == mem0.found("bees", ANA) == ["Fresh bees"]
    assert mem0.listed(ANA, show_expired=True) == ["Fresh bees", "Stale bees"]
    assert mem0.ok("GET", f"v1/memories/{stale}/")["expiration_date"] == str(today - timedelta(1))
    mem0.ok("PUT", f"v1/memories/{stale}/", {"expiration_date": None})
    assert len(mem0.found("bees", ANA)) == 2


def test_an_update_moves_the_date_but_never_the_owner(mem0, api):
    memory_id = mem0.remember("I met the beekeeper yesterday", **ANA)
    change = {"timestamp": 1767312000, "metadata": {"user_id": "bram"}}
    updated = mem0.ok("PUT", f"v1/memories/{memory_id}/", change)
    assert (updated["created_at"], updated["user_id"]) == ("2026-01-02T00:00:00+00:00", "ana")
    assert "= 1 January 2026" in api.post("recall", query="beekeeper", **ANA).json()["context"]


def test_a_batch_with_an_unknown_id_changes_nothing(mem0):
    ids = [mem0.remember("Bees", **ANA), str(uuid4())]
    batch = {"memories": [{"memory_id": one, "text": "Wasps"} for one in ids]}
    for method in ("PUT", "DELETE"):
        assert ids[1] in mem0.send(method, "v1/batch/", batch).json()["detail"]
    assert mem0.listed(ANA) == ["Bees"]


def test_history_is_whole_however_long(mem0):
    memory_id = mem0.remember("0", **ANA)
    edits = [{"memory_id": memory_id, "text": str(n)} for n in range(1, 53)]
    mem0.ok("PUT", "v1/batch/", {"memories": edits})
    history = mem0.ok("GET", f"v1/memories/{memory_id}/history/")
    assert [entry["new_memory"] for entry in history] == [str(n) for n in range(53)]


def test_facts_are_memories_too_and_latest_only_leaves_out_the_replaced(mem0, api):
    fact = {"kind": "fact", "key": "user.employer", **ANA}
    older = api.remember("Ana works at Norvik", occurred_at="2026-01-01", **fact)
    newer = api.remember("Ana works at Selda", occurred_at="2026-06-01", **fact)
    for memories in (
        mem0.search("Ana works", ANA),
        mem0.ok("POST", "v3/memories/", {"filters": ANA})["results"],
        [mem0.ok("GET", f"v1/memories/{one}/") for one in (older, newer)],
    ):
        replaced = {memory["memory"]: memory["replaced_by"] for memory in memories}
        assert replaced == {"Ana works at Norvik": newer, "Ana works at Selda": None}
    assert mem0.listed(ANA, latest_only=True) == ["Ana works at Selda"]
    assert mem0.found("Ana works", ANA, latest_only=True) == ["Ana works at Selda"]


def test_a_stated_preference_is_one_memory_and_its_fact_goes_with_it(mem0, api):
    memory_id = mem0.remember("I am vegetarian.", **ANA)
    assert api.get("records", kind="fact").json()["count"] == 1
    assert mem0.listed(ANA) == mem0.found("vegetarian", ANA) == ["I am vegetarian."]
    deleted = mem0.ok("DELETE", f"v1/memories/{memory_id}/", delete_linked="true")
    assert deleted["cascade_count"] == 1


def test_events_are_what_happened(mem0):
    added = mem0.add("Bees", "Wasps", **ANA)
    event = mem0.ok("GET", f"v1/event/{added['event_id']}/")
    assert (event["event_type"], event["status"]) == ("ADD", "SUCCEEDED")
    assert texts(event["results"]) == ["Bees", "Wasps"]
    mem0.ok("PUT", f"v1/memories/{added['results'][0]['id']}/", {"text": "Ants"})
    deleted = mem0.ok("DELETE", "v1/memories/", **ANA)
    events = mem0.ok("GET", "v1/events/")["results"]
    assert [event["event_type"] for event in events] == ["DELETE", "UPDATE", "ADD"]
    assert (events[0]["id"], events[0]["metadata"]["erased"]) == (deleted["event_id"], 2)
    assert not any(event["results"] for event in events)
    assert mem0.send("GET", f"v1/event/{uuid4()}/").status_code == 404


def test_feedback_with_no_run_is_on_record_until_the_memory_is_erased(mem0, api, data_folder):
    memory_id = mem0.remember("I keep zqxwombat77", **ANA)
    opinion = {"memory_id": memory_id, "feedback": "POSITIVE", "feedback_reason": "zqxwombat77!"}
    assert mem0.ok("POST", "v1/feedback/", opinion)["rated_run"] is None
    [entry] = api.get("audit", action="record.rated").json()["results"]
    assert (entry["detail"]["rating"], entry["reason"]) == ("up", "zqxwombat77!")
    mem0.search("zqxwombat77", ANA)
    assert mem0.ok("POST", "v1/feedback/", opinion)["rated_run"]
    mem0.ok("DELETE", f"v1/memories/{memory_id}/")
    files = [path for path in data_folder.rglob("*") if path.is_file()]
    assert files
    assert not any(b"zqxwombat" in path.read_bytes() for path in files)


def test_delete_all_takes_every_page_of_one_user(mem0):
    mem0.add(*map(str, range(250)), **ANA)
    mem0.add("Kept", user_id="bram")
    assert "250 memories" in mem0.ok("DELETE", "v1/memories/", **ANA)["message"]
    mem0.ok("DELETE", "v2/entities/user/*/")
    assert mem0.listed({"user_id": "*"}) == ["Kept"]


def test_entities_are_paged_across_their_types(mem0):
    for n in "12":
        mem0.add("Hi", user_id=f"u{n}", agent_id=f"a{n}", run_id="r")
    pages = [mem0.ok("GET", "v1/entities/", page=n, page_size=3) for n in (1, 2)]
    names = [[one["name"] for one in page["results"]] for page in pages]
    assert names == [["u1", "u2", "a1"], ["a2", "r"]]
    assert [pages[1][f"total_{t}"] for t in ("users", "agents", "apps", "runs")] == [2, 2, 0, 1]
    assert pages[1]["results"][1]["total_memories"] == 2


def imported(api, old_id, user_id="ana", provider="mem0"):
    """As an import of a dump stores it."""
    note = {"kind": "note", "text": "Keeps bees", "user_id": user_id, "external_id": old_id}
    reply = api.post("records", records=[note | {"provenance": {"provider": provider}}])
    return reply.json()["records"][0]["id"]


def test_an_imported_memory_answers_to_its_old_id_in_every_call(api, mem0):
    old, other = str(uuid4()), str(uuid4())
    new, route = imported(api, old), f"v1/memories/{old}/"
    imported(api, other)
    assert mem0.ok("GET", route)["id"] == new
    mem0.ok("PUT", route, {"text": "Keeps wasps"})
    mem0.ok("PUT", "v1/batch/", {"memories": [{"memory_id": old, "text": "Keeps ants"}]})
    history = [change["new_memory"] for change in mem0.ok("GET", f"{route}history/")]
    assert history == ["Keeps bees", "Keeps wasps", "Keeps ants"]
    mem0.ok("POST", "v1/feedback/", {"memory_id": old, "feedback": "POSITIVE"})
    mem0.ok("DELETE", route)
    mem0.ok("DELETE", "v1/batch/", {"memories": [{"memory_id": other}]})
    assert mem0.listed(ANA) == []


def test_an_old_id_names_one_memory_in_reach_or_none(api, mem0, mem0_with):
    twice, foreign = str(uuid4()), str(uuid4())
    anas = imported(api, twice)
    imported(api, twice, user_id="bram")
    imported(api, foreign, provider="another")
    assert mem0.send("DELETE", f"v1/memories/{twice}/").status_code == 404
    assert mem0.send("GET", f"v1/memories/{foreign}/").status_code == 404
    assert mem0_with("read", user_id="ana").ok("GET", f"v1/memories/{twice}/")["id"] == anas
    assert mem0_with("read", user_id="cy").send("GET", f"v1/memories/{twice}/").status_code == 404
