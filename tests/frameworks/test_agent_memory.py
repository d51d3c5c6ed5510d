"""What the adapters share. These need no framework."""

import json
import re
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import pytest

from quoth import AsyncClient, Client, InvalidInput
from quoth.frameworks import outbox, questions
from quoth.frameworks.agent_memory import AgentMemory, Said
from tests.client.proxy import DROP, refusal
from tests.support.server import eventually

ROOT = Path(__file__).parents[2]
REPEATS = json.loads((ROOT / "clients/typescript/test/repeats.json").read_text())


class Plain(AgentMemory):
    _agent = "quoth-test"

    def __init__(self, client, **options):
        super().__init__(client, timeout=60, **options)

    def say(self, text, reply, history=(), thread=None):
        turn = self._begin(self._session_of(None, thread), [*history, Said("user", text)])
        context = self._context(turn)
        self._finish(turn, reply)
        return context


def write(box, user, session, text):
    box.add(outbox.Session(user, session), [{"text": text}]).result()


@pytest.fixture
def box(proxy, key):
    with Client(proxy.url, key, retries=0) as client:
        yield outbox.Outbox(client)


def test_writes_outlast_an_outage_in_order_and_once(box, proxy, user, stored):
    proxy.script += [DROP, refusal(503, "busy"), refusal(429, "rate_limited")]
    for session, text in [("a", "one"), ("a", "two"), ("b", "other"), ("a", "three")]:
        write(box, user, session, text)
    assert eventually(lambda: len(stored()) == 4)
    assert stored() == ["one", "two", "three", "other"]


def test_a_refused_write_does_not_hold_back_the_next(box, proxy, user, stored, caplog):
    proxy.script += [refusal(500, "internal"), refusal(403, "forbidden")]
    for text in ("one", "two", "three"):
        write(box, user, "a", text)
    assert (stored(), caplog.text.count("dropped it")) == (["three"], 2)


def test_a_full_outbox_drops_the_newest_and_still_empties(box, proxy, user, stored, monkeypatch):
    monkeypatch.setattr(outbox, "MOST_WRITES", 1)
    proxy.script.append(refusal(503, "busy"))
    write(box, user, "a", "one")
    write(box, user, "b", "two")
    assert eventually(stored) == ["one"]


def test_runs_at_once_with_no_session_store_each_turn_once(client, user, stored):
    memory = Plain(client, user_id=user)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: memory.say(f"Question {n}", f"Answer {n}"), range(6)))
    assert sorted(stored()) == [f"{what} {n}" for what in ("Answer", "Question") for n in range(6)]
    assert re.fullmatch(r"chat-[\d-]{10}", client.records(user_id=user).results[0].session_id)


@pytest.mark.parametrize("case", REPEATS)
def test_what_is_stored_when(case, client, user, stored):
    """Each run has a memory of its own. The TypeScript middleware is given the same cases."""
    for session, (*earlier, text), reply in REPEATS[case]["runs"]:
        history = [Said(*said) for said in zip(cycle(["user", "assistant"]), earlier)]
        Plain(client, user_id=user, session_id=session).say(text, reply or "", history)
    assert stored() == REPEATS[case]["stored"]


def test_a_question_that_comes_again_late_or_to_another_agent_is_new(
    client, user, stored, monkeypatch
):
    Plain(client, user_id=user, store=False).say("Tea?", "Mint.", thread="s")
    Plain(client, user_id=user).say("Tea?", "Green.", thread="s")
    Plain(client, user_id=user, agent_id="cook").say("Tea?", "Black.", thread="s")
    monkeypatch.setattr(questions, "REPEAT_SECONDS", -1)
    Plain(client, user_id=user).say("Tea?", "White.", thread="s")
    assert stored() == ["Tea?", "Green.", "Tea?", "Black.", "Tea?", "White."]


def test_a_history_too_large_to_send_still_recalls(client, user):
    client.remember("My passport expires in March.", user_id=user)
    history = [Said("user", "word " * 50_000), Said("assistant", "Yes.")] * 200
    context = Plain(client, user_id=user).say("When does my passport expire?", "Soon.", history)
    assert "in March" in context


def test_a_scope_is_written_and_recalled(server, key, client, user):
    memory = Plain(AsyncClient(server.url, key), user_id=user, scope="travel")
    memory.say("My passport expires in March.", "Noted.")
    assert "in March" in memory.say("When does my passport expire?", "Soon.")
    assert "in March" not in Plain(client, user_id=user).say("When does my passport expire?", "")


def test_it_can_recall_without_storing(client, user, stored):
    client.remember("I keep bees.", user_id=user)
    assert "I keep bees." in Plain(client, user_id=user, store=False).say("Any bees?", "Yes.")
    assert stored() == ["I keep bees."]


@pytest.mark.parametrize("user_id", [None, "", True, "a" * 300])
def test_a_fixed_user_id_is_checked_at_once(client, user_id):
    with pytest.raises(InvalidInput) as refused:
        Plain(client, user_id=user_id)
    assert refused.value.field == "user_id"


def test_the_client_alone_and_the_docs_ask_for_the_versions_that_the_server_does():
    whole, alone = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]
        for folder in (".", "clients/python")
    )
    assert set(alone["dependencies"]) < set(whole["dependencies"])
    assert alone["optional-dependencies"].items() <= whole["optional-dependencies"].items()
    page = (ROOT / "docs/frameworks.md").read_text()
    for extra in "openai-agents", "pydantic-ai", "langchain":
        assert "`{}` {}".format(*alone["optional-dependencies"][extra][0].split(">=")) in page
