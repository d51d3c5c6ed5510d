"""From the steps of any agent's transcript to its prompts and final replies."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from hashlib import sha256
from typing import Any, Literal, NamedTuple

Line = tuple[int, dict[str, Any]]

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
    """Where a prompt's line starts in the file."""
    follows: str = ""
    """The id of the prompt before it."""
    is_open: bool = False
    """A reply that the file ends on. More may be coming."""


class Step(NamedTuple):
    """`work` shows that what the agent last said was not its final reply, and `end` that it was."""

    kind: Literal["prompt", "say", "work", "end"]
    text: str = ""
    at: str | None = None
    id: str = ""
    """A prompt's own id, or that of the message which a `say` is a part of."""
    model: str = ""
    offset: int = 0


def exchanges(steps: Iterable[Step], prompt: str) -> Iterator[Turn]:
    said: Step | None = None
    for step in steps:
        if step.kind == "say":
            goes_on = said and step.id and said.id == step.id
            said = step._replace(text=f"{said.text}\n\n{step.text}") if said and goes_on else step
            continue
        if said and step.kind != "work":
            yield reply_to(prompt, said.text, said.at, said.model)
        said = None
        if step.kind == "prompt":
            own = step.id or digest(prompt, step.text)
            yield Turn(own, "user", step.text, step.at, offset=step.offset, follows=prompt)
            prompt = own
    if said:
        yield reply_to(prompt, said.text, said.at, said.model)._replace(is_open=True)


def reply_to(prompt: str, text: str, at: str | None, model: str = "") -> Turn:
    """Its id comes from its prompt and its words, so it can be had before the line is written."""
    return Turn(digest(prompt, text), "assistant", text, at, model, follows=prompt)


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
