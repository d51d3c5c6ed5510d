import json
import re
import shlex
from dataclasses import replace

import pytest
from django.core.exceptions import ValidationError

from dashboard.forms.retrieval.chats import ChatField
from memory.services import recall
from quoth.engine.recall.ranking import ranker
from quoth.types.signals import MEANINGS
from tests.dashboard.visiting import error_beside, snippet, text_of


@pytest.fixture
def ask(visit, viewer, remember):
    remember("I adopted a cat.", user_id="ana", occurred_at="2026-03-01")
    remember("The cat needs an operation.", user_id="ana", scope="private")
    remember("My cat is called Miso.", user_id="bo")
    return lambda **fields: visit(viewer).get("lab", **{"query": "cat", "user_id": "ana", **fields})


def test_hits_come_with_the_context_and_the_stages(ask):
    reply = ask(token_budget=500)
    assert "I adopted a <mark>cat</mark>." in reply.text
    assert snippet(reply, "context") == reply.context["result"].context
    assert "of 500 tokens" in reply.text
    assert "ms in all" in reply.text


def test_it_sees_what_that_user_would_see(ask):
    assert "Miso" not in ask().text
    assert "an operation" not in ask().text
    assert "an operation" in ask(scopes="default, private").text
    assert "Miso" in ask(user_id="", all_users="on").text
    assert "adopted" not in ask(as_of="2026-02-01T00:00").text


def test_the_curl_line_is_the_same_call(ask):
    reply = ask(query="Ana's cat", limit=3, no_shared="on", filters='{"role": "user"}')
    assert json.loads(shlex.split(snippet(reply, "curl-call"))[-1]) == {
        "query": "Ana's cat",
        "user_id": "ana",
        "limit": 3,
        "include_shared": False,
        "filters": {"role": "user"},
    }


def test_any_signal_is_drawn_to_one_scale_with_its_sign(ask, monkeypatch):
    real = recall.recall

    def with_other_signals(caller, data):
        result = real(caller, data)
        signals = {"too_old": -1.0, "idle": 0.0, "novel_idea": 4.0}
        return replace(result, hits=[replace(hit, signals=signals) for hit in result.hits])

    monkeypatch.setattr(recall, "recall", with_other_signals)
    bars = ask().text.partition('class="signals"')[2].partition("<details")[0]
    assert text_of(bars).endswith("Novel idea +4.00 Too old -1.00")
    assert bars.index('width="100%"') < bars.index("bar bad") < bars.index('width="25%"')


def test_every_signal_has_a_plain_name_and_a_meaning(ask):
    assert MEANINGS.keys() >= {*ranker._NAMES, "rerank", "linked_fact"}
    assert re.search(r"Same words \+[\d.]+ It has words of the question", text_of(ask()))


def test_a_mistyped_user_does_not_look_like_lost_data(ask):
    said = text_of(ask(user_id="anna"))
    assert "No record of anna is in the scope default" in said
    assert "Ask as ana" in said


def test_an_unanswered_question_says_how_much_was_searched(ask):
    assert "searched 2 records that ana may recall" in text_of(ask(query="submarine"))


@pytest.mark.parametrize(
    ("field", "typed", "error"),
    [
        ("token_budget", "0", "greater than or equal to 1"),
        ("limit", "many", "whole number"),
        ("now", "noon", "ISO 8601"),
        ("filters", '{"kind": "poem"}', "The kind must be one of"),
        ("filters", '{"\\ud800": 1}', "not a field"),
        ("scopes", "s" * 300, "at most 256"),
    ],
)
def test_a_bad_option_is_explained_beside_it(field, typed, error, ask):
    assert error in error_beside(ask(**{field: typed}), field)


@pytest.mark.parametrize(
    "chat",
    [
        "user: When did I adopt my cat?\r\nAssistant: Which one?",
        '[{"role": "user", "content": [{"type": "text", "text": "When did I adopt my cat?"}]}]',
    ],
)
def test_a_question_is_the_next_turn_of_a_chat(ask, chat):
    reply = ask(messages=chat, query="the first one")
    assert "<mark>adopted</mark>" in reply.text
    assert "Searched for When did I adopt my cat? the first one" in text_of(reply)
    sent = json.loads(shlex.split(snippet(reply, "curl-call"))[-1])
    assert sent["messages"][-1] == {"role": "user", "content": "the first one"}


def test_a_bad_chat_is_explained_beside_it(ask):
    assert "not valid JSON" in error_beside(ask(messages="[{"), "messages")
    assert "The role of item 1" in error_beside(ask(messages='[{"role": "x"}]'), "messages")


def test_a_replay_leaves_out_what_the_chat_held(ask, visit, viewer):
    first = ask(messages="user: I adopted a cat.", query="When did I adopt my cat?")
    replay = visit(viewer).get("run", first.context["run_id"]).context["replay"]
    again = visit(viewer).client.get(replay)
    assert first.context["result"].hits == again.context["result"].hits == []
    assert ask(query="When did I adopt my cat?").context["result"].hits


PASTED = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Note: hello"}]


@pytest.mark.parametrize(
    "pasted",
    [
        "Human: Hi\r\n\r\nAI: Note: hello",
        "**User:** Hi\n**Assistant**: Note: hello",
        "You said:\nHi\nChatGPT said:\nNote: hello",
        "[10:02] Priya Nair: Hi\n[10:03] Bot:\nNote: hello",
        repr(PASTED),
        "\n".join(map(json.dumps, PASTED)),
        json.dumps({"model": "any", "messages": PASTED}),
    ],
)
def test_a_chat_is_read_as_people_paste_it(pasted):
    assert ChatField().clean(pasted) == PASTED


def test_a_chat_between_two_names_is_not_guessed_at():
    with pytest.raises(ValidationError, match="Say who is who"):
        ChatField().clean("Ana: Hi\nBo: Hello\nAna: Where do I live?")
    assert ChatField().clean("Error: no disk") == [{"role": "user", "content": "Error: no disk"}]
