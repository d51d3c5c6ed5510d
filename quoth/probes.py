"""`/healthz` and `/metrics`. They take no request thread, so they answer under any load.

They answer to any host name too, as monitors call a machine by its address.
"""

import asyncio
import hmac
from functools import partial

from django.conf import settings
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from . import metrics, tracing
from .admission import send_with
from .bodies import Scope, Send, refuse

PATHS = ("/healthz", "/metrics")


async def answer(scope: Scope, send: Send) -> None:
    tracing.name_route(scope["path"])
    if scope["method"] not in ("GET", "HEAD"):
        reply = partial(send_with, {"Allow": "GET, HEAD"}, send)
        await refuse(reply, 405, "method_not_allowed", "This route takes GET.")
    elif scope["path"] == "/healthz":
        await _send(send, "application/json", b'{"status": "ok"}')
    elif _has_token(scope):
        await _send(send, CONTENT_TYPE_PLAIN_0_0_4, await asyncio.to_thread(metrics.scrape))
    else:
        advice = "Set QUOTH_METRICS_TOKEN on the server, and send `Authorization: Bearer TOKEN`."
        reply = partial(send_with, {"WWW-Authenticate": "Bearer"}, send)
        await refuse(reply, 401, "unauthorized", advice)


def _has_token(scope: Scope) -> bool:
    scheme, _, given = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
    token = settings.QUOTH_METRICS_TOKEN.encode()
    return bool(token) and scheme.lower() == b"bearer" and hmac.compare_digest(given, token)


async def _send(send: Send, kind: str, body: bytes) -> None:
    headers = [(b"content-type", kind.encode()), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})
