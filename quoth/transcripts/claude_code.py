"""Claude Code's transcripts, in which a `user` line is often not the user's."""

from collections.abc import Iterable, Iterator
from typing import Any

from .exchanges import Line, Step, part, string, texts, time_of

_INTERRUPTED = "[Request interrupted"
_NOT_TYPED = (
    "<command-",
    "<local-command-",
    "<bash-",
    "<task-notification>",
    "<user-prompt-submit-hook>",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
    "This session is being continued",
)


def wrote(entry: dict[str, Any]) -> bool:
    return entry.get("type") in ("user", "assistant", "attachment")


def steps(lines: Iterable[Line]) -> Iterator[Step]:
    seen = set()
    for offset, entry in lines:
        uuid = string(entry, "uuid")
        if entry.get("isSidechain") or uuid in seen:
            continue
        if step := _step(entry):
            yield step._replace(offset=offset, at=time_of(entry))
            if uuid:
                seen.add(uuid)


def _step(entry: dict[str, Any]) -> Step | None:
    message, attached = part(entry, "message"), part(entry, "attachment")
    if entry.get("type") == "assistant":
        return _from_agent(entry, message)
    if entry.get("type") == "user":
        return _from_user(entry, message.get("content"))
    if attached.get("type") == "queued_command":  # Typed while the agent was at work.
        return _from_user(entry, attached.get("prompt"))
    return None


def _from_agent(entry: dict[str, Any], message: dict[str, Any]) -> Step | None:
    content, model = message.get("content"), string(message, "model")
    if entry.get("isApiErrorMessage") or model == "<synthetic>":
        return None
    calls = _has(content, "tool_use") or message.get("stop_reason") == "tool_use"
    if calls or entry.get("isAbortedMidStream"):
        return Step("work")
    said = "\n\n".join(texts(content))
    return Step("say", said, id=string(message, "id"), model=model) if said else None


def _from_user(entry: dict[str, Any], content: object) -> Step | None:
    if content is None:
        return None
    said = texts(content)
    if _has(content, "tool_result") or any(text.startswith(_INTERRUPTED) for text in said):
        return Step("work")
    typed = [text for text in said if not text.startswith(_NOT_TYPED)]
    if not typed or entry.get("isMeta") or entry.get("isCompactSummary"):
        return Step("end")
    return Step("prompt", "\n\n".join(typed), id=string(entry, "uuid"))


def _has(content: object, kind: str) -> bool:
    return isinstance(content, list) and any(string(b, "type").endswith(kind) for b in content)
