from io import BytesIO

import pytest

from quoth import transcripts

from .machine import TOOL_RESULT, TOOL_USE, assistant, codex_exchange, item, jsonl, shown, user

BLOCK = "<quoth-memory>\n[1] note: Old.\n</quoth-memory>"


def read(content, offset=0, follows=""):
    return list(transcripts.turns(transcripts.lines(BytesIO(content[offset:]), offset), follows))


def said(*entries):
    return [f"{turn.role}: {turn.text}" for turn in read(jsonl(*entries))]


def test_claude_code_gives_prompts_and_final_replies_alone():
    prompt = user(f"{BLOCK}\nFix the build.<system-reminder>Be brief.</system-reminder>")
    assert said(
        {"type": "summary", "summary": "Earlier."},
        user("<command-name>/model</command-name>"),
        user("A skill's text.", isMeta=True),
        prompt,
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": BLOCK}},
        assistant({"type": "thinking", "thinking": "Hm."}),
        assistant("Looking."),
        assistant(TOOL_USE),
        user(TOOL_RESULT),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And lint."}},
        user("A subagent's task.", isSidechain=True),
        assistant("Fixed.", message_id="m"),
        assistant("Linted too.", message_id="m"),
        prompt,
        user("Summary.", isCompactSummary=True),
        user([{"type": "image"}, {"type": "text", "text": "What is <quoth-memory>?"}]),
        assistant("It is a"),
        user("[Request interrupted by user]"),
        assistant("Overloaded.", isApiErrorMessage=True),
    ) == [
        "user: Fix the build.",
        "user: And lint.",
        "assistant: Fixed.\n\nLinted too.",
        "user: What is <quoth-memory>?",
    ]


def completed(kind, text, **fields):
    content = [{"type": "Text", "text": text}]
    return shown("item_completed", item={"type": kind, "content": content, **fields})


INJECTED = item("user", "<environment_context>zsh</environment_context>")
CALL = {"type": "response_item", "payload": {"type": "function_call", "name": "shell"}}
MODELS_VIEW = [
    *(
        INJECTED,
        item("developer", BLOCK),
        item("user", "Open: a.py\n## My request for Codex:\nGo."),
    ),
    *(item("assistant", "Looking."), CALL, item("assistant", "Gone.")),
]


@pytest.mark.parametrize(
    "entries",
    [
        [INJECTED, item("user", "Injected in a new way."), *codex_exchange("Go.", "Gone.")],
        [
            *(item("user", "Go."), completed("UserMessage", "Go.")),
            completed("AgentMessage", "Gone.", phase="final_answer"),
            completed("AgentMessage", "A remark.", phase="commentary"),
        ],
        MODELS_VIEW,
        [{"id": "1", "instructions": ""}, *(entry["payload"] for entry in MODELS_VIEW)],
    ],
    ids=["events", "items", "model's view", "no envelope"],
)
def test_each_generation_of_codex_gives_each_message_once(entries):
    assert said(*entries) == ["user: Go.", "assistant: Gone."]


def test_a_codex_subagent_is_not_the_user():
    meta = {"type": "session_meta", "payload": {"source": {"subagent": {}}}}
    assert said(meta, *codex_exchange("Go.", "Gone.")) == []


def test_lines_that_are_not_understood_cost_only_themselves():
    odd = [b"42\n", b"\xff\n", b"[" * 5000 + b"\n", user(["?"]), user(None, message="?", uuid="1")]
    turns = read(jsonl(*odd, user("Hello.", at="soon", uuid="1"), *odd, b'{"type": "assi'))
    assert [(turn.text, turn.at) for turn in turns] == [("Hello.", None)]


@pytest.mark.parametrize(
    "exchange", [codex_exchange, lambda prompt, reply: [user(prompt), assistant(reply)]]
)
def test_ids_are_distinct_and_the_same_wherever_reading_starts_or_stops(exchange):
    content = jsonl(*(entry for _ in range(3) for entry in exchange("Yes.", "Done.")))
    whole = read(content)
    ids = [turn.id for turn in whole]
    assert len(set(ids)) == 6
    assert read(content, whole[2].offset, whole[2].follows) == whole[2:]
    for end in range(0, len(content), 23):
        early = [turn.id for turn in read(content[:end])]
        assert early == ids[: len(early)]
