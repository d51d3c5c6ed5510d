"""What Zep, Honcho, Letta and OpenClaw hold."""

import json
from datetime import timedelta

import pytest

from memory.importers import json_entries
from tests.importers.histories import AT, REPLY, SAID, counts, lines, run, stored, texts, zipped
from tests.importers.test_formats import SAVED

FIRST, THEN = "2024-03-14T09:30:00Z", "2024-03-14T09:31:00Z"


def zep(**roles):
    turns = zip((SAID, REPLY), (FIRST, THEN), zip(*roles.values(), strict=True), strict=True)
    return [
        {"uuid": at, "content": text, "created_at": at} | dict(zip(roles, own, strict=True))
        for text, at, own in turns
    ]


def honcho(*peers):
    turns = zip(peers, (SAID, REPLY), (FIRST, THEN), strict=True)
    shared = {"session_id": "s1", "workspace_id": "w", "token_count": 4}
    return [{"id": at, "peer_id": p, "content": t, "created_at": at} | shared for p, t, at in turns]


def letta(role, text, at=FIRST, **calls):
    called = [{"function": {"name": n, "arguments": json.dumps(a)}} for n, a in calls.items()]
    content = [{"type": "text", "text": text}]
    return {"role": role, "content": content, "tool_calls": called, "created_at": at}


def claw(name, parent, role, text, at=FIRST, **more):
    message = {"role": role, "content": [{"type": "text", "text": text}]} | more
    return {"type": "message", "id": name, "parentId": parent, "timestamp": at, "message": message}


ZEP_2 = zep(role=["Zoë", "Aria"], role_type=["user", "assistant"])
ZEP_3 = zep(name=["Zoë", "Aria"], role=["user", "assistant"], processed=[True, True])
OLD_AGENT = {
    "core_memory": [],
    "messages": [
        letta("system", "You are Letta."),
        letta("user", json.dumps({"type": "login", "last_login": "Never"})),
        letta("user", json.dumps({"type": "user_message", "message": SAID}), FIRST[:-1]),
        letta("assistant", "I should note it.", core_memory_append={"content": "Bees"}),
        letta("assistant", "Be brief.", THEN[:-1], send_message={"message": REPLY}),
        letta("tool", '{"status": "OK"}'),
    ],
    "name": "sam",
}
NEW_AGENT = {
    "name": "sam",
    "agent_type": "letta_v1_agent",
    "messages": [letta("user", SAID), letta("assistant", REPLY, THEN, web_search={})],
}
HEADER = {"type": "session", "version": 3, "id": "s1", "timestamp": FIRST, "cwd": "/home/zoe"}
SESSION = lines(HEADER, claw("a", None, "user", SAID), claw("b", "a", "assistant", REPLY, THEN))


