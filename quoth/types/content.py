"""Read the text out of a message as OpenAI's and Anthropic's SDKs make it.

They add kinds of part every few months, so one that is not known is reported, never refused.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

TOOL = "tool"
DEEPEST = 8

_ROLES = {"developer": "system", "function": TOOL, "human": "user", "ai": "assistant"}
_SPEAKERS = ("user", "assistant", "system", TOOL, *_ROLES)
_THOUGHT = re.compile("thinking|reasoning|summary_text|compaction")
# Attached documents and search results are no more the user's words than a tool's result is.
_REPORT = re.compile(r"(?:result|call_output|program_output|mcp_call|document)$")
_SPOKEN = (None, "text", "input_text", "output_text", "refusal", "message")
_TEXT_FIELDS = ("text", "value", "refusal", "content")
_REPORT_FIELDS = (*_TEXT_FIELDS, "output", "result", "stdout", "stderr", "source")
_FILE_SOURCES = ("base64", "url")
_HOLDERS = ("content", "output", "source")
_BESIDE_CONTENT = ("tool_calls", "function_call", "reasoning", "reasoning_content")
_SDK_FIELDS = frozenset({"content", "type", "refusal", "audio", *_BESIDE_CONTENT})
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class Said(NamedTuple):
    text: str
    by_tool: bool = False


@dataclass(slots=True)
class Content:
    said: list[Said] = field(default_factory=list)
    """The speaker's own words and each tool's result, in order."""
    left_out: list[str] = field(default_factory=list)
    """The type of each part that gave no text."""


def fields_of(value: Any) -> Any:
    """An SDK's object as the dictionary that it stands for. Anything else is left as it is."""
    if hasattr(value, "model_dump") and not isinstance(value, type):
        return value.model_dump(exclude_unset=True, warnings=False)
    return value


def is_from_sdk(message: Mapping[str, Any]) -> bool:
    """Rather than one of Quoth's own records, which has `text`."""
    if isinstance(message.get("text"), str):
        return False
    bare = message.keys() <= {"role", "name"} and "role" in message
    return bare or message.keys() == {"id"} or not _SDK_FIELDS.isdisjoint(message)


def role_of(message: Mapping[str, Any]) -> Any:
    """An item of the Responses API that is not a message has no role, and is not the user's."""
    role, kind = message.get("role"), message.get("type")
    if role is None:
        role = "user" if kind in _SPOKEN else kind if kind in _SPEAKERS else TOOL
    return _ROLES.get(role, role) if isinstance(role, str) else role


def read_message(message: Mapping[str, Any]) -> Content:
    reader = _Reader()
    if _is_turn(message):
        reader.read([message.get("content"), message.get("refusal")])
        if isinstance(audio := fields_of(message.get("audio")), Mapping):
            reader.read([audio.get("transcript"), {"type": "audio"}])
        reader.left_out += [name for name in _BESIDE_CONTENT if message.get(name)]
    else:
        reader.read(message)
    return reader.finish()


def without_media(value: Any, depth: int = 0) -> Any:
    """Messages with only the type left of each part that gives no text. A client sends these, so
    that a chat's pictures cannot make a request too large."""
    value = fields_of(value)
    if isinstance(value, str | bytes) or not isinstance(value, Iterable) or depth > DEEPEST:
        return value
    if not isinstance(value, Mapping):
        return [without_media(inner, depth + 1) for inner in value]
    kind, kept = value.get("type"), dict(value)
    if not (_is_turn(kept) or "text" in kept or kind == "content" or _REPORT.search(str(kind))):
        return {"type": kind}
    if isinstance(audio := fields_of(kept.get("audio")), Mapping):
        kept["audio"] = {"transcript": audio.get("transcript")}
    return kept | {name: without_media(kept[name], depth + 1) for name in _HOLDERS if name in kept}


def _is_turn(item: Mapping[str, Any]) -> bool:
    return item.get("type") in (*_SPOKEN, *_SPEAKERS) or item.keys() >= {"role", "content"}


class _Reader:
    def __init__(self, *, in_report: bool = False) -> None:
        self.left_out: list[str] = []
        self._in_report = in_report
        self._said: list[Said] = []
        self._words: list[str] = []
        self._joint = "\n"

    def read(self, part: Any, depth: int = 0) -> None:
        part = fields_of(part)
        if isinstance(part, str):
            self._words.append(_UNSTORABLE.sub("\ufffd", part))
        elif isinstance(part, Mapping) and depth < DEEPEST:
            self._read_part(part, depth + 1)
        elif isinstance(part, Iterable) and not isinstance(part, bytes) and depth < DEEPEST:
            for inner in part:
                self.read(inner, depth + 1)
        elif part is not None:
            self.left_out.append("unknown")

    def finish(self) -> Content:
        self._close()
        left_out = list(dict.fromkeys(self.left_out))
        return Content(self._said, left_out if left_out or self._said else ["empty"])

    def _read_part(self, part: Mapping[str, Any], depth: int) -> None:
        kind = part.get("type")
        name = _UNSTORABLE.sub("?", kind[:100]) if isinstance(kind, str) else "unknown"
        is_report = bool(_REPORT.search(name)) and not _THOUGHT.search(name)
        if is_report and not self._in_report:
            self._read_report(part, depth)
            return
        names = _REPORT_FIELDS if self._in_report else _TEXT_FIELDS
        inner = [part[field] for field in names if part.get(field) is not None]
        if name == "search_result":  # Its `source` is an address.
            inner = [part.get("content")]
        elif kind == "text" and not inner:  # The source of a document that is plain text.
            inner = [part.get("data")]
        if not inner or not (is_report or kind in _SPOKEN or kind == "content"):
            self.left_out.append("document" if name in _FILE_SOURCES else name)
            return
        if part.get("citations") and kind == "text":  # Anthropic cuts a sentence at each citation.
            self._joint = ""
        for each in inner:
            self.read(each, depth)

    def _read_report(self, part: Mapping[str, Any], depth: int) -> None:
        self._close()
        report = _Reader(in_report=True)
        report._read_part(part, depth)
        report._close()
        self._said += report._said
        self.left_out += report.left_out

    def _close(self) -> None:
        if (text := self._joint.join(filter(None, self._words))).strip():
            self._said.append(Said(text, self._in_report))
        self._words = []
