"""Get records ready to store. This is the slow part of a write, so it runs before the lock."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, date, datetime

from ..errors import InvalidInput
from ..inputs import NewRecord
from ..text.passages import split_passages
from ..text.terms import terms
from ..text.traits import describe
from . import access
from .access import Actor


@dataclass(frozen=True, slots=True)
class Passage:
    start: int
    end: int
    traits: bytes
    terms: str


@dataclass(frozen=True, slots=True)
class Content:
    text: str
    digest: bytes
    passages: list[Passage]


@dataclass(frozen=True, slots=True)
class Draft:
    """A record that the actor may write."""

    record: NewRecord
    path: str
    """Its place in the request, such as `records[3].`, for errors."""
    user_id: str
    session_id: str
    occurred_at: datetime
    content: Content


def draft(actor: Actor, record: NewRecord, path: str, received_at: datetime | None = None) -> Draft:
    user_id = access.acting_user(actor, record.user_id, field=f"{path}user_id")
    access.require_writable(actor, shared=record.shared, scope=record.scope, path=path)
    if record.key is not None and record.kind != "fact":
        raise InvalidInput("is only for records of the kind fact", field=f"{path}key")
    occurred_at = record.occurred_at or received_at or datetime.now(UTC)
    return Draft(
        record=record,
        path=path,
        user_id=user_id or access.UNNAMED,
        session_id=record.session_id or "",
        occurred_at=occurred_at,
        content=analyze(record.text, occurred_at.date()),
    )


def analyze(text: str, said_on: date) -> Content:
    passages = []
    for start, end in split_passages(text):
        found = terms(text[start:end])
        passages.append(
            Passage(start, end, describe(text[start:end], found, said_on), " ".join(found))
        )
    return Content(text, hashlib.sha256(text.encode()).digest(), passages)
