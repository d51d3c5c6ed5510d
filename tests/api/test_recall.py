import gc
import weakref

import pytest

from memory.api.routes.recall import Recalls
from tests.support.chats import ANTHROPIC, FOUND


def test_a_recall_is_dated_verbatim_and_cited(api):
    text = "I adopted a cat yesterday."
    record = api.remember(text, user_id="ana", speaker="Ana", occurred_at="2021-05-08T10:00:00Z")
    recall = api.post("recall", query="When did Ana adopt a cat?", user_id="ana").json()
    cited = {"record_id": record, "version": 1, "external_id": None, "start": 0, "end": len(text)}
    cited["document"] = None
    assert (recall["status"], recall["citations"]) == ("ok", [cited])
    assert [fact["citations"] for fact in recall["facts"]] == [[cited]]
    assert recall["hits"][0].items() >= (cited | {"text": text, "speaker": "Ana"}).items()
    assert f"Ana: {text} [note: yesterday = 7 May 2021]" in recall["context"]


@pytest.mark.parametrize(
    ("user_id", "seen"),
    [("ana", ["I live in Porto"]), ("ana1", ["I live in Tartu"]), ("an%", []), (None, [])],
)
def test_each_user_recalls_only_their_own(api, user_id, seen):
    api.remember("I live in Porto", user_id="ana")
    api.remember("I live in Tartu", user_id="ana1")
    whose = {"user_id": user_id} if user_id else {}
    assert api.recalled("Where do I live?", **whose) == seen


def test_a_project_recalls_only_its_own(api, api_with, other_project):
    record = api.remember("I live in Porto")
    rival = api_with("admin", project=other_project)
    assert rival.recalled("Porto", all_users=True) == []
    assert rival.get(f"records/{record}").status_code == 404


def test_an_empty_recall_says_that_there_was_nothing_to_search(api):
    api.remember("I live in Porto", user_id="ana")
    recall = api.post("recall", query="Porto", user_id="anna").json()
    assert (recall["status"], recall["reason"], recall["searched"]) == ("empty", "no_records", 0)


def test_a_recall_asks_the_control_plane_one_question(api, django_assert_num_queries):
    api.remember("I live in Porto")
    with django_assert_num_queries(1):
        api.recalled("Porto")


def test_captured_messages_are_recalled_for_another_chat(api):
    reply = api.post("capture", records=ANTHROPIC).json()
    assert [record["message"] for record in reply["records"]] == [0, 2, 3]
    assert reply["left_out"][0] == {"message": 0, "type": "image"}
    chat = [{"role": "user", "content": "What does the Heron weigh?"}]
    assert FOUND in api.post("recall", messages=chat).json()["context"]


def test_a_reply_is_freed_without_the_garbage_collector(api, rf):
    auth = {"Authorization": f"Bearer {api.token}"}
    request = rf.post("/", {"query": "bees"}, "application/json", headers=auth)
    gc.disable()
    try:
        response = Recalls.as_view()(request)
        assert response.status_code == 200
        left = [weakref.ref(request), weakref.ref(response)]
        del request, response
        assert [one() for one in left] == [None, None]
    finally:
        gc.enable()
