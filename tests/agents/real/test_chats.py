"""Whole chats, with Quoth given to the agent by setup, by the plugin, or by both."""

import pytest

from .model import Call

TODO = "Replace the invoice exporter's date parser."
FACT = "The staging database for invoices is called heron."
QUESTION = "What is the staging database for invoices called?"
NOTE = "Releases are cut on Thursdays."


@pytest.fixture
def user_id(machine):
    return machine.environment["QUOTH_USER_ID"]


@pytest.fixture
def runs(rest, user_id):
    return lambda: rest.get("/runs", params={"user_id": user_id}).json()["results"]


@pytest.mark.parametrize("ways", ["set_up", "install_plugin", "set_up install_plugin"])
def test_a_chat_gets_one_brief_one_recall_and_one_set_of_tools_and_is_stored_once(
    agent, model, rest, user_id, stored, runs, ways
):
    old = {"role": "assistant", "session_id": "old", "occurred_at": "2020-01-01T09:00:00Z"}
    known = [{"text": TODO, "kind": "note", "tags": ["todo"]}, {"text": FACT, **old}]
    records = [record | {"user_id": user_id, "workspace": str(agent.folder)} for record in known]
    rest.post("/records", json={"records": records}).raise_for_status()
    for way in ways.split():
        getattr(agent, way)()

    model.script = ["It is heron."]
    chat = agent.say(QUESTION)
    assert (model.shown.count(TODO), model.shown.count(FACT)) == (1, 1)
    assert ("quoth:memory" in model.shown) == ("plugin" in ways)
    assert [run["query"] for run in runs()] == [QUESTION]
    assert len([name for name in agent.tools() if name.endswith("__recall")]) == 1

    model.script = [agent.call("remember", text=NOTE), "Saved."]
    agent.resume(chat, "Note the release day.")
    assert model.shown.count(TODO) == 1
    new = [record for record in stored() if record["text"] not in (TODO, FACT)]
    said = [QUESTION, "It is heron.", "Note the release day.", NOTE, "Saved."]
    assert [record["text"] for record in new] == said
    assert {record["workspace"] for record in new} == {str(agent.folder)}
    assert {new[0]["provenance"]["tool"], new[0]["session_id"]} == {agent.name, chat}


def test_what_is_said_in_one_agent_reaches_the_other(claude, codex, model):
    claude.set_up()
    codex.set_up()
    claude.say(FACT)
    codex.say(f"{NOTE} {QUESTION}")
    assert FACT in model.shown
    claude.say("When are releases cut?")
    assert NOTE in model.shown


def test_work_that_one_agent_hands_over_leads_the_others_brief(
    claude, codex, model, rest, user_id, stored
):
    claude.set_up()
    codex.set_up()
    known = {"text": FACT, "kind": "document", "user_id": user_id}
    cited = rest.post("/records", json={"records": [known]}).json()["records"][0]["id"]
    claude.say("Which tools are there?")
    model.script = [claude.call("hand_over", text=TODO, to="codex", evidence=[cited]), "Handed."]
    claude.say("Pass it on.")
    (todo,) = [record["id"] for record in stored() if record["text"] == TODO]
    model.script = [codex.call("assess", record_id=cited, action="dispute", reason=NOTE), "Seen."]
    codex.say("Good morning.")
    assert f"[1] to-do {todo} from claude-code" in model.shown
    assert "[2] evidence, document" in model.shown
    assert rest.get(f"/records/{cited}/assessments").json()["results"][0]["name"] == "codex"


def test_a_chat_stays_in_its_workspace_when_the_agent_changes_folder(claude, model, stored):
    claude.set_up()
    model.script = [Call("Bash", {"command": "cd src && pwd"}), "I am there."]
    claude.say("Go to the source.")
    assert f"{claude.folder}/src" in model.shown
    assert [record["workspace"] for record in stored()] == [str(claude.folder)] * 2


def test_a_chat_that_the_agent_does_not_save_leaves_no_words(agent, texts, runs):
    agent.set_up()
    agent.say("Write a title for the invoices chat.", agent.unsaved)
    assert texts() == []
    assert [run["query"] for run in runs()] == [None]


def test_a_fork_stores_only_its_own_turns(agent, model, stored):
    agent.set_up()
    first = agent.say(FACT)
    fork = agent.fork(first, NOTE)
    assert FACT in model.shown
    assert [(record["session_id"], record["text"]) for record in stored()] == [
        *((first, FACT), (first, "Done.")),
        *((fork, NOTE), (fork, "Done.")),
    ]


def test_after_compaction_the_brief_comes_again_and_once(claude, model, rest, user_id):
    todo = {"text": TODO, "kind": "note", "tags": ["todo"], "user_id": user_id}
    rest.post("/records", json={"records": [todo]}).raise_for_status()
    claude.set_up()
    claude.install_plugin()
    chat = claude.say("Good morning.")
    model.script = ["<summary>They greeted each other.</summary>"]
    claude.resume(chat, "/compact")
    claude.resume(chat, "Carry on.")
    assert ("They greeted each other." in model.shown, model.shown.count(TODO)) == (True, 1)