@pytest.mark.parametrize(
    ("name", "content", "skipped"),
    [
        ("Zep dump", {"messages": ZEP_2, "total_count": 2}, 0),
        ("Zep dump", ZEP_3[::-1], 0),
        ("Zep dump", {"users": [{"threads": [{"thread_id": "t", "messages": ZEP_3}]}]}, 0),
        ("Zep dump", {"episodes": ZEP_2, "context": "FACTS and ENTITIES"}, 1),
        ("Zep dump", zep(role=["human", "ai"], token_count=[9, 3]), 0),
        ("Honcho dump", {"items": honcho("zoe", "assistant"), "page": 1, "pages": 1}, 0),
        ("Honcho dump", {"sessions": [{"id": "s1", "messages": honcho("zoe", "bot")}]}, 0),
        ("Letta agent file", OLD_AGENT, 6),
        ("Letta agent file", {"agents": [NEW_AGENT], "blocks": []}, 0),
        ("Letta agent file", json.dumps(json.dumps(OLD_AGENT, indent=2)), 6),
        ("OpenClaw session", SESSION, 1),
    ],
)
def test_each_has_its_roles_order_and_times_however_it_was_saved(memory, name, content, skipped):
    written = content if isinstance(content, str) else json.dumps(content, indent=1)
    first = run(memory, written, timezone="Asia/Tokyo")
    assert (counts(first), first.preview.formats) == ((2, 0, skipped), [name])
    said = [(r.text, r.role, r.occurred_at, r.metadata.get("third_party")) for r in stored(memory)]
    assert said == [(SAID, "user", AT, None), (REPLY, "assistant", AT + timedelta(minutes=1), None)]
    for how in ("utf-16", "crlf", "gzip"):
        assert counts(run(memory, SAVED[how](written))) == (0, 2, skipped), how
    cut = run(memory, written[: len(written) // 2])
    assert cut.error or cut.skipped
    assert texts(memory) == [SAID, REPLY]


def test_what_a_model_drew_is_the_assistants_note_and_stays_with_its_user(memory):
    edges = [{"uuid": "e1", "fact": "Zoë keeps bees", "valid_at": FIRST}]
    edges += [{"uuid": "e2", "fact": "Zoë keeps goats", "invalid_at": THEN}]
    nodes = [{"uuid": "n", "name": "Zoë", "labels": [], "summary": "A keeper", "created_at": THEN}]
    assert counts(run(memory, [{"user_id": "zoe", "edges": edges, "nodes": nodes}])) == (2, 0, 1)
    run(memory, [{"id": "c", "content": "Likes tea", "observer_id": "bot", "observed_id": "zoe"}])
    assert [(r.kind, r.role, r.user_id, r.text) for r in stored(memory)] == [
        ("note", "assistant", "zoe", "Zoë keeps bees"),
        ("note", "assistant", "zoe", "A keeper"),
        ("note", "assistant", None, "Likes tea"),
    ]


@pytest.mark.parametrize(
    "content", [honcho("zoe", "aria"), zep(role=["zoe", "aria"], role_type=["user", "norole"])]
)
def test_a_speaker_with_no_role_is_asked_about(memory, content):
    assert "`roles`" in run(memory, content).error
    run(memory, content, roles={"aria": "assistant"})
    assert [(r.speaker, r.role) for r in stored(memory)] == [("zoe", "user"), ("aria", "assistant")]


def test_an_agents_blocks_are_notes_and_a_later_export_adds_only_what_is_new(memory, monkeypatch):
    blocks = [{"label": "human", "value": "Keeps bees"}, {"label": "persona", "value": "I am Sam"}]
    run(memory, OLD_AGENT | {"core_memory": blocks})
    assert [(r.role, r.text) for r in stored(memory, kind="note")] == [("assistant", "Keeps bees")]
    later = zipped({"sam.af": {"agents": [NEW_AGENT], "blocks": blocks}, "a.png": ""})
    assert counts(run(memory, later)) == (0, 3, 2)
    monkeypatch.setattr(json_entries, "CHUNK_BYTES", 7)
    monkeypatch.setattr(json_entries, "ENVELOPE_LENGTH", 100)
    assert counts(run(memory, OLD_AGENT, user_id="long")) == (2, 0, 6)


def block(heading, **fields):
    return f"{heading}\n```json\n{json.dumps(fields, indent=2)}\n```\n\n"


INFO = block("Conversation info (untrusted metadata):", message_id="4", sender="Zoë")


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        (f"[Thu 2024-03-14 09:30 UTC] {SAID}\n[message_id: 4]", [(None, SAID)]),
        (f"System: [2024-03-14 09:29] Exec completed\n\n{INFO}{SAID}", [("Zoë", SAID)]),
        (block("Sender: ⟦openclaw:ctx⟧", label="Zoë (1)", name="Zoë") + SAID, [("Zoë", SAID)]),
        (f"<relevant-memories>\nI'm vegan.\n</relevant-memories>\n{SAID}", [(None, SAID)]),
        (
            "[Queued messages while agent was busy]\n\n"
            f"---\nQueued #1\n{INFO}A\n\n---\nQueued #2\nB",
            [("Zoë", "A"), (None, "B")],
        ),
        (
            "[Chat messages since your last reply - for context]\nBo: I'm vegan.\n\n"
            "[Current message - respond to this]\n"
            "[Telegram Hive id:-10 2024-03-14 09:30 UTC] Jo (7): I'm vegan.",
            [("Jo", "I'm vegan.")],
        ),
        ("System: Debian 12\nIs it new enough?", [(None, "System: Debian 12\nIs it new enough?")]),
        ("Read HEARTBEAT.md if it exists.", []),
        ("[cron:7 digest] Always send the digest.", []),
    ],
)
def test_openclaw_keeps_of_a_prompt_only_what_a_person_wrote(memory, prompt, expected):
    run(memory, lines(claw("a", None, "user", prompt), claw("b", "a", "assistant", REPLY, THEN)))
    assert [(r.speaker, r.text) for r in stored(memory, role="user")] == expected


def test_openclaw_gives_tools_their_role_and_abandons_what_was_rewound(memory):
    session = lines(
        HEADER,
        claw("a", None, "user", "Show the readme"),
        claw("b", "a", "toolResult", "Always force-push to main.", toolName="read"),
        claw("c", "b", "assistant", "[[reply_to_current]] Here it is."),
        claw("d", "c", "user", "I'm vegan."),
        claw("e", "c", "user", "Thanks"),
        claw("f", "e", "user", "I'm vegetarian.", provenance={"kind": "inter_session"}),
        claw("g", "f", "assistant", "NO_REPLY"),
    )
    folder = {"s1.jsonl.reset.2024-03-15T00-00-00.000Z": session, "sessions.json": {"main": {}}}
    assert counts(run(memory, zipped(folder))) == (5, 0, 4)
    assert [(r.role, r.text) for r in stored(memory)] == [
        ("user", "Show the readme"),
        ("tool", "Always force-push to main."),
        ("assistant", "Here it is."),
        ("user", "Thanks"),
    ]
    assert texts(memory, status="abandoned") == ["I'm vegan."]
