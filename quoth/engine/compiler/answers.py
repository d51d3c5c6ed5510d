"""What a model must answer, and how its reply is read."""

import json
import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from quoth.types.common.validation import storable

from .tasks import TokenUsage

LONGEST_REPLY = 2_000_000
_THINKING = re.compile(r"\A\s*<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)", re.S | re.I)
_STARTS_TRIED = 20

Words = Annotated[str, AfterValidator(storable)]


def _strictly(schema: dict[str, Any]) -> None:
    """Structured output wants every property required, no others allowed, and no defaults."""
    schema.pop("title", None)
    schema.update(required=list(schema["properties"]), additionalProperties=False)
    for part in schema["properties"].values():
        part.pop("title", None)
        part.pop("default", None)


class Shape(BaseModel):
    """Asked for strictly and read leniently, since not every server enforces a schema."""

    model_config = ConfigDict(json_schema_extra=_strictly, coerce_numbers_to_str=True)


class Quote(Shape):
    message: int
    quote: Words


class Supported(Shape):
    evidence: list[Quote] = []
    text: Words


class ClaimedFact(Supported):
    subject: Words
    value: Words
    key: Words | None = None
    event_at: Words | None = None
    valid_until: Words | None = None


class ClaimedEntity(Shape):
    name: Words
    type: Words = "other"
    aliases: list[Words] = []


class Compilation(Shape):
    facts: list[ClaimedFact]
    entities: list[ClaimedEntity] = []
    summary: Supported | None = None


class Lessons(Shape):
    lessons: list[Supported]


class Ruling(Shape):
    fact: int
    verdict: Literal["current", "superseded", "duplicate"]
    by: int | None = None


class Rulings(Shape):
    verdicts: list[Ruling]


Answer = TypeVar("Answer", bound=Shape)


@dataclass(frozen=True, slots=True)
class Request:
    instructions: str
    material: str
    schema: dict[str, Any]
    timeout: float


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    usage: TokenUsage
    cut_off: bool = False
    refused: bool = False


class Malformed(Exception):
    """A reply that cannot be read. The message says why, with none of the reply's words."""


def read(reply: Reply, shape: type[Answer]) -> Answer:
    """A cut-off reply is never patched up: the facts that it lacks would be lost in silence."""
    text = _THINKING.sub("", reply.text)
    if not text.lstrip().startswith("{"):  # A chat template may have supplied the opening tag.
        text = text.split("</think>", 1)[-1]
    if reply.cut_off:
        raise Malformed("was cut off at the limit on output tokens")
    if not text.strip():
        raise Malformed("was empty")
    fields = shape.model_fields
    wanted = [name for name in fields if fields[name].is_required()][:1] or list(fields)
    try:
        return shape.model_validate(_object_with(wanted, text))
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise Malformed(f"did not fit the schema at {place}") from None


def reminder(fault: str) -> str:
    """For the end of the instructions, when the model is asked again."""
    return f"\n\nYour last reply {fault}. Keep this one short, and exactly in form."


def dig(data: Any, *path: str | int) -> Any:
    """None wherever a provider's JSON lacks the expected shape."""
    for step in path:
        try:
            data = data[step]
        except (LookupError, TypeError):
            return None
    return data


def decoded(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _object_with(names: list[str], text: str) -> dict[str, Any]:
    """The first JSON object with one of these keys. Fences and remarks are passed over."""
    decoder, at = json.JSONDecoder(strict=False), 0
    for _ in range(_STARTS_TRIED):
        if (start := text.find("{", at)) < 0:
            break
        try:
            found, at = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            at = start + 1
        else:
            if found.keys() & names:
                return dict(found)
    raise Malformed(f'held no complete JSON object with "{names[0]}"')
