import pytest

TURNS = [{"text": text} for text in ("One is first.", "Two follows.", "Then three.", "Four ends.")]


def test_a_record_comes_back_as_it_was_sent(api):
    sent = {
        "text": "  I moved to Porto.\r\n",
        "kind": "note",
        "user_id": "ana",
        "agent_id": "concierge",
        "workspace": "travel",
        "session_id": "s1",
        "role": "assistant",
        "speaker": "Ana",
        "occurred_at": "2026-03-01T00:30:00+09:00",
        "external_id": "m1",
        "scope": "private",
        "tags": ["home"],
        "metadata": {"n": 1, "deep": {"list": [1.5, None, True]}},
    }
    record = api.get(f"records/{api.remember(**sent)}").json()
    assert {name: record[name] for name in sent} == sent
    assert (record["version"], record["status"]) == (1, "active")


def test_a_batch_with_one_bad_record_stores_nothing(api):
    reply = api.post("records", records=[{"text": "Fine."}, {"text": "x", "userId": "ana"}])
    assert (reply.status_code, reply.json()["error"]["field"]) == (400, "records[1].userId")
    assert "did you mean user_id" in reply.json()["error"]["message"]
    assert api.get("status").json()["records"] == 0


def test_every_record_is_reachable_by_paging(api):
    same_time = [{"text": f"Note {n}", "occurred_at": "2026-01-01T00:00:00"} for n in range(45)]
    api.post("records", records=same_time)
    pages = [api.get("records", limit=20).json()]
    while pages[-1]["next"]:
        pages.append(api.get("records", limit=20, cursor=pages[-1]["next"]).json())
    assert [len(page["results"]) for page in pages] == [20, 20, 5]
    assert len({record["id"] for page in pages for record in page["results"]}) == 45


def test_search_finds_records_by_their_words(api):
    api.remember("The invoice INV-2041 is late.")
    api.remember("The invoice INV-2042 is paid.")
    found = api.get("records", q="inv-2041").json()
    assert [record["text"] for record in found["results"]] == ["The invoice INV-2041 is late."]


@pytest.mark.parametrize("session", ["trip", "team/alpha", "été 2026"])
def test_an_overlapping_window_stores_only_its_new_turns(api, session):
    api.put(f"sessions/{session}", user_id="ana", messages=TURNS[:3])
    reply = api.put(f"sessions/{session}", user_id="ana", messages=TURNS[1:])
    assert reply.status_code == 200
    assert [turn["duplicate"] for turn in reply.json()["records"]] == [True, True, False]
    stored = api.get("records", user_id="ana", session_id=session).json()["results"]
    assert [{"text": record["text"]} for record in stored] == TURNS


def test_an_edit_from_a_stale_version_is_refused(api):
    record = api.remember("The limit is 100.")
    assert (
        api.patch(f"records/{record}", text="The limit is 500.", version=1).json()["version"] == 2
    )
    assert api.patch(f"records/{record}", text="The limit is 9.", version=1).status_code == 409
    assert api.recalled("limit") == ["The limit is 500."]


def test_metadata_cannot_change_the_owner(api):
    record = api.remember("I live in Porto.", user_id="ana")
    assert api.patch(f"records/{record}", metadata={"user_id": "bram"}).json()["user_id"] == "ana"
    assert api.recalled("Porto", user_id="bram") == []


def test_a_list_can_be_of_the_unnamed_user_alone(api, api_with):
    api.remember("I keep bees.", user_id="ana")
    own = api.remember("Nobody keeps wasps.")
    page = api.get("records", unnamed="true").json()
    assert (page["count"], [record["id"] for record in page["results"]]) == (1, [own])
    assert api.get("records", unnamed="true", user_id="ana").status_code == 400
    assert api_with("read", user_id="ana").get("records", unnamed="true").status_code == 403
