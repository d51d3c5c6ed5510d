"""Requests to one server."""

import copy
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import httpx

from .. import __version__, credentials, environment
from ..credentials import NoCredentials
from ..types.errors import QuothError, Unreachable, class_of
from .calls import Call

CONNECT_SECONDS = 10


class _BaseConnection:
    """All but the waiting, which is where the two kinds of connection differ."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        timeout: float = 60,
        retries: int = 3,
        agent: str = "quoth-python",
    ) -> None:
        self.url, key = credentials.find(url, key)
        if not (key.isascii() and key.isprintable()):
            raise NoCredentials("The API key has a character that no key has. Copy it again.")
        self.retries, self._agent = retries, agent
        api = _api_at(self.url)
        self._open(
            direct=environment.is_loopback(api.host),
            base_url=api,
            headers={"Authorization": f"Bearer {key}", **self._user_agent()},
            timeout=httpx.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
        )

    def logged_as(self, agent: str) -> Self:
        """The same connection, under another name in the request log."""
        named = copy.copy(self)
        named._agent = agent
        return named

    def _open(self, *, direct: bool, **settings: Any) -> None:
        """With `direct` it brings its own transport, and httpx then ignores HTTP_PROXY."""
        raise NotImplementedError

    def _user_agent(self) -> dict[str, str]:
        return {"User-Agent": f"{self._agent}/{__version__}"}

    def _options(self, call: Call) -> dict[str, Any]:
        headers = call.headers | self._user_agent()
        return {"params": call.params, "content": call.content, "headers": headers}

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
            raise Unreachable(f"Cannot reach Quoth at {self.url}: {cause}") from error


class Connection(_BaseConnection):
    def _open(self, *, direct: bool, **settings: Any) -> None:
        self._http = httpx.Client(transport=httpx.HTTPTransport() if direct else None, **settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def send(self, call: Call) -> Any:
        """The JSON of the reply, after as many tries as it takes and `retries` allows."""
        tries = 0
        while True:
            tries += 1
            try:
                return self.request(call.method, call.route, **self._options(call))
            except QuothError as error:
                time.sleep(call.pause_after(error, tries=tries, retries=self.retries))

    def request(self, method: str, route: str, **options: Any) -> Any:
        """Call a route under /api/v1 once, with httpx's options. Returns the JSON of its reply."""
        with self._reaching():
            return _json(self._http.request(method, route, **options))

    @contextmanager
    def stream(self, method: str, route: str, **options: Any) -> Iterator[httpx.Response]:
        with self._reaching(), self._http.stream(method, route, **options) as response:
            if not response.is_success:
                response.read()
                raise _refusal(response)
            yield response


class AsyncConnection(_BaseConnection):
    def _open(self, *, direct: bool, **settings: Any) -> None:
        transport = httpx.AsyncHTTPTransport() if direct else None
        self._http = httpx.AsyncClient(transport=transport, **settings)

    async def close(self) -> None:
        await self._http.aclose()

    async def send(self, call: Call) -> Any:
        import anyio  # It comes with httpx, and commands need not wait for it to load.

        tries = 0
        while True:
            tries += 1
            try:
                return await self.request(call.method, call.route, **self._options(call))
            except QuothError as error:
                await anyio.sleep(call.pause_after(error, tries=tries, retries=self.retries))

    async def request(self, method: str, route: str, **options: Any) -> Any:
        with self._reaching():
            return _json(await self._http.request(method, route, **options))


def _api_at(url: str) -> httpx.URL:
    try:
        api = httpx.URL(f"{url}/api/v1")
        if api.scheme in ("http", "https") and api.host:
            return api
    except httpx.InvalidURL:
        pass
    raise NoCredentials(f"The server's address must be a URL, such as {credentials.DEFAULT_URL}.")


def _json(response: httpx.Response) -> Any:
    if not response.is_success:
        raise _refusal(response)
    try:
        return response.json()
    except ValueError:
        raise _refusal(response) from None


def _refusal(response: httpx.Response) -> QuothError:
    status, wait = response.status_code, response.headers.get("Retry-After", "")
    try:
        error = response.json()["error"]
        message, code, field = error["message"], error["code"], error.get("field")
    except (ValueError, KeyError, TypeError):
        message = f"{response.url.host} answered {status}, and not as Quoth does."
        code, field = "unexpected", None
    refusal = class_of(status, code).of_reply(status, code, message, field)
    refusal.retry_after = float(wait) if wait.isdecimal() else None
    return refusal
