"""The field types that inputs are built from, and the one way to check an input."""

import difflib
import json
import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import repeat
from operator import is_not
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar
from uuid import UUID

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SkipValidation,
    ValidationError,
    WithJsonSchema,
    model_validator,
    with_config,
)
from pydantic_core import ErrorDetails

from .. import limits
from ..errors import InvalidInput
from .clock import parse_end, parse_time

T = TypeVar("T")

_NULL_USER_ADVICE = (
    "name a user, or leave the field out. Quoth 0.1.0's commands send a null when they are given "
    "no user, so if one sent this, upgrade it"
)

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def storable(text: str) -> str:
    if found := _UNSTORABLE.search(text):
        what = "a NUL character" if found[0] == "\x00" else "half of a surrogate pair"
        raise ValueError(f"has {what} at position {found.start()}")
    return text


def _filled(text: str) -> str:
    if not text or text.isspace():
        raise ValueError("must not be empty")
    return storable(text)


def _one_line(text: str) -> str:
    if text.isprintable() and text.strip():
        return text
    if _CONTROL.search(text):
        raise ValueError("must not hold line breaks or control characters")
    return _filled(text)


def _record_text(text: str) -> str:
    if len(text) > limits.TEXT_BYTES or len(_filled(text).encode()) > limits.TEXT_BYTES:
        raise ValueError(f"must be at most {limits.TEXT_BYTES:,} bytes; split it into records")
    return text


def _record_id(text: str) -> str:
    try:
        return str(UUID(text))
    except ValueError:
        raise ValueError("must be a record id, which is a UUID") from None


def _metadata(value: dict[str, Any]) -> dict[str, Any]:
    if not value:
        return value
    level: list[Any] = [value]
    seen = 0
    for _ in range(limits.METADATA_DEPTH + 1):
        seen += len(level)
        if seen > limits.METADATA_BYTES:
            break
        level = [inner for item in level for inner in _json_children(item)]
    else:
        if level:
            raise ValueError(f"must nest at most {limits.METADATA_DEPTH} levels deep")
        if len(to_json(value).encode()) <= limits.METADATA_BYTES:
            return value
    raise ValueError(f"must be at most {limits.METADATA_BYTES:,} bytes as JSON")


def _passed_over(value: Any) -> None:
    """A library caller's may hold what JSON cannot, such as the time in a citation's document."""
    with suppress(RecursionError):
        if len(repr(value)) <= limits.METADATA_BYTES:
            return
    raise ValueError(f"must be at most {limits.METADATA_BYTES:,} bytes")


def _json_children(item: Any) -> list[Any]:
    if isinstance(item, dict):
        if not all(isinstance(key, str) for key in item):
            raise ValueError("must have only strings as keys")
        return [*item, *item.values()]
    if isinstance(item, list | tuple):
        return list(item)
    if isinstance(item, str):
        storable(item)
    elif isinstance(item, float) and not math.isfinite(item):
        raise ValueError("must not hold NaN or Infinity")
    elif not isinstance(item, int | float | None):
        raise ValueError(f"must hold only JSON values, not {type(item).__name__}")
    return []


