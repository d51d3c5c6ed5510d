"""Run Django on a request's turns, and send its reply between them.

Django's own ASGI handler opens a database connection for each request, and is slower.
"""

import asyncio
from collections.abc import Iterator
from io import BytesIO
from typing import Any, cast

from a2wsgi.wsgi import Body, build_environ
from django.conf import settings
from django.core.cache import close_caches
from django.core.handlers.base import reset_urlconf
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, reset_queries

from quoth.engine import waits

from .asgi_messages import Message, Receive, Scope, Send
from .turns import PIECE_BYTES, Turns


class DjangoRoute:
    def __init__(self) -> None:
        self._django = WSGIHandler()
        # `Turns.run` looks after connections, no cache holds one, and each request sets its routes.
        request_started.disconnect(close_old_connections)
        for receiver in (close_old_connections, close_caches, reset_urlconf):
            request_finished.disconnect(receiver)
        if not settings.DEBUG:
            request_started.disconnect(reset_queries)

    async def __call__(
        self, turns: Turns, body: bytes | None, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """With no `body`, the view reads it as it comes."""
        source = _Upload(turns.loop, cast(Any, receive)) if body is None else BytesIO(body)
        reply = _Reply(self._django, build_environ(scope, source))  # type: ignore[arg-type]
        async with turns.take():
            first = await turns.run(reply.begin)
        try:
            await send(reply.start)
            await turns.send(send, first, more=reply.has_more)
            if reply.has_more:
                await _stream(turns, reply, receive, send)
        finally:
            if reply.has_more:
                await turns.run(reply.close)


class _Upload(Body):
    def read(self, size: int = -1) -> bytes:
        with waits.aside():
            return super().read(size)


class _Reply:
    """Its methods run on threads, and not always on the same one."""

    start: Message
    _pieces: Iterator[bytes]

    def __init__(self, django: WSGIHandler, environ: Any) -> None:
        self._django, self._environ = django, environ
        self._response: Any = None

    @property
    def has_more(self) -> bool:
        return self._response is not None

    def begin(self) -> bytes:
        self._response = self._django(self._environ, self._note_start)  # type: ignore[arg-type]
        self._pieces = iter(self._response)
        return self.read()

    def read(self) -> bytes:
        """All of a whole reply, or some of a stream."""
        pieces, size = [], 0
        try:
            for piece in self._pieces:
                pieces.append(piece)
                if (size := size + len(piece)) >= PIECE_BYTES and self._response.streaming:
                    return b"".join(pieces)
        except BaseException:
            self.close()
            raise
        self.close()
        return b"".join(pieces)

    def close(self) -> None:
        response, self._response, self._pieces = self._response, None, iter(())
        response.close()

    def _note_start(self, status: str, headers: list[tuple[str, str]]) -> None:
        encoded = [(n.lower().encode("latin-1"), v.strip().encode("latin-1")) for n, v in headers]
        self.start = {"type": "http.response.start", "status": int(status[:3]), "headers": encoded}


async def _stream(turns: Turns, reply: _Reply, receive: Receive, send: Send) -> None:
    """The next piece is made only once the last has gone, and only while the client is there."""
    leaving = asyncio.ensure_future(receive())
    try:
        while reply.has_more and not leaving.done():
            async with turns.take():
                piece = await turns.run(reply.read)
            await turns.send(send, piece, more=reply.has_more)
    finally:
        leaving.cancel()
