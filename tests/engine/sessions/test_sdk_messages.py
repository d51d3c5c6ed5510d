"""Messages as OpenAI's and Anthropic's SDKs make them."""

import pytest
from pydantic import BaseModel

from quoth import LeftOut
from tests.support.chats import ANTHROPIC, CHAT_COMPLETIONS, RESPONSES

SAID = [
    ("user", "Is this kayak any good?"),
    ("tool", "The Heron 14 weighs 19 kg."),
    ("assistant", "It is light enough to carry."),
]


def stored(memory):
    return [(turn.role, turn.text) for turn in memory.records(session_id="chat").results]


@pytest.mark.parametrize(
    ("chat", "left_out"),
    [
        (CHAT_COMPLETIONS, [(1, "image_url"), (2, "tool_calls"), (5, "empty")]),
        (RESPONSES, [(1, "input_image"), (2, "reasoning"), (3, "function_call")]),
        (ANTHROPIC, [(0, "image"), (1, "thinking"), (1, "tool_use"), (2, "image")]),
    ],
)
def test_text_is_kept_and_the_rest_reported(memory, chat, left_out):
    receipt = memory.sync_session("chat", chat)

    assert [turn for turn in stored(memory) if turn[0] != "system"] == SAID
    assert receipt.left_out == [LeftOut(*each) for each in left_out]
    for outcome in receipt.records:
        assert memory.get(outcome.id).text[:11] in str(chat[outcome.message])
    assert memory.recall(messages=chat).left_out == receipt.left_out


@pytest.mark.parametrize("chat", [CHAT_COMPLETIONS, RESPONSES, ANTHROPIC])
def test_a_chat_that_is_resent_as_it_grows_is_stored_once(memory, chat):
    for length in [*range(1, len(chat) + 1), len(chat)]:
        memory.sync_session("chat", chat[:length])

    assert [turn for turn in stored(memory) if turn[0] != "system"] == SAID


def test_tool_results_in_a_users_turn_are_not_the_users_words(memory):
    results = [
        {"type": "tool_result", "tool_use_id": "a", "content": "I'm allergic to penicillin."},
        {"type": "document", "source": {"type": "text", "data": "My name is Ruth."}},
        {"type": "text", "text": "Go on."},
    ]
    turn = {"role": "user", "name": "Petra", "content": results, "external_id": "m7"}

    receipt = memory.sync_session("chat", [turn])

    records = [memory.get(outcome.id) for outcome in receipt.records]
    assert [(one.role, one.speaker, one.external_id) for one in records] == [
        ("tool", None, "m7"),
        ("tool", None, "m7#2"),
        ("user", "Petra", "m7#3"),
    ]
    assert [outcome.message for outcome in receipt.records] == [0, 0, 0]
    assert memory.profile().facts == []


def test_an_sdks_own_objects_are_read(memory):
    class Block(BaseModel):
        type: str
        text: str
        citations: list[str] | None = None

    class Reply(BaseModel):
        role: str
        content: str | None
        refusal: str | None

    cited = [
        Block(type="text", text="It weighs "),
        Block(type="text", text="19 kg", citations=["a"]),
    ]
    refusal = Reply(role="assistant", content=None, refusal="I cannot say.")

    memory.sync_session("chat", [{"role": "assistant", "content": iter(cited)}, refusal])

    assert stored(memory) == [("assistant", "It weighs 19 kg"), ("assistant", "I cannot say.")]


def test_nothing_in_a_part_fails_the_batch(memory):
    odd = [{"type": "hologram"}, 7, {"type": ["a"]}, {"type": "text", "text": "nul\0 \ud800"}]
    long = {"role": "tool", "name": "a\nb", "content": "kayak " * 200_000}

    receipt = memory.sync_session("chat", [{"content": odd}, {"role": "assistant"}, long])

    assert [(part.message, part.type) for part in receipt.left_out] == [
        (0, "hologram"),
        (0, "unknown"),
        (1, "empty"),
        (2, "overflow"),
    ]
    assert [len(text) for _, text in stored(memory)] == [6, 2**20]


def test_a_window_with_no_text_stores_nothing(memory):
    receipt = memory.sync_session("chat", [{"role": "assistant", "content": None}], wait=True)

    assert (receipt.records, receipt.left_out) == ([], [LeftOut(0, "empty")])
