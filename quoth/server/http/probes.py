"""`/healthz` and `/metrics`. They take no request thread, so they answer under any load.

They answer to any host name too, as monitors call a machine by its address.
"""

import asyncio

from django.conf import settings
from django.utils.crypto import constant_time_compare
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from accounts import tokens

from .. import metrics
from . import tracing
from .asgi_messages import Scope, Send, refuse, reply

PATHS = ("/healthz", "/metrics")


async def answer(scope: Scope, send: Send) -> None:
    tracing.name_route(scope["path"])
    if scope["method"] not in ("GET", "HEAD"):
        await refuse(
            send, 405, "method_not_allowed", "This route takes GET.", {"Allow": "GET, HEAD"}
        )
    elif scope["path"] == "/healthz":
        await reply(send, 200, "application/json", b'{"status": "ok"}')
    elif _has_token(scope):
        await reply(send, 200, CONTENT_TYPE_PLAIN_0_0_4, await asyncio.to_thread(metrics.scrape))
    else:
        advice = "Set QUOTH_METRICS_TOKEN on the server, and send `Authorization: Bearer TOKEN`."
        await refuse(send, 401, "unauthorized", advice, {"WWW-Authenticate": "Bearer"})


def _has_token(scope: Scope) -> bool:
    header = dict(scope["headers"]).get(b"authorization", b"").decode(errors="replace")
    given = tokens.from_header(header)
    return bool(given) and constant_time_compare(given, settings.QUOTH_METRICS_TOKEN)
