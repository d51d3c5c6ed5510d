"""The two clients. Their verbs are in `verbs`."""

import copy
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, Self

from .calls import Call
from .connection import AsyncConnection, Connection
from .plans import Plan
from .verbs import Verbs

Planner = Callable[..., Plan[Any]]


class Client(Verbs):
    """A Quoth server, as one API key sees it. Threads may share it.

        with Client("http://127.0.0.1:8787", key) as memory:
            memory.remember("I moved to Porto last week.", user_id="ana")
            print(memory.recall("Where does Ana live?", user_id="ana").context)

    With no arguments it reads QUOTH_URL and QUOTH_API_KEY, else the file of `quoth login`.
    `timeout` is in seconds, for each try: by default 60, or 300 for `ask`. A retry
    cannot write twice.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = None,
        retries: int = 3,
    ) -> None:
        self._connection = Connection(url, api_key, timeout, retries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def request(self, method: str, route: str, **options: Any) -> Any:
        """The JSON of any other route under /api/v1. It takes httpx's options, and tries once."""
        return self._connection.request(method, route, **options)

    def _logged_as(self, agent: str) -> Self:
        """The same client, for an integration that has a name of its own in the request log."""
        named = copy.copy(self)
        named._connection = self._connection.logged_as(agent)
        return named

    @staticmethod
    def _running(planner: Planner) -> Callable[..., Any]:
        def run(self: Client, /, *args: Any, **options: Any) -> Any:
            plan = planner(self, *args, **options)
            with plan.reading_errors():
                return plan.read(self._connection.send(plan.call))

        return run

    @staticmethod
    def _paging(planner: Planner) -> Callable[..., Any]:
        def run(self: Client, /, *args: Any, **options: Any) -> Iterator[Any]:
            plan = planner(self, *args, **options)
            call: Call | None = plan.call
            while call:
                items, call = plan.read_page(self._connection.send(call))
                yield from items

        return run


class AsyncClient(Verbs):
    """`Client` for asyncio: await its verbs, and use `async for` on its iterators."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = None,
        retries: int = 3,
    ) -> None:
        self._connection = AsyncConnection(url, api_key, timeout, retries)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._connection.close()

    async def request(self, method: str, route: str, **options: Any) -> Any:
        """As `Client.request`."""
        return await self._connection.request(method, route, **options)

    @staticmethod
    def _running(planner: Planner) -> Callable[..., Any]:
        async def run(self: AsyncClient, /, *args: Any, **options: Any) -> Any:
            plan = planner(self, *args, **options)
            with plan.reading_errors():
                return plan.read(await self._connection.send(plan.call))

        return run

    @staticmethod
    def _paging(planner: Planner) -> Callable[..., Any]:
        async def run(self: AsyncClient, /, *args: Any, **options: Any) -> AsyncIterator[Any]:
            plan = planner(self, *args, **options)
            call: Call | None = plan.call
            while call:
                items, call = plan.read_page(await self._connection.send(call))
                for item in items:
                    yield item

        return run