def file_path(path: object) -> Path:
    """A library caller's `path`, made absolute."""
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(name, str) or name in ("", ":memory:"):
        raise InvalidInput("must name a file; use a temporary one for tests", field="path")
    try:
        storable(name)
    except ValueError as error:
        raise InvalidInput(str(error), field="path") from None
    return Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (Path's raises for a stray ~)


def to_json(value: Any) -> str:
    return _ENCODER.encode(value)


@dataclass(frozen=True)
class NeverNull:
    advice: str = "give it a value, or leave it out"


_ONE_LINE = AfterValidator(_one_line)
_String = Annotated[str, Field(strict=True, min_length=1)]

Name = Annotated[_String, Field(max_length=limits.NAME_LENGTH), _ONE_LINE]
Pointer = Annotated[_String, Field(max_length=limits.POINTER_LENGTH), _ONE_LINE]
Text = Annotated[_String, AfterValidator(_record_text)]
QueryText = Annotated[_String, Field(max_length=limits.QUERY_LENGTH), AfterValidator(_filled)]
Prompt = Annotated[_String, AfterValidator(_filled)]
"""A query of any length."""
Reason = Annotated[_String, Field(max_length=limits.REASON_LENGTH), AfterValidator(_filled)]
RecordId = Annotated[
    _String,
    Field(max_length=limits.NAME_LENGTH, json_schema_extra={"format": "uuid"}),
    AfterValidator(_record_id),
]
Time = Annotated[datetime, BeforeValidator(parse_time)]
End = Annotated[datetime, BeforeValidator(parse_end)]
"""A bound that includes its value, so a date with no time reaches to the end of that day."""
Flag = Annotated[bool, Field(strict=True)]
NotNull = Annotated[T, NeverNull()]
DryRun = NotNull[Flag]
"""A variable that was never set must not turn a rehearsal into the real thing."""
Narrowing = NotNull[T | None]
"""It may be left out, but a variable that was never set must not widen what a request reaches."""
UserId = Annotated[
    Name | None,
    NeverNull(_NULL_USER_ADVICE),
    WithJsonSchema({"type": "string", "minLength": 1, "maxLength": limits.NAME_LENGTH}),
    Field(exclude_if=lambda user_id: user_id is None),  # So that a dump is a valid input.
]
"""It may be left out, but a variable that was never set must not put customers in one pool."""
Whole = Annotated[int, Field(strict=True)]
Tags = Annotated[list[Name], Field(max_length=limits.TAGS)]
Scopes = Annotated[list[Name], Field(min_length=1, max_length=limits.SCOPES)]
Metadata = Annotated[dict[str, Any], AfterValidator(_metadata)]
PassedOver = Annotated[Any, Field(exclude=True), AfterValidator(_passed_over)]
"""Accepted up to the size of metadata, and not kept."""


Open = Annotated[T, SkipValidation]
"""For a choice of strings in a result, so that a client takes one that a later server adds."""

part_of_input = with_config(
    extra="forbid", revalidate_instances="always", use_attribute_docstrings=True
)
"""For a dataclass that a caller both sends and gets back."""


class Input(BaseModel):
    """Refuses unknown fields, and reads null as "not given" unless a field's type refuses it."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    cleared_by_null: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        fields = cls.__pydantic_fields__  # As `model_fields`, which is slow to get.
        if data.keys() <= fields.keys() and all(map(is_not, data.values(), repeat(None))):
            return data if isinstance(data, dict) else dict(data)
        for name, value in data.items():
            if name not in fields:
                raise _unknown(printable(str(name)), list(fields))
            for rule in fields[name].metadata if value is None else ():
                if isinstance(rule, NeverNull):
                    raise BadField(name, f"must not be null; {rule.advice}")
        return {k: v for k, v in data.items() if v is not None or k in cls.cleared_by_null}

    @classmethod
    def parse(cls, data: Any) -> Self:
        """Check a caller's data, or raise `InvalidInput` that names the first fault."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise _explain(error.errors(include_input=False)[0]) from None


class BadField(ValueError):
    """For a check of a whole input to name the field at fault."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


def _unknown(name: str, known: list[str]) -> BadField:
    close = difflib.get_close_matches(name.lower(), known, n=1)
    hint = f"did you mean {close[0]}?" if close else f"the fields are {', '.join(known)}"
    return BadField(name, f"is not a known field; {hint}" if known else "is not a known field")


def printable(name: str) -> str:
    """A caller's word, made short and safe enough to repeat in an error."""
    return _UNSTORABLE.sub("?", name[:100])


_MESSAGES = {
    "missing": "is required",
    "string_too_short": "must not be empty",
    "string_unicode": "has half of a surrogate pair",
    "model_type": "must be an object",
    "model_attributes_type": "must be an object",
    "dataclass_type": "must be an object",
    "unexpected_keyword_argument": "is not a known field",
    "dict_type": "must be an object",
    "list_type": "must be a list",
    "too_short": "must have at least {min_length} item",
    "too_long": "must have at most {max_length:,} items",
    "string_too_long": "must be at most {max_length:,} characters",
}


def _explain(error: ErrorDetails) -> InvalidInput:
    context = error.get("ctx", {})
    cause = context.get("error")
    path = [*error["loc"], *([cause.name] if isinstance(cause, BadField) else [])]
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    message = _MESSAGES.get(error["type"], "").format(**context) or str(cause or error["msg"])
    message = message.replace("Input should", "must")
    return InvalidInput(message if field else f"The input {message}", field=field[1:] or None)
