"""One request, ready to be sent as often as it takes."""

import dataclasses
import json
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Self
from urllib.parse import quote
from uuid import UUID, uuid4

from quoth.types.common.nulls import without_nulls

from ..types.errors import InvalidInput, NotFound, QuothError, Unreachable

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 60  # A key's rate limit frees up within this. A quota may take weeks.
_KEY = "Idempotency-Key"
_FROM_A_PROXY = (429, 502, 503, 504)


@dataclass(frozen=True, slots=True)
class Call:
    """Sending one twice must do no harm. `write` sees to that with an idempotency key."""

    method: str
    route: str
    params: dict[str, str] = field(default_factory=dict)
    content: bytes | None = None
    headers: dict[str, str] = field(default_factory=dict)
    is_paid: bool = False
    """A model answers it. That is slow, and a second sending would be paid for again."""

    @classmethod
    def get(cls, route: str, options: Mapping[str, Any] | None = None) -> Self:
        given = without_nulls(options or {}).items()
        return cls("GET", route, {name: _param(value) for name, value in given})

    @classmethod
    def post(cls, route: str, body: Mapping[str, Any]) -> Self:
        return cls("POST", route, {}, _encoded(body), {"Content-Type": "application/json"})

    @classmethod
    def ask(cls, body: Mapping[str, Any]) -> Self:
        return dataclasses.replace(cls.post("ask", body), is_paid=True)

    @classmethod
    def write(cls, method: str, route: str, options: Mapping[str, Any]) -> Self:
        body = dict(options)
        key = str(body.pop("idempotency_key", None) or uuid4())
        if not (key.isascii() and key.isprintable() and key == key.strip()):
            message = "must be printable ASCII, with no space at either end"
            raise InvalidInput(message, field="idempotency_key")
        headers = {"Content-Type": "application/json", _KEY: key}
        return cls(method, route, {}, _encoded(body), headers)

    def pause_after(self, error: QuothError, *, tries: int, retries: int) -> float:
        """Seconds to wait before the next try. Raises the error when there should be none."""
        error.idempotency_key = self.headers.get(_KEY)
        if tries > retries or (error.reply and "recall" in error.reply):
            raise error
        if error.status in (429, 503) and error.retry_after is not None:
            if error.retry_after > LONGEST_PAUSE:
                raise error
            return error.retry_after + random.uniform(0, FIRST_PAUSE)
        from_a_proxy = error.code == "unexpected" and error.status in _FROM_A_PROXY
        if self.is_paid or not (from_a_proxy or isinstance(error, Unreachable)):
            raise error
        return min(FIRST_PAUSE * 2.0 ** min(tries, 8), LONGEST_PAUSE) * random.uniform(0.5, 1)


def route_to(noun: str, id: str | UUID) -> str:
    """The server unescapes a path before it routes it, so an id with a slash would go astray."""
    if not str(id) or "/" in str(id):
        raise NotFound(f"There is no {noun} {str(id)[:100]!r}.")
    return f"{noun}s/{segment(id)}"


def route_to_session(session_id: str | UUID) -> str:
    """The server sees only the path, where None would be a session called "None"."""
    if not session_id or not isinstance(session_id, str | UUID):
        raise InvalidInput("must be a string that is not empty", field="session_id")
    return f"sessions/{segment(session_id)}"


def segment(name: str | UUID) -> str:
    """A name in a path. Dots are escaped too, or a session called `..` would be a step back."""
    return quote(str(name), safe="", errors="surrogatepass").replace(".", "%2E")


def _param(value: Any) -> str:
    if isinstance(value, list | tuple | set | frozenset):
        return ",".join(map(_param, value))
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, date) else str(value)


def _encoded(body: Mapping[str, Any]) -> bytes:
    try:
        return json.dumps(body, default=_plain, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"The input cannot be sent as JSON: {error}.") from None


def _plain(value: Any) -> Any:
    if isinstance(value, date | UUID):
        return _param(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if hasattr(value, "model_dump"):  # Such as the library's `NewRecord`.
        return value.model_dump(exclude_unset=True)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"it holds a {type(value).__name__}")
