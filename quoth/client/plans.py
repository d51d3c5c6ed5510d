"""How a verb that is written once becomes a method of both clients, with its types."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, wraps
from types import MethodType
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from pydantic import TypeAdapter, ValidationError

from ..types.errors import InvalidInput, QuothError
from ..types.recall import Recall
from .calls import Call

if TYPE_CHECKING:
    from .clients import AsyncClient, Client

P = ParamSpec("P")
R = TypeVar("R")

_reader: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True)
class Plan(Generic[R]):
    """A call, and the type of its result."""

    call: Call
    result: type[R]
    part: Callable[[Any], Any] = lambda reply: reply
    """Picks the result out of the reply."""

    def read(self, reply: Any) -> R:
        """A field that a later server adds is passed over."""
        with self._expecting():
            found: R = _reader(self.result).validate_python(self.part(reply), extra="ignore")
        return found

    def read_page(self, page: Any) -> tuple[list[R], Call | None]:
        """Its items, and the call for the next page."""
        with self._expecting():
            items, cursor = list(page["results"]), page["next"]
        following = replace(self.call, params=self.call.params | {"cursor": str(cursor)})
        return [self.read(item) for item in items], None if cursor is None else following

    @contextmanager
    def reading_errors(self) -> Iterator[None]:
        try:
            yield
        except QuothError as error:
            if error.reply and (attached := error.reply.get("recall")):
                error.recall = Plan(self.call, Recall).read(attached)
            raise

    @contextmanager
    def _expecting(self) -> Iterator[None]:
        try:
            yield
        except (ValidationError, LookupError, TypeError) as error:
            message = f"The reply holds no {self.result.__name__}. Is the server an older Quoth?"
            raise QuothError.of_reply(None, "unexpected", message) from error


def _refuse_null_user(options: Mapping[str, object]) -> None:
    """A URL cannot carry a null for the server to refuse, and without it a list is everyone's."""
    for field in ("user_id", "to_user_id"):
        if field in options and options[field] is None:
            message = "must not be null; name a user, or leave the field out"
            raise InvalidInput(message, field=field)


class _Method(Generic[P, R]):
    runner: str
    """The name of each client's function that turns a planning method into one that calls."""

    def __init__(self, plan: Callable[Concatenate[Any, P], Plan[R]]) -> None:
        @wraps(plan)
        def checked(client: Any, /, *arguments: P.args, **options: P.kwargs) -> Plan[R]:
            _refuse_null_user(options)
            return plan(client, *arguments, **options)

        self.plan = checked

    def _bound(self, client: Any, owner: Any) -> Any:
        if client is None and not hasattr(owner, self.runner):
            return self
        method = wraps(self.plan)(getattr(owner, self.runner)(self.plan))
        return method if client is None else MethodType(method, client)


class verb(_Method[P, R]):  # noqa: N801 (It is used as a decorator.)
    """A method that returns its result on `Client`, and a coroutine on `AsyncClient`."""

    runner = "_running"

    @overload
    def __get__(self, client: "Client", owner: Any) -> Callable[P, R]: ...
    @overload
    def __get__(self, client: "AsyncClient", owner: Any) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, client: Any, owner: Any) -> Any:
        return self._bound(client, owner)


class paged(_Method[P, R]):  # noqa: N801
    """A method that yields every item of a list, and fetches each page when it is reached."""

    runner = "_paging"

    @overload
    def __get__(self, client: "Client", owner: Any) -> Callable[P, Iterator[R]]: ...
    @overload
    def __get__(self, client: "AsyncClient", owner: Any) -> Callable[P, AsyncIterator[R]]: ...
    def __get__(self, client: Any, owner: Any) -> Any:
        return self._bound(client, owner)
