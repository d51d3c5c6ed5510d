"""Requests to one server. httpx takes longer to import than a command to run, so it comes late."""

import copy
import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlencode, urlsplit

from .. import __version__, credentials
from ..agents import wire
from ..credentials import NoCredentials
from ..types.errors import QuothError, Unreachable, class_of
from .calls import Call

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS, CALL_SECONDS, ASK_SECONDS = 10, 60, 300


class _BaseConnection:
    """All but the waiting, which is where the kinds of connection differ."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        timeout: float | None = None,
        retries: int = 3,
        agent: str = "quoth-python",
    ) -> None:
        self.url, self._key = credentials.find(url, key)
        if not (self._key.isascii() and self._key.isprintable()):
            raise NoCredentials("The API key has a character that no key has. Copy it again.")
        self.retries, self._agent, self._timeout = retries, agent, timeout
        self._open()

    @property
    def address(self) -> tuple[str, str]:
        """The URL and the key, for a connection that needs other timeouts than this one's."""
        return self.url, self._key

    def logged_as(self, agent: str) -> Self:
        """The same connection, under another name in the request log."""
        named = copy.copy(self)
        named._agent = agent
        return named

    def _open(self) -> None:
        raise NotImplementedError

    def _settings(self, transport: Callable[[], object]) -> dict[str, Any]:
        """For httpx. On loopback it gets its own transport, and then ignores HTTP_PROXY."""
        from ..environment import is_loopback

        api = _api_at(self.url)
        return {
            "base_url": api,
            "headers": {"Authorization": f"Bearer {self._key}", "User-Agent": self._user_agent()},
            "timeout": self._timeouts(CALL_SECONDS),
            "transport": transport() if is_loopback(api.host) else None,
        }

    def _seconds(self, usual: float) -> float:
        return usual if self._timeout is None else self._timeout

    def _timeouts(self, usual: float) -> "httpx.Timeout":
        import httpx

        seconds = self._seconds(usual)
        return httpx.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))

    def _user_agent(self) -> str:
        return f"{self._agent}/{__version__}"

    def _options(self, call: Call) -> dict[str, Any]:
        headers = call.headers | {"User-Agent": self._user_agent()}
        patience = {"timeout": self._timeouts(ASK_SECONDS)} if call.is_paid else {}
        return {"params": call.params, "content": call.content, "headers": headers, **patience}

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        import httpx

        try:
            yield
        except httpx.RequestError as error:
            raise self._unreachable(error) from error

    def _unreachable(self, error: Exception) -> Unreachable:
        return Unreachable(
            f"Cannot reach Quoth at {self.url}: {str(error) or type(error).__name__}"
        )

    def _json(self, status: int, headers: Mapping[str, str], content: bytes) -> Any:
        if 200 <= status < 300:
            with suppress(ValueError):
                return json.loads(content)
        raise self._refusal(status, headers, content)

    def _refusal(self, status: int, headers: Mapping[str, str], content: bytes) -> QuothError:
        try:
            error = (reply := json.loads(content))["error"]
            message, code, field = error["message"], error["code"], error.get("field")
        except (ValueError, KeyError, TypeError):
            message = f"{urlsplit(self.url).hostname} answered {status}, and not as Quoth does."
            code, field, reply = "unexpected", None, None
        refusal = class_of(status, code).of_reply(status, code, message, field)
        refusal.reply, wait = reply, headers.get("retry-after", "")
        refusal.retry_after = float(wait) if wait.isdecimal() else None
        return refusal


class Connection(_BaseConnection):
    def _open(self) -> None:
        _ = self._http  # A bad address fails at once, and threads share one client.

    @cached_property
    def _http(self) -> "httpx.Client":
        import httpx

        return httpx.Client(**self._settings(httpx.HTTPTransport))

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
                return self._send_once(call)
            except QuothError as error:
                time.sleep(call.pause_after(error, tries=tries, retries=self.retries))

    def request(self, method: str, route: str, **options: Any) -> Any:
        """Call a route under /api/v1 once, with httpx's options. Returns the JSON of its reply."""
        with self._reaching():
            reply = self._http.request(method, route, **options)
        return self._json(reply.status_code, reply.headers, reply.content)

    @contextmanager
    def stream(self, method: str, route: str, **options: Any) -> Iterator["httpx.Response"]:
        with self._reaching(), self._http.stream(method, route, **options) as reply:
            if not reply.is_success:
                raise self._refusal(reply.status_code, reply.headers, reply.read())
            yield reply

    def _send_once(self, call: Call) -> Any:
        return self.request(call.method, call.route, **self._options(call))


class CommandConnection(Connection):
    """A server on this machine needs no proxy or TLS, so calls go to it as a hook's do."""

    def _open(self) -> None:
        self._is_here = bool(re.fullmatch(r"http://(127\.0\.0\.1|localhost):\d{1,5}", self.url))

    def close(self) -> None:
        if "_http" in vars(self):
            super().close()

    def _send_once(self, call: Call) -> Any:
        if not self._is_here:
            return super()._send_once(call)
        server = wire.Server(self.url, self._key, self._user_agent())
        route = f"{call.route}?{urlencode(call.params)}" if call.params else call.route
        until = time.monotonic() + self._seconds(ASK_SECONDS if call.is_paid else CALL_SECONDS)
        try:
            reply = server.exchange(
                call.method, route, call.headers, call.content or b"", until=until
            )
        except (OSError, ValueError) as error:
            raise self._unreachable(error) from error
        return self._json(*reply)


class AsyncConnection(_BaseConnection):
    def _open(self) -> None:
        import httpx

        self._http = httpx.AsyncClient(**self._settings(httpx.AsyncHTTPTransport))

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
            reply = await self._http.request(method, route, **options)
        return self._json(reply.status_code, reply.headers, reply.content)


def _api_at(url: str) -> "httpx.URL":
    import httpx

    try:
        api = httpx.URL(f"{url}/api/v1")
        if api.scheme in ("http", "https") and api.host:
            return api
    except httpx.InvalidURL:
        pass
    raise NoCredentials(f"The server's address must be a URL, such as {credentials.DEFAULT_URL}.")
