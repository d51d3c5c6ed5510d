"""Claude Code's transcripts, in which a `user` line is often not the user's."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from .exchanges import (
    INJECTED,
    REASONING,
    TOOLS,
    Line,
    Step,
    answered,
    part,
    spoken,
    string,
    texts,
    time_of,
)

SUBAGENT = "It is a subagent's message."
COMMAND = "It is a command to the agent's own program, or that command's output."
FAULT = "It is an error, or a notice of an interruption."
UNKNOWN = "It is a message of a type that is not known."
WITHDRAWN = "It was queued, and then taken back."

_INTERRUPTED = "[Request interrupted"
_OF_A_COMMAND = ("<command-", "<local-command-", "<bash-")
_FROM_AN_AGENT = ("<agent-message", "<teammate-message", "<cross-session-message")
_NOT_TYPED = (
    *_OF_A_COMMAND,
    "<task-notification>",
    *_FROM_AN_AGENT,
    "<user-prompt-submit-hook>",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
    "This session is being continued",
)
_REFUSAL = "The user doesn't want to proceed with this tool use."
_INSTEAD = re.compile(r"the user (?:said|provided the following reason[^:]*):")


def wrote(entry: dict[str, Any]) -> bool:
    return entry.get("type") in ("user", "assistant", "attachment") or "parentUuid" in entry


def steps(lines: Iterable[Line]) -> Iterator[Step]:
    seen, tree, queue = set(), _Tree(), _Queue()
    for offset, entry in lines:
        if (uuid := string(entry, "uuid")) in seen:
            continue
        if entry.get("isSidechain"):
            yield Step("other", offset=offset, reason=SUBAGENT)
            continue
        found = [step._replace(offset=offset, at=time_of(entry)) for step in _steps(entry)]
        is_typed = entry.get("type") == "user" and any(
            s.kind in ("prompt", "command") for s in found
        )
        yield from queue.follow(offset, entry, is_typed)
        yield from tree.follow(offset, entry, is_typed)
        yield from found
        if uuid and found:
            seen.add(uuid)
    yield from queue.absorbed.values()


class _Tree:
    """Each line names its parent. After a rewind, a prompt hangs from an earlier line.

    Only prompts are compared, since tool calls that run together branch too.
    """

    def __init__(self) -> None:
        self._path = [-1]  # The offsets of the prompts that still stand, after the start.
        self._under: dict[str | None, int] = {}  # For each line, the prompt that it came after.
        self._is_linked = False  # Some tools write no parents at all.

    def follow(self, offset: int, entry: dict[str, Any], is_prompt: bool) -> Iterator[Step]:
        if not (uuid := string(entry, "uuid")) or uuid in self._under:
            return
        parent = string(entry, "parentUuid") or None
        if not self._under:
            self._under[parent] = -1
        if entry.get("subtype") == "compact_boundary":  # It starts a new chain.
            self._under.pop(None, None)
        under = self._path[-1]
        if parent or (is_prompt and self._is_linked and "parentUuid" in entry):
            if parent not in self._under:
                yield Step("rewind", offset=offset + 1)  # It may lead back past where this began.
            under = self._under.get(parent, under)
        self._is_linked |= self._under.get(parent or "", -1) >= 0
        if is_prompt:
            if under not in self._path:  # It goes on with a branch that was left: keep both.
                self._path = [under]
            elif left := self._path[(kept := self._path.index(under) + 1) :]:
                yield Step("rewind", offset=left[0])
                del self._path[kept:]
            self._path.append(under := offset)
        self._under[uuid] = under


class _Queue:
    """What is typed while the agent works. Some versions write it only in the queue's log."""

    def __init__(self) -> None:
        self._waiting: list[str] = []
        self.absorbed: dict[str, Step] = {}
        """Handed to the agent. A line of its own may still follow."""

    def follow(self, offset: int, entry: dict[str, Any], is_prompt: bool) -> Iterator[Step]:
        attached, text = part(entry, "attachment"), spoken(string(entry, "content"))
        if attached.get("type") == "queued_command" or is_prompt:
            written = "\n\n".join(
                texts(attached.get("prompt", part(entry, "message").get("content")))
            )
            if not self.absorbed.pop(written, None) and written in self._waiting:
                self._waiting.remove(written)
        if entry.get("type") == "assistant" or is_prompt:
            yield from self.absorbed.values()
            self.absorbed.clear()
        elif entry.get("operation") == "enqueue" and text and not text.startswith(_NOT_TYPED):
            self._waiting.append(text)
        elif entry.get("operation") == "remove" and text in self._waiting:
            self._waiting.remove(text)
            if entry.get("reason") in (None, "absorbed_mid_turn"):
                self.absorbed[text] = Step("aside", text, time_of(entry), offset=offset)
            else:
                yield Step("other", offset=offset, reason=WITHDRAWN)


