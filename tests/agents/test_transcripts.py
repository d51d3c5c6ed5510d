import json
from io import BytesIO

import pytest

from quoth import transcripts

from .machine import (
    TOOL_RESULT,
    TOOL_USE,
    assistant,
    codex_exchange,
    item,
    jsonl,
    linked,
    shown,
    user,
)

BLOCK = "<quoth-memory>\n[1] note: Old.\n</quoth-memory>"


def chat(content, offset=0, follows=""):
    return transcripts.read(transcripts.lines(BytesIO(content[offset:]), offset), follows)


def read(content, offset=0, follows=""):
    return chat(content, offset, follows).turns


def said(*entries):
    turns = read(jsonl(*entries))
    return [f"{'abandoned ' * turn.is_abandoned}{turn.role}: {turn.text}" for turn in turns]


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


def queued(operation, text, **fields):
    return {"type": "queue-operation", "operation": operation, "content": text, **fields}


def attached(text, **fields):
    return {
        "type": "attachment",
        "attachment": {"type": "queued_command", "prompt": text, **fields},
    }


def command(name, given):
    return user(f"<command-name>/{name}</command-name>\n<command-args>{given}</command-args>")


def test_a_message_of_an_unknown_type_is_counted():
    assert len(chat(jsonl(user("Hi.", type="memo", parentUuid=None), user("Go."))).skipped) == 1


def test_what_is_typed_while_claude_code_works_is_read_once():
    absorbed = {"reason": "absorbed_mid_turn"}
    refusal = (
        "The user doesn't want to proceed with this tool use. To go on, the user said:\nKeep it."
    )
    assert said(
        *(user("Go."), assistant(TOOL_USE), *(queued("enqueue", text) for text in "ABCD")),
        *(queued("remove", "A", **absorbed), attached("A")),
        *(attached("B"), queued("remove", "B", **absorbed)),
        *(queued("remove", "C", **absorbed), queued("remove", "D", reason="cancelled")),
        *(attached("From a peer.", origin={"kind": "peer"}), assistant(TOOL_USE)),
        user(TOOL_RESULT, toolUseResult={"answers": {"Which zone?": "Oslo", "Which?": ["x", "y"]}}),
        user([{"type": "tool_result", "is_error": True, "content": refusal}]),
        user([{"type": "tool_result", "content": f"A file says: {refusal}"}]),
    ) == [
        *("user: Go.", "user: A", "user: B", "user: C", "assistant: Which zone?", "user: Oslo"),
        *("assistant: Which?", "user: x, y", "user: Keep it."),
    ]


def test_a_slash_command_is_a_prompt_if_the_agent_acts_on_it():
    printed = user("<local-command-stdout>On.</local-command-stdout>")
    entries = [
        *(command("model", "the big one"), printed, command("plan", "split the ledger")),
        *(user("The skill.", isMeta=True), assistant("Planned.")),
        *(command("review", "12"), assistant(TOOL_USE), command("compact", "keep the plan")),
    ]
    assert said(*entries) == ["user: split the ledger", "assistant: Planned.", "user: /review 12"]
    assert len(chat(jsonl(*entries)).skipped) == 5


@pytest.mark.parametrize(
    ("remark", "is_kept"),
    [
        ("Found it: the lock is never released. Let me fix that.", True),
        ("The cache key leaves out the locale, so French users get English prices.", True),
        ("Der Fehler liegt daran, dass der Cache-Schlüssel die Sprache nicht enthält.", True),
        ("Let me read the failing test first, because it may show why the job hangs.", False),
        ("Good, that compiles. Now I\u2019ll run the whole suite and then update the docs.", False),
        ("Running the migration against a copy of the staging database to see what breaks.", False),
    ],
)
def test_a_finding_between_tool_calls_is_kept(remark, is_kept):
    wanted = ["user: Go.", *[f"assistant: {remark}"] * is_kept, "assistant: Fixed."]
    for between in ([assistant(remark, TOOL_USE)], [assistant(remark), assistant(TOOL_USE)]):
        assert said(user("Go."), *between, user(TOOL_RESULT), assistant("Fixed.")) == wanted
    commentary = completed("AgentMessage", remark, phase="commentary"), item("assistant", remark)
    first, second, *rest = codex_exchange("Go.", "Fixed.")
    assert said(first, second, *commentary, CALL, *rest) == wanted


