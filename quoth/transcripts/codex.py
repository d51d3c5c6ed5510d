"""Codex's rollouts, which hold each message twice: the screen's view, and the model's."""

from collections.abc import Iterable, Iterator
from typing import Any

from .exchanges import Line, Step, part, string, texts, time_of

_REQUEST = "## My request for Codex:"
_NOT_TYPED = (
    "# AGENTS.md",
    "<environment_context>",
    "<user_instructions>",
    "<INSTRUCTIONS>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<subagent_notification>",
    "<hook_prompt",
    "<skill>",
)


def wrote(entry: dict[str, Any]) -> bool:
    return "payload" in entry or "record_type" in entry or entry.get("type") == "message"


def steps(lines: Iterable[Line]) -> Iterator[Step]:
    """The model's view has injected text in it, so it serves only where the screen's is missing."""
    found: list[tuple[bool, Step]] = []
    for offset, entry in lines:
        kind, payload = entry.get("type"), part(entry, "payload")
        if kind == "session_meta" and offset == 0 and "subagent" in part(payload, "source"):
            return
        if kind == "event_msg":
            step = _shown(payload)
        else:
            step = _seen_by_model(payload if kind == "response_item" else entry)
        if step:
            found.append((kind == "event_msg", step._replace(offset=offset, at=time_of(entry))))
    shown = {step.kind for on_screen, step in found if on_screen} & {"prompt", "say"}
    yield from (step for on_screen, step in found if on_screen or step.kind not in shown)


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
    return None


def _seen_by_model(item: dict[str, Any]) -> Step | None:
    kind = string(item, "type")
    if kind.endswith("_call"):
        return Step("work")
    if kind in ("message", "") and item.get("role") == "user":
        return _prompt(item.get("content"))
    if kind in ("message", "") and item.get("role") == "assistant":
        return _remark(item, item.get("content"))
    return None


def _prompt(content: object) -> Step | None:
    typed = "\n\n".join(text for text in texts(content) if not text.startswith(_NOT_TYPED))
    request = typed.rpartition(_REQUEST)[2].strip()
    return Step("prompt", request) if request else None


def _remark(item: dict[str, Any], content: object) -> Step | None:
    said = "\n\n".join(texts(content))
    return Step("say", said) if said and item.get("phase") != "commentary" else None
