"""From the steps of any agent's transcript to what the user and the agent said."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from .remarks import tells_something

Line = tuple[int, dict[str, Any]]

TOOLS = "It is a tool call or its result."
REASONING = "It is the model's reasoning."
INJECTED = "The agent's program wrote it, and not the user."
PROGRESS = "It is a short remark between tool calls, or only says what comes next."

_INJECTED = re.compile(r"<(/?)(quoth-memory|system-reminder|ide_opened_file|ide_selection)>")
# A tag that is only named has a quote, a punctuation mark or the sentence's next word after it.
_NAMED = re.compile(r"""[`"'.,;:!?)…]| +[a-z]""")


class Turn(NamedTuple):
    id: str
    role: str
    text: str
    at: str | None = None
    """In ISO 8601."""
    model: str = ""
    offset: int = 0
    """Where its line starts in the file."""
    follows: str = ""
    """The id of the prompt, or the command, before it."""
    is_open: bool = False
    """A reply that the file ends on. More may be coming."""
    is_prompt: bool = False
    """The replies after it take their ids from it, and a read can start at it."""
    is_abandoned: bool = False


class Step(NamedTuple):
    kind: Literal[
        "prompt",
        "command",  # A slash command's arguments. They are a prompt if the agent acts on them.
        "unsaid",  # It stands where a prompt would, and has none of the user's words.
        "output",  # Of a command, or other text that leaves one waiting for the agent.
        "aside",  # The user's words in the middle of the agent's work.
        "ask",  # The agent's question that those words answer.
        "say",  # A final reply, unless work follows.
        "remark",  # Known to be no final reply.
        "work",
        "end",  # What the agent last said was its final reply.
        "rewind",  # All from `offset` on is abandoned.
        "other",
    ]
    text: str = ""
    at: str | None = None
    id: str = ""
    """A prompt's own id, or that of the message which a `say` is a part of."""
    model: str = ""
    offset: int = 0
    reason: str = ""
    """Why its line is not stored."""
    written: str = ""
    """A prompt with what an editor put round it, where that differs. Its id comes from this."""


class Chat:
    """What some steps add up to.

    A turn's id comes from the prompt before it. Stored turns and tombstones have those ids, so
    they must stay the same when this learns to keep more of a transcript, or less.
    """

    def __init__(self, steps: Iterable[Step], follows: str) -> None:
        self.turns: list[Turn] = []
        self.skipped: list[tuple[int, str]] = []
        """The offset of each message that is not stored, and the reason."""
        self.was_rewound = False
        """Perhaps to before the first of these steps."""
        self._prompt = self._asker = follows
        self._replies: set[str] = set()
        """The ids that replies to the prompt had, before the latest command."""
        self._latest: list[str] = []
        self._said: Step | None = None
        self._command: Step | None = None
        for step in steps:
            self._take(step)
        self._settle_command(is_request=False)
        self._settle_said(is_final=True, is_open=True)

    def reply(self, text: str, at: str | None, model: str = "") -> Turn:
        """Its id comes from its prompt and its words, so it is known before its line is written."""
        own = digest(self._prompt, text)
        own = digest(self._asker, text) if own in self._replies else own
        return Turn(own, "assistant", text, at, model, follows=self._asker)

    def _take(self, step: Step) -> None:
        if step.kind in ("say", "remark", "work", "prompt", "unsaid", "command", "end"):
            self._settle_command(is_request=step.kind in ("say", "remark", "work"))
        if step.kind == "say" and self._said and step.id and self._said.id == step.id:
            step = step._replace(text=f"{self._said.text}\n\n{step.text}")
        elif step.kind not in ("other", "remark", "rewind"):
            self._settle_said(is_final=step.kind not in ("say", "work", "ask"))
        match step.kind:
            case "prompt" | "unsaid":
                self._add_prompt(step)
            case "command":
                self._command = step
            case "aside":
                own = digest(self._prompt, step.at or "", step.id, step.text)
                place = step.offset, self._asker
                self.turns.append(Turn(own, "user", step.text, step.at, "", *place))
            case "say":
                self._said = step
            case "ask" | "remark":
                self._add_reply(step, is_wanted=step.kind == "ask")
            case "rewind":
                self._abandon(step.offset)
            case _ if step.reason:
                self.skipped.append((step.offset, step.reason))

    def _add_prompt(self, step: Step) -> None:
        own = step.id or digest(self._prompt, step.written or step.text)
        if step.kind == "prompt":
            place = step.offset, self._prompt
            self.turns.append(Turn(own, "user", step.text, step.at, "", *place, is_prompt=True))
            self._asker = own
        else:
            self.skipped.append((step.offset, INJECTED))
        self._prompt, self._replies, self._latest = own, set(), []

    def _add_request(self, step: Step) -> None:
        own, place = step.id or digest(self._asker, step.text), (step.offset, self._asker)
        self.turns.append(Turn(own, "user", step.text, step.at, "", *place))
        self._replies.update(self._latest)
        self._asker, self._latest = own, []

    def _add_reply(self, step: Step, *, is_wanted: bool, is_open: bool = False) -> None:
        if is_wanted or tells_something(step.text):
            reply = self.reply(step.text, step.at, step.model)
            self._latest.append(reply.id)
            self.turns.append(reply._replace(offset=step.offset, is_open=is_open))
        else:
            self.skipped.append((step.offset, PROGRESS))

    def _settle_said(self, *, is_final: bool, is_open: bool = False) -> None:
        if said := self._said:
            self._add_reply(said, is_wanted=is_final, is_open=is_open)
        self._said = None

    def _settle_command(self, *, is_request: bool) -> None:
        if self._command and is_request:
            self._add_request(self._command)
        elif self._command:
            self.skipped.append((self._command.offset, self._command.reason))
        self._command = None

    def _abandon(self, offset: int) -> None:
        self.was_rewound = True
        if self._said and self._said.offset >= offset:
            self._settle_said(is_final=True)
        for at in reversed(range(len(self.turns))):
            if self.turns[at].offset >= offset:
                self.turns[at] = self.turns[at]._replace(is_abandoned=True)
            elif self.turns[at].is_prompt:
                break


def answered(question: str, answer: object) -> Iterator[Step]:
    """An answer means little without its question. Several choices may have been ticked."""
    chosen = answer if isinstance(answer, list) else [answer]
    if text := spoken(", ".join(one for one in chosen if isinstance(one, str))):
        if question := spoken(question):
            yield Step("ask", question)
        yield Step("aside", text, id=question)


def digest(*parts: str) -> str:
    words = "\n".join("".join(part.split()) for part in parts)
    return sha256(words.encode(errors="replace")).hexdigest()[:32]


def spoken(text: str) -> str:
    """Without the blocks that Quoth or the agent put into it. A tag that is only named stays."""
    blocks = []
    opened: dict[str, int] = {}  # Where each kind of block last began.
    for tag in _INJECTED.finditer(text):
        is_closing, name = tag.groups()
        if is_closing and name in opened:
            blocks.append((opened.pop(name), tag.end()))
        elif not is_closing and not _NAMED.match(text, tag.end()):
            opened[name] = tag.start()
    kept, at = [], 0
    for start, end in sorted(blocks):
        kept.append(text[at:start])
        at = max(at, end)
    return "".join([*kept, text[at:]]).replace("\0", "").strip()


def texts(content: object) -> list[str]:
    """What was said in a message's content, which is a string or a list of blocks."""
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    found = (
        b for b in blocks if string(b, "type").lower() in ("text", "input_text", "output_text")
    )
    return [text for block in found if (text := spoken(string(block, "text")))]


def string(entry: object, name: str) -> str:
    value = entry.get(name) if isinstance(entry, dict) else None
    return value if isinstance(value, str) else ""


def part(entry: dict[str, Any], name: str) -> dict[str, Any]:
    value = entry.get(name)
    return value if isinstance(value, dict) else {}


def time_of(entry: dict[str, Any]) -> str | None:
    try:
        return datetime.fromisoformat(string(entry, "timestamp")).isoformat()
    except ValueError:
        return None
