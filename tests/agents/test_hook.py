"""`quoth hook`, run as an agent runs it, against a real server."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from quoth.agents import state

from .machine import QUOTH as COMMAND
from .machine import TOOL_RESULT, TOOL_USE, Chat, assistant, codex_exchange, held_port, jsonl, user

FACT = "The staging database for invoices is called heron."
QUESTION = "What is the staging database for invoices called?"
OFF = {"QUOTH_CAPTURE": "off"}


@pytest.fixture
def chat(machine):
    return Chat(machine)


@pytest.fixture
def policy(rest):
    yield lambda name: rest.patch("/settings", json={"capture": name}).raise_for_status()
    rest.patch("/settings", json={"capture": "sessions"})


def test_what_is_said_in_one_agent_is_recalled_in_the_other(machine, chat, stored):
    chat.append(
        user(FACT), assistant("Checking.", TOOL_USE), user(TOOL_RESULT), assistant("Noted.")
    )
    assert chat.fire("Stop", last_assistant_message="Noted.") == ""
    prompt, reply = stored()
    assert (prompt["text"], reply["text"], reply["role"]) == (FACT, "Noted.", "assistant")
    assert prompt["occurred_at"].startswith("2026-03-02T09:00:00")
    assert (prompt["agent_id"], prompt["workspace"]) == (None, str(chat.cwd))
    assert reply["provenance"]["tool"] == "claude-code"

    codex = Chat(machine, "codex")
    assert FACT in codex.ask(QUESTION)
    assert codex.ask("Write a haiku about walruses.") == ""
    assert Chat(machine, folder="other").ask(QUESTION) == ""
    codex.append(*codex_exchange("Releases are cut on Thursdays.", "Understood."))
    codex.fire("PreCompact", trigger="auto")
    assert "Thursdays" in chat.ask("When are releases cut?")


def test_nothing_is_given_twice_until_the_chat_has_lost_it(machine, chat):
    chat.append(user(FACT))
    chat.fire("Stop")
    assert chat.ask(QUESTION) == ""
    later = Chat(machine)
    assert FACT in later.fire("SessionStart", source="startup")
    assert later.fire("SessionStart", source="resume") == later.ask(QUESTION) == ""
    later.fire("PreCompact")
    assert FACT in later.ask(QUESTION)
    assert later.ask(QUESTION) == ""
    assert FACT in later.fire("SessionStart", source="clear")


def test_a_preference_is_given_once_and_not_to_the_chat_that_stated_it(machine, chat):
    chat.append(user("I prefer tabs over spaces."))
    chat.fire("Stop")
    question, later = "Do I prefer tabs or spaces?", Chat(machine)
    assert later.ask(question).count("I prefer tabs") == 1
    assert later.ask(question) == ""
    assert chat.ask(question) == ""


def test_after_compaction_a_chat_recalls_its_own_earlier_turns_alone(machine, chat, rest):
    note = {"text": "Invoices staging database: port 6432.", "kind": "note"}
    note["user_id"] = machine.environment["QUOTH_USER_ID"]
    rest.post("/records", json={"records": [note]}).raise_for_status()
    chat.append(user(FACT))
    chat.fire("PreCompact")
    chat.fire("Stop", last_assistant_message="The staging database for invoices is called egret.")
    context = chat.ask(QUESTION)
    assert ("heron" in context, "6432" in context, "egret" in context) == (True, True, False)


def test_a_half_written_line_is_read_once_it_is_whole(chat, texts):
    line = jsonl(user("Second."))
    chat.append(user("First."), assistant("Done."), line[:40])
    chat.fire("Stop")
    assert texts() == ["First.", "Done."]
    chat.append(line[40:], assistant("Done."))
    chat.fire("Stop")
    assert texts() == ["First.", "Done.", "Second.", "Done."]


@pytest.mark.parametrize("written", [0, 2])
def test_a_lagging_transcript_loses_and_repeats_nothing(chat, texts, written):
    lines = [user("Go."), assistant("Looking."), assistant(TOOL_USE), assistant("Gone.")]
    chat.append(user("Hello."), assistant("Hi."), *lines[:written])
    chat.fire("Stop", last_assistant_message="Gone.")
    assert "Gone." in texts()
    chat.append(*lines[written:], user("Again."), assistant("Gone."))
    chat.fire("Stop", last_assistant_message="Gone.")
    assert sorted(texts()) == ["Again.", "Go.", "Gone.", "Gone.", "Hello.", "Hi."]


def test_a_sync_sends_only_what_is_new_and_follows_a_rewritten_file(machine, chat, texts, down):
    chat.append(user("One."), assistant("1"), user("Two."), assistant("2"))
    chat.fire("Stop")
    chat.append(user("Three."))
    chat.fire("Stop", {"QUOTH_URL": down, "QUOTH_API_KEY": "qth_other"})
    waiting = machine.files(machine.state / "outbox").values()
    assert [json.loads(file)["text"] for file in waiting] == ["Three."]
    chat.transcript.write_bytes(jsonl(user("Anew.")))
    chat.fire("Stop")
    assert texts() == ["One.", "1", "Two.", "2", "Anew."]  # Three. waits for its own server.


def test_a_chat_is_stored_only_once_its_agent_has_saved_it(machine, chat, texts):
    unsaved = Chat(machine, "codex")
    unsaved.fire("UserPromptSubmit", prompt="Write a title.", transcript_path=None)
    unsaved.fire("Stop", last_assistant_message="A title.", transcript_path=None)
    chat.fire("Stop", last_assistant_message="Gone.")
    assert texts() == []
    chat.append(user("Go."), assistant("Gone."))
    chat.fire("SessionEnd")
    assert texts() == ["Go.", "Gone."]


def test_a_fork_stores_the_copied_turns_that_no_hook_has_seen(machine, chat, texts):
    known, unknown = [user("One."), assistant("1")], [user("Two."), assistant("2")]
    chat.append(*known)
    chat.fire("Stop")
    fork = Chat(machine)
    fork.fire("SessionStart", source="fork")
    fork.append(*known, *unknown, user("Three."))
    fork.fire("Stop")
    assert texts() == ["One.", "1", "Two.", "2", "Three."]


def test_an_event_that_comes_twice_is_answered_once(machine, chat, rest):
    notes = [
        {"text": f"{text} " + "It has been so for a long time. " * 4, "tags": ["todo"]}
        | {"kind": "note", "user_id": machine.environment["QUOTH_USER_ID"]}
        for text in (FACT, "Rename the staging database for invoices, which is called heron.")
    ]
    rest.post("/records", json={"records": notes}).raise_for_status()
    small = {"QUOTH_HOOK_TOKENS": "130"}
    given = [chat.fire("UserPromptSubmit", small, prompt=QUESTION, prompt_id=id) for id in "aab"]
    assert ["heron" in context for context in given] == [True, False, True]
    briefs = [chat.fire("SessionStart", source="compact") for _ in range(2)]
    assert ["heron" in brief for brief in briefs] == [True, False]


def test_turns_that_could_not_be_sent_go_with_any_later_hook(machine, chat, texts):
    saved = machine.credentials.read_text()
    machine.credentials.write_text(saved.replace("qth_", "qth_x"))
    chat.append(user(FACT))
    chat.fire("Stop")
    assert texts() == []
    assert {path.stat().st_mode & 0o077 for path in machine.state.rglob("*")} == {0}
    machine.credentials.write_text(saved)
    chat.transcript.unlink()
    assert FACT in Chat(machine, "codex").ask(QUESTION)
    assert not any(b"heron" in content for content in machine.files(machine.state).values())


def test_a_huge_or_refused_turn_does_not_hold_up_the_rest(machine, chat, stored):
    refused = user("From no real time.", at="0001-01-01T00:00:00+14:00")
    chat.append(user("A\0 \ud800."), refused, user("log " + " " * 2**20 + "end"), user("Last."))
    chat.fire("Stop")
    odd, huge, last = stored()
    assert (odd["text"], huge["metadata"], last["text"]) == ("A ?.", {"truncated": True}, "Last.")
    assert [path.suffix for path in machine.files(machine.state / "outbox")] == [".later"]


def test_a_turn_for_another_user_than_the_keys_does_not_hold_up_the_rest(
    machine, chat, texts, rest
):
    bound = {"name": "Bound", "user_id": machine.environment["QUOTH_USER_ID"]}
    machine.environment["QUOTH_API_KEY"] = rest.post("/keys", json=bound).json()["key"]
    chat.append(user("Misaddressed."))
    chat.fire("Stop", {"QUOTH_USER_ID": "mistyped"})
    chat.append(user("Mine."))
    chat.fire("Stop")
    assert texts() == ["Mine."]
    assert "names another user" in (machine.state / "fault.json").read_text()


def test_hooks_that_run_together_store_and_give_each_thing_once(machine, chat, texts):
    chat.append(user(FACT), *(user(f"Step {number}.") for number in range(60)))
    other = Chat(machine)
    with ThreadPoolExecutor() as pool:
        list(pool.map(chat.fire, ["Stop", "Stop", "SessionEnd"]))
        assert len(texts()) == 61
        assert sum(FACT in context for context in pool.map(other.ask, [QUESTION] * 3)) == 1


@pytest.mark.parametrize(("name", "kept"), [("preferences", ["I prefer tabs."]), ("manual", [])])
def test_the_projects_policy_decides_what_is_stored(machine, chat, texts, policy, name, kept):
    policy(name)
    chat.append(user("I prefer tabs."), assistant("I prefer spaces."), user(FACT))
    chat.fire("Stop")
    policy("sessions")
    chat.fire("Stop")
    assert texts() == kept


def test_the_server_holds_to_the_policy_whatever_a_hook_sends(rest, policy):
    offer = {"records": [{"text": "I prefer tabs.", "role": "assistant"}]}
    for name in ("manual", "preferences"):
        policy(name)
        reply = rest.post("/capture", json=offer).json()
        assert reply == {"capture": name, "records": [], "left_out": []}


def test_what_is_said_with_capture_off_is_never_stored(chat, texts):
    chat.append(user("Hidden."), assistant("Hidden too."))
    chat.fire("Stop", OFF)
    chat.ask("Interrupted.", OFF)
    chat.append(user("Interrupted."))
    chat.fire("SessionStart", source="resume")
    chat.append(user("Open."))
    chat.fire("Stop")
    assert texts() == ["Open."]


@pytest.mark.parametrize(
    "stdin",
    [b"", b"\xff{", b"[1]", b'{"hook_event_name": "Stop", "session_id": "../x", "cwd": 1}'],
)
def test_any_input_ends_quietly_with_status_0(machine, stdin):
    done = machine.run("hook", "--no-such-option", stdin=stdin)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert not list(machine.state.glob("x*"))


def test_a_silent_server_or_an_open_stdin_cannot_hold_a_prompt(machine, chat):
    hurried = {"QUOTH_HOOK_TIMEOUT": "0.2", "QUOTH_API_KEY": "qth_x"}
    with held_port(listening=True) as url:
        assert chat.ask(QUESTION, hurried | {"QUOTH_URL": url}) == ""
    environment = os.environ | machine.environment | hurried
    with subprocess.Popen([*COMMAND, "hook"], stdin=subprocess.PIPE, env=environment) as hook:
        assert hook.wait(timeout=60) == 0


def test_the_prompt_hook_imports_nothing_heavy(machine, chat):
    def imported(*arguments, stdin=b""):
        done = machine.run(*arguments, stdin=stdin, command=(sys.executable, "-X", "importtime"))
        return {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}

    event = chat.event("UserPromptSubmit", prompt=QUESTION).encode()
    program = "from quoth.cli import main; main()"
    added = imported("-c", program, "hook", stdin=event) - imported("-c", "import json")
    outside = {name for name in added if not name.startswith("quoth")}
    assert "quoth.agents.context" in added
    assert outside <= {"__future__", "_socket", "fcntl", "gc", "zlib"}


def test_state_is_pruned_by_age_number_and_size(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    folder = tmp_path / state.make("chats")
    for name in "abcd":
        (folder / name).write_text("12345")
    os.utime(folder / "d", (0, 0))
    for files, size, left in [(9, 99, "abc"), (2, 99, "bc"), (9, 5, "c")]:
        state.prune("chats", days=1, files=files, size=size)
        assert state.listing("chats") == list(left)


def test_a_short_prompt_is_read_with_the_turns_before_it(machine, chat):
    chat.append(user(FACT))
    chat.fire("Stop")
    later = Chat(machine)
    later.append(user("Back up the invoices database."), assistant("Which one?"))
    later.fire("Stop", last_assistant_message="Which one?")
    assert later.ask("thanks") == later.ask("Write a haiku about walruses.") == ""
    assert FACT in later.ask("the usual one")
    assert not any(b"invoices" in held for held in machine.files(".local/state").values())


def test_the_profile_is_given_once_until_the_chat_has_lost_it(machine, chat, rest):
    fact = {"text": "Never commit on a Friday.", "kind": "fact"}
    fact["user_id"] = machine.environment["QUOTH_USER_ID"]
    rest.post("/records", json={"records": [fact]})
    assert fact["text"] in chat.ask("hello")
    assert chat.ask("hello") == chat.ask("May I commit on a Friday?") == ""
    chat.fire("PreCompact")
    assert fact["text"] in chat.ask("hello")
    assert fact["text"] in chat.fire("SessionStart", source="clear")
    assert chat.ask("hello") == ""
