"""Which of an add's turns are new, with a run and without."""

import pytest

from tests.support.chats import ANTHROPIC

ANA = {"user_id": "ana"}
pytestmark = pytest.mark.parametrize("run", [{}, {"run_id": "r1"}])


def add(mem0, *said, **fields):
    messages = [
        {"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(said)
    ]
    reply = mem0.ok("POST", "v3/memories/add/", {"messages": messages, **ANA, **fields})
    return [result["event"] for result in reply["results"]]


@pytest.mark.parametrize("dated", [True, False])
def test_an_exchange_that_is_said_again_is_stored(mem0, run, dated):
    for day, ask in enumerate(["I took my insulin", "I feel fine", "I took my insulin"], start=1):
        when = {"timestamp": f"2026-05-0{day}T08:00:00Z"} if dated else {}
        assert add(mem0, ask, "Noted.", **when, **run) == ["ADD", "ADD"]
        assert add(mem0, ask, "Noted.", **when, **run) == ["NONE", "NONE"]
    assert len(mem0.listed(ANA)) == 6


@pytest.mark.parametrize("window", [4, 100])
def test_a_chat_that_is_resent_with_each_call_s_time_is_stored_once(mem0, run, window):
    turns = [text for number in range(8) for text in (f"Step {number}?", "Done.")]
    for end in range(2, len(turns) + 1, 2):
        add(mem0, *turns[:end][-window:], timestamp=1_777_679_700 + 30 * end, **run)
    assert mem0.listed(ANA) == sorted(turns)


def test_the_same_words_to_another_agent_are_no_retry(mem0, run):
    for agent in ("travel", "billing"):
        assert add(mem0, "I moved to Porto", "Noted.", agent_id=agent, **run) == ["ADD", "ADD"]


def test_an_sdks_chat_is_stored_once_and_what_is_left_out_is_named(mem0, run):
    body = {"messages": ANTHROPIC, **ANA, **run}
    first, again = (mem0.ok("POST", "v3/memories/add/", body) for _ in range(2))
    assert [one["event"] for one in first["results"] + again["results"]] == ["ADD"] * 2 + [
        "NONE"
    ] * 2
    assert [(part["message"], part["type"]) for part in first["left_out"]] == [
        *((0, "image"), (1, "thinking"), (1, "tool_use"), (2, "image"), (2, "tool")),
    ]
