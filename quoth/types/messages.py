"""A chat's messages, in Quoth's own shape or an SDK's, and the records that they become."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, PlainValidator, TypeAdapter, WithJsonSchema, model_validator

from . import limits
from .common.validation import BadField, Flag, Input, Name, Text, UserId
from .content import TOOL, Content, fields_of, is_from_sdk, read_message, role_of
from .records import LeftOut, NewRecord, Provenance

_NAME: TypeAdapter[str] = TypeAdapter(Name)
_CONTENT = {
    "anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "object"}}, {"type": "null"}]
}


def _unless_given_with_text(content: Any) -> Content:
    if not isinstance(content, Content):
        raise ValueError("cannot be combined with text")
    return content


class Message(NewRecord):
    """A turn with `text`, or one with `content` as OpenAI's and Anthropic's SDKs make it."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": True})

    text: Text = Field(default_factory=str)
    content: Annotated[
        Content | None, PlainValidator(_unless_given_with_text), WithJsonSchema(_CONTENT)
    ] = Field(default=None, exclude=True)
    """In place of `text`. Its text is kept, and the reply names each part that had none."""

    @model_validator(mode="before")
    @classmethod
    def _from_sdk(cls, data: Any) -> Any:
        data = fields_of(data)
        if not isinstance(data, Mapping) or not is_from_sdk(data):
            return data
        if isinstance(data.get("content"), int | float | bytes):
            raise BadField("content", "must be a string, a list of parts or null")
        role = role_of(data)
        own = {
            name: data[name] for name in NewRecord.model_fields.keys() - {"text"} if name in data
        }
        return _named(role, data.get("name")) | own | {"role": role, "content": read_message(data)}

    @model_validator(mode="after")
    def _has_words(self) -> Self:
        if not self.text and self.content is None:
            raise BadField("text", "is required, or content in its place")
        return self

    def said(self) -> list[tuple[str, str]]:
        """Each text with whose it is. A user's turn may carry the results of several tools."""
        if self.content is None:
            return [(self.role, self.text)]
        return [(TOOL if by_tool else self.role, text) for text, by_tool in self.content.said]

    def records(self) -> Iterator[NewRecord]:
        if self.content is None:
            yield self
            return
        for number, (role, text) in enumerate(self.said()):
            changes: dict[str, Any] = {"role": role, "text": _storable_part(text)}
            if role != self.role:
                changes["speaker"] = None
            if number and self.external_id:
                suffix = f"#{number + 1}"
                changes["external_id"] = (
                    self.external_id[: limits.NAME_LENGTH - len(suffix)] + suffix
                )
            yield self.model_copy(update=changes)


Chat = Annotated[
    list[Message], Field(min_length=1, max_length=limits.CHAT_MESSAGES, fail_fast=True)
]
Window = Annotated[
    list[Message], Field(min_length=1, max_length=limits.RECORDS_PER_WRITE, fail_fast=True)
]


class SessionWindow(Input):
    user_id: UserId = None
    messages: Window
    """The whole session or any run of its turns, oldest first."""
    wait: Flag = False


def left_out_of(messages: Sequence[Message], *, when_stored: bool = False) -> list[LeftOut]:
    found = []
    for number, message in enumerate(messages):
        found += (
            [LeftOut(number, kind) for kind in message.content.left_out] if message.content else []
        )
        if when_stored and any(_storable_part(text) != text for _, text in message.said()):
            found.append(LeftOut(number, "overflow"))
    return found


def _named(role: Any, name: Any) -> dict[str, Any]:
    """A tool's name is not a speaker's. One that Quoth could not store is passed over."""
    with suppress(ValueError):
        name = _NAME.validate_python(name)
        return {"provenance": Provenance(tool=name)} if role == TOOL else {"speaker": name}
    return {}


def _storable_part(text: str) -> str:
    if 4 * len(text) <= limits.TEXT_BYTES or len(text.encode()) <= limits.TEXT_BYTES:
        return text
    return text.lstrip().encode()[: limits.TEXT_BYTES].decode(errors="ignore")
