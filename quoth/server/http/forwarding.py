"""Pass a request on to the node that has its project, and the reply back. It takes no turn."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import aclosing

import httpx
from django.conf import settings

from accounts import nodes
from memory.services.nodes.fence import NodeDown
from memory.services.nodes.placement import Owner

from ..logs import REQUEST_ID
from . import tracing
from .admission import NoRoom
from .asgi_messages import Message, Receive, Scope, Send, refuse
from .budgets import Budget
from .parties import ORGANIZATION, Parties, Party
from .routing import Routing, Which

TOKEN, ORIGIN = b"quoth-node-token", b"quoth-origin"
MOST_AT_ONCE = 768
CONNECT_SECONDS = 2
IDLE_SECONDS = 2  # Less than a node keeps an idle connection for.
WATCH_SECONDS = 1

_OF_ONE_HOP = {b"connection", b"keep-alive", b"transfer-encoding", b"upgrade", b"te", b"expect"}
_NOT_SENT = {*_OF_ONE_HOP, b"host", ORIGIN, tracing.HEADER}
_NOT_RETURNED = {*_OF_ONE_HOP, b"date", tracing.HEADER}
_UNANSWERED = "stopped answering. A change may or may not have been stored"


class Forwarding:
    def __init__(self, parties: Parties) -> None:
        self._routing = Routing(parties)
        self._budget = Budget(MOST_AT_ONCE)
        limits = httpx.Limits(max_connections=None, keepalive_expiry=IDLE_SECONDS)
        self._transport = httpx.AsyncHTTPTransport(limits=limits)

    def unwrap(self, scope: Scope) -> bool:
        """Make a forwarded request as it was at the first node. False if it is forged."""
        if TOKEN not in (headers := dict(scope["headers"])):
            return True
        if not nodes.is_token(headers[TOKEN].decode("latin-1")) or ORIGIN not in headers:
            return False
        scheme, host, client, allowed = json.loads(headers[ORIGIN])
        # It is for the node that was called to say which names it answers to.
        settings.ALLOWED_HOSTS.extend(set(allowed).difference(settings.ALLOWED_HOSTS))
        kept = [header for header in scope["headers"] if header[0] not in (TOKEN, ORIGIN, b"host")]
        kept.append((b"host", host.encode("latin-1")))
        scope.update(scheme=scheme, client=client, headers=kept, was_forwarded=True)
        return True

    async def answers(
        self, party: Party, body: bytes | None, scope: Scope, receive: Receive, send: Send
    ) -> bool:
        """False if it is for this node to answer. With no `body`, it is passed on as it comes."""
        if await self._forwards(party, body, scope, receive, send):
            return True
        if is_lost := not nodes.has_its_folder():
            await _say_down(send, NodeDown(settings.QUOTH_NODE, "has lost its data folder"))
        return is_lost

    async def _forwards(
        self, party: Party, body: bytes | None, scope: Scope, receive: Receive, send: Send
    ) -> bool:
        """The pages and the management of a project whose node is down are served here, as much of
        them needs only the control plane.
        """
        if scope.get("was_forwarded"):
            return False
        if (project := await self._routing.project_of(scope, party)) is None:
            return False
        if (owner := await self._routing.owner_of(project)) is None:
            return False
        how = "is down. Nothing was done"
        if owner.is_up:
            if not self._budget.has_room(party):
                raise NoRoom
            self._budget.take(party, 1)
            try:
                await self._pass_on(project, owner, _request(owner, body, scope, receive), send)
                return True
            except (httpx.ConnectError, httpx.ConnectTimeout):
                how = "cannot be reached. Nothing was done"
            finally:
                self._budget.release(party, 1)
        if scope["path"].startswith("/p/") or party.tenant.startswith(ORGANIZATION):
            return False
        await _say_down(send, NodeDown(owner.name, how))
        return True

    async def _pass_on(
        self, project: Which, owner: Owner, request: httpx.Request, send: Send
    ) -> None:
        """A node may take as long as it likes, for as long as it is up."""
        has_begun = False

        async def relay(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            if message.get("status") == 503:  # It may have moved.
                self._routing.forget(project)
            await send(message)

        exchange = asyncio.create_task(self._exchange(request, relay))
        try:
            while not (await asyncio.wait([exchange], timeout=WATCH_SECONDS))[0]:
                if (now := await self._routing.owner_of(project)) and not now.is_up:
                    raise httpx.ReadTimeout("It is down.")
            exchange.result()
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise
        except (httpx.TransportError, OSError):
            exchange.cancel()
            if not has_begun:  # Otherwise the reply is left unfinished, which its reader notices.
                await _say_down(send, NodeDown(owner.name, _UNANSWERED))
        finally:
            exchange.cancel()

    async def _exchange(self, request: httpx.Request, send: Send) -> None:
        async with aclosing(await self._transport.handle_async_request(request)) as reply:
            tracing.name_route("forwarded")
            named = ((name.lower(), value) for name, value in reply.headers.raw)
            headers = [header for header in named if header[0] not in _NOT_RETURNED]
            status = reply.status_code
            await send({"type": "http.response.start", "status": status, "headers": headers})
            async for piece in reply.aiter_raw():
                await send({"type": "http.response.body", "body": piece, "more_body": True})
        await send({"type": "http.response.body"})


def _request(owner: Owner, body: bytes | None, scope: Scope, receive: Receive) -> httpx.Request:
    host = dict(scope["headers"]).get(b"host", b"").decode("latin-1")
    origin = [scope["scheme"], host, scope.get("client"), settings.ALLOWED_HOSTS]
    headers = [
        *(header for header in scope["headers"] if header[0] not in _NOT_SENT),
        (TOKEN, settings.QUOTH_NODE_TOKEN.encode()),
        (ORIGIN, json.dumps(origin).encode()),
        (tracing.HEADER, str(REQUEST_ID.get()).encode()),
    ]
    query = scope["query_string"]
    as_sent = scope["raw_path"] + (b"?" + query if query else b"")
    how = {"target": as_sent, "timeout": {"connect": CONNECT_SECONDS}}
    content = _arriving(receive) if body is None else body
    return httpx.Request(
        scope["method"], owner.url, headers=headers, content=content, extensions=how
    )


async def _arriving(receive: Receive) -> AsyncIterator[bytes]:
    while True:
        message = await receive()
        yield message.get("body", b"")
        if not message.get("more_body"):
            return


async def _say_down(send: Send, fault: NodeDown) -> None:
    tracing.name_route("forwarded")
    await refuse(send, 503, fault.code, str(fault), {"Retry-After": str(fault.retry_after)})