def test_a_rewind_abandons_all_after_the_line_that_it_goes_back_to():
    trunk = linked(None, user("A"), assistant("a"), user("B"), assistant("b"), user("C"))
    again = linked(trunk[1], user("D"), assistant("d"))
    assert said(*trunk, *again) == [
        *("user: A", "assistant: a", "abandoned user: B", "abandoned assistant: b"),
        *("abandoned user: C", "user: D", "assistant: d"),
    ]
    turns = read(jsonl(*trunk, *again, *linked(None, user("E"))))
    assert [turn.text for turn in turns if not turn.is_abandoned] == ["E"]


def test_parallel_calls_compaction_and_missing_parents_abandon_nothing():
    start = linked(None, user("A"), assistant(TOOL_USE), assistant(TOOL_USE), user(TOOL_RESULT))
    sibling = linked(start[1], user(TOOL_RESULT), assistant("a"), user("B"), assistant("b"))
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "c"}
    compacted = linked(None, boundary, user("Summary.", isCompactSummary=True), user("C"))
    for entries in (
        [*start, *sibling, *compacted, user("D", parentUuid="gone"), user("E", parentUuid=None)],
        [user(text, parentUuid=None) for text in "ABC"],
    ):
        assert {turn.is_abandoned for turn in read(jsonl(*entries))} == {False}


def test_codex_rolls_back_as_many_prompts_as_it_says():
    back = shown("thread_rolled_back", num_turns=1)
    exchanges = [entry for text in "ABC" for entry in codex_exchange(text, text.lower())]
    turns = read(jsonl(*exchanges, back, back, *codex_exchange("B", "d")))
    assert "".join(turn.text for turn in turns if not turn.is_abandoned) == "AaBd"
    assert len({turn.id for turn in turns}) == 8


@pytest.mark.parametrize("heading", ["## My request:", "## My request for Codex:"])
@pytest.mark.parametrize(
    "context", ["# Context from my IDE setup:\n\n## Open tabs:\n- a.py", "<in-app-browser-context>"]
)
def test_an_editors_context_is_not_what_the_user_said(context, heading):
    assert said(*codex_exchange(f"{context}\n\n{heading}\nGo.\n", "Gone."))[0] == "user: Go."
    assert said(*codex_exchange(f"{context}\n\n{heading}\n", "Gone.")) == ["assistant: Gone."]


def test_an_answer_to_codexs_question_is_kept_unless_it_is_secret():
    questions = [{"id": "z", "question": "Which zone?"}, {"id": "k", "isSecret": True}]
    answers = {"z": {"answers": ["Oslo"]}, "k": {"answers": ["hunter2"]}}
    call = {"name": "request_user_input", "arguments": json.dumps({"questions": questions})}
    output = {"output": json.dumps({"answers": answers})}
    assert said(
        {"type": "response_item", "payload": {"type": "function_call", **call}},
        {"type": "response_item", "payload": {"type": "function_call_output", **output}},
    ) == ["assistant: Which zone?", "user: Oslo"]


def ids(*entries):
    return [turn.id for turn in read(jsonl(*entries))]


def test_a_reply_takes_its_id_from_the_last_prompt_as_stored_turns_did():
    digest = transcripts.digest
    opening = [user("Go.", uuid="p"), assistant("Done.")]
    a, b = (command("plan", "the ledger") | {"uuid": name} for name in "ab")
    asked = [a, assistant("Planned."), b, assistant("Done.")]
    told = [user("<teammate-message>Ready</teammate-message>", uuid="t"), assistant("Done.")]
    assert ids(*opening, *asked, *told) == [
        *("p", digest("p", "Done."), "a", digest("p", "Planned.")),
        *("b", digest("b", "Done."), digest("t", "Done.")),
    ]


def test_a_codex_prompt_takes_its_id_from_its_wrapper_too_as_stored_turns_did():
    digest, context = transcripts.digest, "# Context from my IDE setup:\nOpen: a.py\n"
    wrapped = f"{context}## My request:\nFix it."
    prompts = [shown("user_message", message=text) for text in (wrapped, context, "Thanks.")]
    first = digest("", wrapped)
    assert ids(*prompts) == [first, digest(digest(first, context), "Thanks.")]
