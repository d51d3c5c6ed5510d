"""Codex's rollouts, which hold each message twice: the screen's view, and the model's."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from .exchanges import (
    INJECTED,
    REASONING,
    TOOLS,
    Line,
    Step,
    answered,
    part,
    string,
    texts,
    time_of,
)

# Editors put open files, selections and the like before this heading.
_REQUEST = re.compile(r"(?m)^## My request(?: for Codex)?:")
_INSTRUCTIONS = ("# AGENTS.md", "<user_instructions>", "<INSTRUCTIONS>", "<skill>")
_NO_PROMPT = (
    *_INSTRUCTIONS,
    "<environment_context>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<subagent_notification>",
    "<hook_prompt",
)
_NOT_TYPED = (
    *_NO_PROMPT,
    "# Context from my IDE setup:",
    "# Files mentioned by the user:",
    "<in-app-browser-context",
    "<external_codex_apps",
    "<image name=",
    "</image>",
)


def wrote(entry: dict[str, Any]) -> bool:
    return "payload" in entry or "record_type" in entry or entry.get("type") == "message"


def steps(lines: Iterable[Line]) -> Iterator[Step]:
    """The model's view has injected text in it, so it serves only where the screen's is missing."""
    found: list[tuple[bool, Step]] = []
    asked: dict[str, object] = {}  # The agent's questions to the user, by their call's id.
    for offset, entry in lines:
        kind, payload = entry.get("type"), part(entry, "payload")
        if kind == "session_meta" and offset == 0 and "subagent" in part(payload, "source"):
            return
        if kind == "event_msg":
            some = [step] if (step := _shown(payload)) else []
        else:
            some = [*_seen_by_model(payload if kind == "response_item" else entry, asked)]
        placed = (step._replace(offset=offset, at=time_of(entry)) for step in some)
        found += [(kind == "event_msg", step) for step in placed]
    shown = {_side(step) for on_screen, step in found if on_screen} - {None}
    prompts: list[int] = []
    for step in (step for on_screen, step in found if on_screen or _side(step) not in shown):
        if step.kind == "prompt":
            prompts.append(step.offset)
        if step.kind == "rewind":
            kept = max(0, len(prompts) - int(step.id))
            yield step._replace(offset=[*prompts, step.offset][kept])
            del prompts[kept:]
        else:
            yield step


def _side(step: Step) -> str | None:
    """Whose message it is, if it is one that both views have."""
    return {"prompt": "user", "unsaid": "user", "say": "agent", "remark": "agent"}.get(step.kind)


def _shown(event: dict[str, Any]) -> Step | None:
    item = part(event, "item") if event.get("type") == "item_completed" else event
    content = item.get("message") or item.get("content")
    match item.get("type"):
        case "user_message" | "UserMessage":
            return _prompt(content)
        case "agent_message" | "AgentMessage":
            return _remark(item, content)
        case "task_complete":
            return Step("end")
        case "turn_aborted":
            return Step("work")
        case "thread_rolled_back" if type(prompts := item.get("num_turns")) is int and prompts > 0:
            return Step("rewind", id=str(prompts))
    return None


def _seen_by_model(item: dict[str, Any], asked: dict[str, object]) -> Iterator[Step]:
    kind, call = string(item, "type"), string(item, "call_id")
    if kind.endswith("_call"):
        if item.get("name") == "request_user_input":
            asked[call] = _decoded(item, "arguments").get("questions")
        yield Step("work", reason=TOOLS)
    elif kind.endswith("_call_output"):
        yield from [*_answers(asked.pop(call, None), item)] or [Step("other", reason=TOOLS)]
    elif kind == "reasoning":
        yield Step("other", reason=REASONING)
    elif kind in ("message", "") and item.get("role") == "assistant":
        yield _remark(item, item.get("content"))
    elif kind in ("message", "") and item.get("role") == "user":
        yield _prompt(item.get("content"))
    elif kind == "message":
        yield Step("other", reason=INJECTED)


def _answers(questions: object, result: dict[str, Any]) -> Iterator[Step]:
    for question in questions if isinstance(questions, list) else ():
        if (name := string(question, "id")) and not question.get("isSecret"):
            given = part(part(_decoded(result, "output"), "answers"), name).get("answers")
            yield from answered(string(question, "question"), given)


def _decoded(item: dict[str, Any], name: str) -> dict[str, Any]:
    try:
        return {**json.loads(string(item, name))}
    except (ValueError, TypeError, RecursionError):
        return {}


def _prompt(content: object) -> Step:
    blocks = texts(content)
    written = "\n\n".join(text for text in blocks if not text.startswith(_NO_PROMPT))
    written = written.rpartition("## My request for Codex:")[2].strip()
    wrapped = [at for at, text in enumerate(blocks) if _REQUEST.search(text)]
    if wrapped and not blocks[wrapped[-1]].startswith(_INSTRUCTIONS):
        blocks[: wrapped[-1] + 1] = [_REQUEST.split(blocks[wrapped[-1]])[-1].strip()]
    typed = "\n\n".join(text for text in blocks if text and not text.startswith(_NOT_TYPED))
    if not (typed or written):
        return Step("other", reason=INJECTED)
    return Step("prompt" if typed else "unsaid", typed, written=written)


def _remark(item: dict[str, Any], content: object) -> Step:
    kind: Literal["say", "remark"] = "remark" if item.get("phase") == "commentary" else "say"
    return Step(kind, said) if (said := "\n\n".join(texts(content))) else Step("other")
