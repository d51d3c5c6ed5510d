"""Where a chat's words go: into no other workspace, and with capture off nowhere at all."""

import io
import json
import time

import pytest

from quoth.engine.memory import Memory

from .machine import Chat, assistant, codex_exchange, jsonl, user
from .test_hook import OFF, policy  # noqa: F401

# ruff: noqa: F811
PRIVATE = "We decided to hold my divorce hearing on Monday. I'm allergic to penicillin."
ASKED = "When is my divorce hearing, and am I allergic to penicillin?"


def given_in(machine, folder):
    """All that a new chat there gets, from a brief and from a prompt."""
    brief = Chat(machine, folder=folder).fire("SessionStart", source="startup")
    return [brief, Chat(machine, folder=folder).ask(ASKED)]


@pytest.mark.parametrize("folder", ["", "..", "/"])
def test_a_chat_with_no_workspace_stays_out_of_every_repository(machine, folder):
    home = Chat(machine, folder=folder)
    home.append(user(PRIVATE), assistant("Good luck on Monday."))
    home.fire("Stop")
    assert given_in(machine, "shop") == ["", ""]
    assert all("divorce" in context for context in given_in(machine, ""))


def test_a_repositorys_chat_stays_out_of_the_home_folder(machine):
    chat = Chat(machine)
    chat.append(user(PRIVATE))
    chat.fire("Stop")
    assert given_in(machine, "") == ["", ""]


def test_a_turn_captured_with_no_workspace_is_not_global(machine, rest):
    turn = {"text": PRIVATE, "user_id": machine.environment["QUOTH_USER_ID"]}
    rest.post("/capture", json={"records": [turn]}).raise_for_status()
    assert given_in(machine, "shop") == ["", ""]


def test_a_chat_that_is_global_on_purpose_crosses_even_after_an_export(machine, rest, tmp_path):
    chat, who = Chat(machine, folder=""), machine.environment["QUOTH_USER_ID"]
    chat.append(user(PRIVATE))
    chat.fire("Stop", {"QUOTH_WORKSPACE": "global"})
    assert all("divorce" in context for context in given_in(machine, "shop"))
    assert machine.quoth("export", "--user-id", who, tmp_path / "all.jsonl").returncode == 0
    with Memory(tmp_path / "new.db", embedding_model="none") as memory:
        memory.load_export(io.BytesIO((tmp_path / "all.jsonl").read_bytes()))
        assert "divorce" in memory.resume(user_id=who, workspace="shop").context


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_an_imported_transcript_of_the_home_folder_is_not_global(machine, stored, agent):
    place = {"cwd": str(machine.home)}
    lines = {
        "claude-code": [user(PRIVATE, sessionId="s1", **place)],
        "codex": [
            {"type": "session_meta", "payload": {"id": "s1", **place}},
            *codex_exchange(PRIVATE, "Good luck."),
        ],
    }
    file = machine.write("chat.jsonl", jsonl(*lines[agent]))
    done = machine.quoth("import", file, "--user-id", machine.environment["QUOTH_USER_ID"], "--yes")
    assert done.returncode == 0, done.stderr
    assert {record["workspace"] for record in stored()} == {"~"}
    assert given_in(machine, "shop") == ["", ""]


def on_disk(machine):
    return b"".join(machine.files(machine.state).values())


@pytest.mark.parametrize(
    ("name", "environment", "kept"),
    [
        ("sessions", {}, ASKED),
        ("sessions", OFF, None),
        ("manual", {}, None),
        ("preferences", {}, None),
    ],
)
def test_a_prompts_run_has_its_text_only_if_the_prompt_would_be_captured(
    machine, rest, policy, name, environment, kept
):
    who = {"user_id": machine.environment["QUOTH_USER_ID"]}
    note = {"text": "The hearing room is 4B.", "kind": "note", **who}
    rest.post("/records", json={"records": [note]}).raise_for_status()
    policy(name)
    chat = Chat(machine)
    assert "4B" in chat.fire("UserPromptSubmit", environment, prompt=ASKED)
    chat.append(user(ASKED))
    chat.fire("Stop", environment)
    for _ in range(600):  # Another process of the server may hold the run.
        if runs := rest.get("/runs", params=who).json()["results"]:
            break
        time.sleep(0.1)
    assert [run["query"] for run in runs] == [kept]
    assert b"divorce" not in on_disk(machine)


def test_a_fork_does_not_store_what_was_said_with_capture_off(machine, texts):
    chat, fork = Chat(machine), Chat(machine)
    chat.append(*(said := [user(PRIVATE), assistant("Good luck on Monday.")]))
    chat.fire("Stop", OFF)
    fork.append(*said, user("Open."), assistant("Yes."))
    fork.fire("Stop")
    assert texts() == ["Open.", "Yes."]


def test_no_turn_waits_on_the_disk_for_a_project_that_would_not_keep_it(machine, policy):
    policy("manual")
    chat = Chat(machine)
    chat.append(user("Hello."))
    chat.fire("Stop")
    saved = json.loads(machine.credentials.read_text())
    machine.credentials.write_text(json.dumps(saved | {"key": "qth_revoked"}))
    chat.append(user(PRIVATE))
    chat.fire("Stop")
    assert b"divorce" not in on_disk(machine)
