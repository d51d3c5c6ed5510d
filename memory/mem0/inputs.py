"""What Mem0's clients send."""

from collections.abc import Mapping
from datetime import datetime, time
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, model_validator

from quoth.types import limits
from quoth.types.common.clock import parse_time
from quoth.types.common.validation import (
    Flag,
    Input,
    Metadata,
    Name,
    Prompt,
    Reason,
    RecordId,
    Tags,
    Text,
    Whole,
)
from quoth.types.common.zones import ZoneName, zone_named
from quoth.types.messages import Message
from quoth.types.records import NewRecord

from . import mapping


def _messages(given: Any) -> Any:
    given = {"content": given} if isinstance(given, str) else given
    return [given] if isinstance(given, dict) else given


def _iso(text: Any) -> datetime:
    """With no offset it stays without one, so that `timezone` can supply it."""
    parse_time(text)
    return datetime.fromisoformat(text)


Moment = Annotated[datetime, BeforeValidator(mapping.read_time)]
LocalTime = Annotated[datetime, BeforeValidator(_iso)]
Expiry = Annotated[datetime, BeforeValidator(mapping.expiry_of)]
Scopes = Annotated[list[Name], Field(min_length=1, max_length=limits.SCOPES)]
_BATCH = Field(min_length=1, max_length=limits.RECORDS_PER_WRITE, fail_fast=True)
_SPELLINGS = {name.replace("_", ""): name for name in mapping.IDS}


class Tolerant(Input):
    """The Python client forwards any keyword, so unknown fields pass, but never a stray owner."""

    @model_validator(mode="before")
    @classmethod
    def _without_unknown_fields(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        for name in cls.unused(data):
            if meant := _SPELLINGS.get(name.lower().replace("_", "")):
                raise ValueError(f"cannot have {name} here{cls._advice(meant)}")
        return {name: value for name, value in data.items() if name in cls.model_fields}

    @classmethod
    def _advice(cls, id_name: str) -> str:
        if id_name in cls.model_fields:
            return f"; send {id_name}"
        return f"; send {id_name} inside filters" if "filters" in cls.model_fields else ""

    @classmethod
    def unused(cls, data: Mapping[str, Any]) -> list[str]:
        return [name for name in data if name not in cls.model_fields and data[name] is not None]


def _as_from_sdk(message: Any) -> Any:
    """A message's owner, time and metadata are those of the whole call."""
    if not isinstance(message, Mapping):
        return message
    Tolerant.model_validate(message)  # Refuses an owner here.
    foreign = message.keys() - NewRecord.model_fields.keys() | message.keys() & {"role"}
    return {"content": None} | {name: message[name] for name in foreign}


class Owner(Input):
    """Null is "not given" here, because Mem0's clients send it for an id that is left out."""

    user_id: Name | None = None
    agent_id: Name | None = None
    app_id: Name | None = None
    run_id: Name | None = None


class Add(Tolerant, Owner):
    messages: Annotated[
        list[Annotated[Message, BeforeValidator(_as_from_sdk)]], _BATCH, BeforeValidator(_messages)
    ]
    filters: Owner = Owner()
    """Where the Python client's options class puts the ids."""
    metadata: Metadata = {}
    categories: Tags = []
    infer: Flag = True
    timestamp: Moment | None = None
    observation_datetime: LocalTime | None = None
    observation_date: LocalTime | None = None
    timezone: ZoneName | None = None
    expiration_date: Expiry | None = None
    scope: Name | None = None

    @property
    def said_at(self) -> datetime | None:
        day = self.observation_date and datetime.combine(self.observation_date, time())
        if (moment := self.timestamp or self.observation_datetime or day) is None:
            return None
        zone = zone_named(self.timezone) if self.timezone else None
        if moment.tzinfo is None:
            return moment.replace(tzinfo=zone)
        try:
            return moment.astimezone(zone or moment.tzinfo)
        except OverflowError:
            return moment


class Filtered(Tolerant):
    """What a search and a list share."""

    filters: dict[str, Any] = {}
    categories: list[Any] = []
    metadata: dict[str, Any] = {}
    fields: list[Name] = []
    show_expired: Flag = False
    latest_only: Flag = False
    scopes: Scopes | None = None


class Search(Filtered):
    query: Prompt
    top_k: Annotated[Whole, Field(ge=1, le=1000)] = 10
    threshold: Annotated[float, Field(strict=True, ge=0, le=1)] = 0.1
    rerank: Flag = False
    reference_date: Moment | None = None


class Paging(Tolerant):
    """Its values may be strings, as they are in a URL."""

    page: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    page_size: Annotated[int, Field(ge=1, le=limits.RESULTS)] = 100

    @property
    def offset(self) -> int:
        return (self.page - 1) * self.page_size


class EntityPaging(Paging):
    # The Python client cannot ask for a second page.
    page_size: Annotated[int, Field(ge=1, le=1000)] = 1000


class Listing(Filtered, Paging):
    start_date: Any = None
    end_date: Any = None
    keywords: Any = None


class Update(Tolerant):
    cleared_by_null: ClassVar = frozenset({"expiration_date"})

    text: Text | None = None
    metadata: Metadata | None = None
    categories: Tags | None = None
    timestamp: Moment | None = None
    expiration_date: Expiry | None = None


class OneMemory(Tolerant):
    memory_id: RecordId


class BatchItem(Update, OneMemory):
    pass


class BatchUpdate(Tolerant):
    memories: Annotated[list[BatchItem], _BATCH]


class BatchDelete(Tolerant):
    memories: Annotated[list[OneMemory], _BATCH]


class MemoryFeedback(OneMemory):
    feedback: Literal["POSITIVE", "NEGATIVE", "VERY_NEGATIVE"] | None = None
    feedback_reason: Annotated[Reason | None, BeforeValidator(lambda text: text or None)] = None


class Deletion(Input):
    """A delete's parameters. One that was ignored would widen it, so none may be unknown."""

    source: str | None = None
    org_id: str | None = None
    project_id: str | None = None


class DeleteOne(Deletion):
    delete_linked: bool = False


class DeleteAll(Deletion, Owner):
    filters: Annotated[str, Field(max_length=limits.QUERY_LENGTH)] | None = None
    metadata: Annotated[str, Field(max_length=limits.QUERY_LENGTH)] | None = None
