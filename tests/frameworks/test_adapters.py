"""One behaviour, inside each real framework, with its own fake model and a real server."""

import re
import socket
from functools import partial
from pathlib import Path

import pytest

from quoth import Client, InvalidInput
from tests.frameworks.examples import MODULES, PATIENT, driver, printed_by
from tests.frameworks.script import SYSTEM, CutShort, ModelDown, ToolCall
from tests.support.server import eventually, free_port

PASSPORT = "My passport expires in March 2031."
QUESTION = "When does my passport expire?"
BLOCK = "<quoth-memory>"
PAGE = Path(__file__).parents[2] / "docs/frameworks.md"


@pytest.fixture(params=MODULES)
def chat_in(request):
    return partial(driver(request.param).Chat, timeout=PATIENT)


@pytest.fixture(params=["sync", "stream"])
def chat(request, chat_in, client):
    return chat_in(client, request.param)


@pytest.mark.parametrize("framework", MODULES)
def test_the_example_in_the_docs_remembers(framework, server, key, user, monkeypatch):
    monkeypatch.setenv("QUOTH_URL", server.url)
    monkeypatch.setenv("QUOTH_API_KEY", key)
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    (example,) = [code for code in examples if f"quoth.frameworks.{framework}" in code]
    assert "I moved to Porto last week." in printed_by(example, user)


def test_memory_comes_with_the_last_turn_and_stays_out_of_history(chat, client, user, stored):
    client.remember(PASSPORT, user_id=user)
    chat.say(user, "Hello there.", "Welcome.")
    assert chat.say(user, QUESTION, "In 2031.") == "In 2031."

    system, first, reply, *last = chat.prompts[-1]
    assert system == SYSTEM
    assert "Hello there." in first
    assert BLOCK not in first + reply
    assert "".join(last).index(PASSPORT) < "".join(last).index(QUESTION)
    assert QUESTION in chat.history()
    assert BLOCK not in chat.history()
    assert stored() == [PASSPORT, "Hello there.", "Welcome.", QUESTION, "In 2031."]


def test_tool_steps_share_one_recall_and_store_only_what_was_said(chat, client, user, stored):
    client.remember(PASSPORT, user_id=user)
    chat.say(user, QUESTION, ToolCall("Let me look."), ToolCall(), "In 2031.")
    first, _, last = chat.prompts
    assert last[: len(first)] == first
    assert str(last).count(BLOCK) == 1
    assert len(client.request("GET", "runs", params={"user_id": user})["results"]) == 1
    assert stored() == [PASSPORT, QUESTION, "Let me look.", "In 2031."]


def test_what_is_said_twice_is_stored_twice(chat_in, client, user, stored):
    chat = chat_in(client, "sync")
    for _ in range(3):
        chat.say(user, "yes", "Done.")
    assert stored() == ["yes", "Done."] * 3


def test_a_failed_run_keeps_the_question_and_the_next_does_not_repeat_it(chat, user, stored):
    with pytest.raises(ModelDown):
        chat.say(user, QUESTION, ModelDown())
    assert eventually(stored) == [QUESTION]
    chat.say(user, "Are you there?", "I am.")
    assert stored() == [QUESTION, "Are you there?", "I am."]


def test_an_abandoned_stream_stores_no_half_reply(chat_in, client, user, stored):
    chat = chat_in(client, "stream")
    chat.say(user, QUESTION, CutShort())
    chat.say(user, "Are you there?", "I am.")
    assert stored() == [QUESTION, "Are you there?", "I am."]


def test_one_agent_keeps_its_users_apart(chat_in, client, user, stored):
    client.remember(PASSPORT, user_id=user)
    chat = chat_in(client, "sync", session_id=lambda run: "visit", agent_id="desk")
    chat.say(user, QUESTION, "Soon.")
    chat.say(other := f"{user}-2", QUESTION, "I do not know.")
    assert [PASSPORT in str(prompt) for prompt in chat.prompts] == [True, False]
    assert stored(other) == [QUESTION, "I do not know."]
    records = client.records(user_id=other).results
    assert {(one.session_id, one.agent_id) for one in records} == {("visit", "desk")}


@pytest.mark.parametrize("missing", [None, " "])
def test_a_missing_user_is_an_error_before_the_model_is_called(chat, missing):
    with pytest.raises(InvalidInput, match="must be given"):
        chat.say(missing, QUESTION, "Soon.")
    assert chat.prompts == []


