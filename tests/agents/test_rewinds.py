"""What a user went back on is abandoned, whether a hook or an import reads the transcript."""

import pytest

from .machine import TOOL_RESULT, TOOL_USE, Chat, assistant, codex_exchange, linked, shown, user

OLD, NEW, KEPT = (
    "Always use MongoDB here.",
    "Always use Postgres here.",
    "Never force-push to main.",
)


def claude_code():
    before = linked(None, user("Hi."), assistant("Hello."), user(f"{OLD} {KEPT}"), assistant("OK."))
    before += linked(before[-1], user("Go."), assistant(TOOL_USE), user(TOOL_RESULT))
    return before, linked(before[1], user(f"{NEW} {KEPT}"), assistant("Noted."))


def codex():
    before = [*codex_exchange("Hi.", "Hello."), *codex_exchange(f"{OLD} {KEPT}", "OK.")]
    before += [shown("user_message", message="Go.")]
    after = codex_exchange(f"{NEW} {KEPT}", "Noted.")
    return before, [shown("thread_rolled_back", num_turns=2), *after]


@pytest.mark.parametrize(("agent", "written"), [("claude-code", claude_code), ("codex", codex)])
@pytest.mark.parametrize("was_stored", [True, False])
def test_a_hook_abandons_a_rewound_branch(machine, messages, agent, written, was_stored):
    chat, (before, after) = Chat(machine, agent), written()
    chat.append(*before)
    if was_stored:
        chat.fire("Stop")
    chat.append(*after)
    chat.fire("Stop")
    assert messages("active") == ["Hi.", "Hello.", f"{NEW} {KEPT}", "Noted."]
    assert messages("abandoned") == [f"{OLD} {KEPT}", "OK.", "Go."]
    brief = Chat(machine).fire("SessionStart", source="startup")
    assert (OLD in brief, NEW in brief, KEPT in brief) == (False, True, True)


def test_an_import_abandons_what_a_hook_had_stored_and_counts_what_it_skips(machine, messages):
    chat, (before, after) = Chat(machine), claude_code()
    chat.append(*(line | {"sessionId": chat.id} for line in before))
    chat.fire("Stop")
    chat.append(*after)
    owner = machine.environment["QUOTH_USER_ID"]
    done = machine.quoth("import", str(chat.transcript), "--user-id", owner)
    assert "tool call" in done.stdout + done.stderr
    assert messages("abandoned") == [f"{OLD} {KEPT}", "OK.", "Go."]


def test_a_key_rewinds_only_its_own_users_turns(machine, messages, rest, server):
    turn = {"user_id": machine.environment["QUOTH_USER_ID"], "session_id": "s"}
    rest.post("/capture", json={"records": [turn | {"text": OLD, "external_id": "1"}]})
    key = rest.post("/keys", json={"name": "Bound", "user_id": "other"}).json()["key"]
    with server.client(key) as other:
        for named, status in ((turn, 403), ({"session_id": "s"}, 200)):
            reply = other.post("/capture", json={"rewind": named | {"external_ids": ["1"]}})
            assert reply.status_code == status
    assert messages("active") == [OLD]