def _steps(entry: dict[str, Any]) -> Iterable[Step]:
    message, attached = part(entry, "message"), part(entry, "attachment")
    if entry.get("type") == "assistant":
        return _from_agent(entry, message)
    if entry.get("type") == "user":
        return _from_user(entry, message.get("content"))
    if attached.get("type") != "queued_command":
        return [Step("other", reason=UNKNOWN)] if message else []
    queued = list(_from_user(entry, attached.get("prompt")))
    if attached.get("isMeta") or string(part(attached, "origin"), "kind") not in ("", "human"):
        opens = any(step.kind in ("prompt", "unsaid") for step in queued)
        return [Step("unsaid" if opens else "other", id=string(entry, "uuid"), reason=INJECTED)]
    return queued


def _from_agent(entry: dict[str, Any], message: dict[str, Any]) -> Iterator[Step]:
    content, model = message.get("content"), string(message, "model")
    if entry.get("isApiErrorMessage") or model == "<synthetic>":
        yield Step("other", reason=FAULT)
        return
    calls = bool(_blocks(content, "tool_use"))
    goes_on = calls or message.get("stop_reason") == "tool_use" or entry.get("isAbortedMidStream")
    if said := "\n\n".join(texts(content)):
        yield Step("say", said, id=string(message, "id"), model=model)
    reason = TOOLS if calls else "" if said else REASONING
    yield Step("work" if goes_on else "other", reason=reason)


def _from_user(entry: dict[str, Any], content: object) -> Iterator[Step]:
    if content is None:
        return
    said = texts(content)
    typed = [text for text in said if not text.startswith(_NOT_TYPED)]
    if results := _blocks(content, "tool_result"):
        spoke = [*_answers(part(entry, "toolUseResult")), *_objections(results)]
        yield Step("work", reason="" if spoke else TOOLS)
        yield from spoke
    elif any(text.startswith(_INTERRUPTED) for text in said):
        yield Step("work", reason=FAULT)
    elif entry.get("isMeta"):  # It may be the text that a command stands for.
        yield Step("output", reason=INJECTED)
    elif typed and not entry.get("isCompactSummary"):
        yield Step("prompt", "\n\n".join(typed), id=string(entry, "uuid"))
    elif any(text.startswith(_FROM_AN_AGENT) for text in said):
        yield Step("unsaid", id=string(entry, "uuid"))
    elif request := _request(said):
        yield Step("command", request, id=string(entry, "uuid"), reason=COMMAND)
    elif said and said[0].startswith(_OF_A_COMMAND):
        yield Step("output" if said[0].startswith("<local-") else "end", reason=COMMAND)
    else:
        yield Step("end", reason=INJECTED if said else "It has no text.")


def _answers(result: dict[str, Any]) -> Iterator[Step]:
    for question, answer in part(result, "answers").items():
        yield from answered(question, answer)


def _objections(results: list[dict[str, Any]]) -> Iterator[Step]:
    """What the user wrote on refusing a tool call."""
    for result in results:
        text = "\n\n".join(texts(result.get("content")))
        if result.get("is_error") and text.startswith(_REFUSAL) and (at := _INSTEAD.search(text)):
            yield from answered("", text[at.end() :])


def _request(said: list[str]) -> str:
    """What follows a slash command. A single word makes no sense without the command's name."""
    line = next((text for text in said if text.startswith("<command-")), "")
    name, given = (
        line.partition(f"<command-{tag}>")[2].partition(f"</command-{tag}>")[0].strip()
        for tag in ("name", "args")
    )
    return f"{name} {given}" if len(given.split()) == 1 else given


def _blocks(content: object, kind: str) -> list[dict[str, Any]]:
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if string(block, "type").endswith(kind)]