@pytest.mark.parametrize("mode", ["sync", "stream"])
@pytest.mark.parametrize("trouble", ["down", "hangs"])
def test_the_agent_answers_without_quoth(chat_in, mode, trouble, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1] if trouble == "hangs" else free_port()
        chat = chat_in(Client(f"http://127.0.0.1:{port}", "qth_secret"), mode, timeout=0.05)
        assert chat.say("ana", QUESTION, ToolCall(), "Soon.") == "Soon."
    assert caplog.text.count("could not recall") == 1
    assert eventually(lambda: "could not store" in caplog.text)
    assert "passport" not in caplog.text
    assert "qth_secret" not in caplog.text


def test_langchains_summary_is_not_the_users_words(client, user, stored):
    drive = driver("langchain")
    from langchain.agents.middleware import SummarizationMiddleware

    writer = drive.Model(messages=iter([]), steps=["They met."] * 3, prompts=[])
    shorten = SummarizationMiddleware(writer, trigger=("messages", 3), keep=("messages", 1))
    chat = drive.Chat(client, "sync", [shorten], timeout=PATIENT)
    chat.say(user, PASSPORT, "Noted.")
    chat.say(user, QUESTION, "In 2031.")
    assert "They met." in chat.prompts[-1][1]
    assert PASSPORT in chat.prompts[-1][2]  # It has left the history, so it is recalled.
    assert stored() == [PASSPORT, "Noted.", QUESTION, "In 2031."]
    assert client.records(user_id=user).results[0].session_id == "chat"


def test_pydantic_ais_summary_is_not_the_users_words(client, user, stored):
    chat = driver("pydantic_ai").Chat(client, "sync", timeout=PATIENT)
    from pydantic_ai import ModelRequest

    chat.messages = [ModelRequest.user_text_prompt("So far they have met.")]
    chat.say(user, QUESTION, "Soon.")
    assert stored() == [QUESTION, "Soon."]


def test_pydantic_ais_retry_joins_its_question_though_it_gets_a_new_id(client, user, stored):
    chat = driver("pydantic_ai").Chat(client, "sync", timeout=PATIENT)
    chat.steps += [ModelDown(), "Soon.", "In 2031.", "In March."]
    with pytest.raises(ModelDown):
        chat.agent.run_sync(QUESTION, deps=user)
    chat.agent.run_sync(QUESTION, deps=user)
    assert stored() == [QUESTION, "Soon."]
    assert len({record.session_id for record in client.iter_records(user_id=user)}) == 1

    anew = chat.agent.run_sync(QUESTION, deps=user)
    chat.agent.run_sync(QUESTION, deps=user, conversation_id=anew.conversation_id)
    assert stored()[2:] == [QUESTION, "In 2031.", "In March."]


def test_openais_handoffs_have_memory_and_its_agents_as_tools_write_none(client, user, stored):
    drive = driver("openai_agents")
    client.remember(PASSPORT, user_id=user)
    chat = drive.Chat(client, "sync", timeout=PATIENT)
    clerk = drive.Agent("Clerk", model=chat.model)
    chat.agent.handoffs, chat.agent.tools = [clerk], [clerk.as_tool("ask", "Ask the clerk.")]
    ask = [drive.function_call("ask", {"input": "Find the file."}, call_id="1")]
    hand_over = [drive.function_call("transfer_to_clerk", {}, call_id="2")]
    chat.say(user, QUESTION, ask, "It is found.", hand_over, "In 2031.")
    assert [PASSPORT in str(prompt) for prompt in chat.prompts] == [True, False, True, True]
    assert stored() == [PASSPORT, QUESTION, "In 2031."]


def test_openais_own_conversation_is_sent_the_question_once(client, user, stored):
    drive = driver("openai_agents")
    client.remember(PASSPORT, user_id=user)
    chat = drive.Chat(client, "sync", timeout=PATIENT)
    chat.model.extend(map(drive.scripted, [ToolCall(), "In 2031."]))
    options = {"context": user, "hooks": chat.memory, "conversation_id": "conv"}
    drive.Runner.run_sync(chat.agent, QUESTION, **options)
    assert [str(prompt).count(QUESTION) for prompt in chat.prompts] == [1, 0]
    assert stored() == [PASSPORT, QUESTION, "In 2031."]
