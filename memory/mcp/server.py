"""The protocol, from the official SDK. It keeps no session, so any process can take any request."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from functools import cache
from importlib.metadata import version
from typing import Any

from django.conf import settings
from mcp import MCPError, types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Scope, Send

from quoth.types.common.validation import printable
from quoth.types.errors import InvalidInput

from ..api.errors import error_body
from ..api.formats import require_few_values
from . import calls, exchanges
from .catalog import TOOLS

Context = ServerRequestContext[Any, Any]

_TASKS: list[asyncio.Task[None]] = []  # The event loop alone would not keep them.
_LISTING = types.ListToolsResult.model_validate({"tools": [t.listing for t in TOOLS.values()]})


async def handle(body: bytes, scope: Scope, send: Send) -> None:
    """`scope["as_visitor"]` runs a function of the visit on one of the server's threads."""
    given: asyncio.Queue[Message] = asyncio.Queue()
    given.put_nowait({"type": "http.request", "body": body})
    await (await _responder(Request(scope), body))(scope, given.get, send)


async def _responder(request: Request, body: bytes) -> ASGIApp:
    try:
        require_few_values(body)
    except InvalidInput as error:
        return JSONResponse(error_body(error.code, error.message), 400)
    revision = request.headers.get("mcp-protocol-version", types.DEFAULT_NEGOTIATED_VERSION)
    if revision in HANDSHAKE_PROTOCOL_VERSIONS:
        return await exchanges.answer(_SERVER, request, body, revision)
    return (await asyncio.shield(_manager())).handle_request


@cache
def _manager() -> asyncio.Future[StreamableHTTPSessionManager]:
    """The SDK's transport, for revisions with no handshake. It runs until the event loop ends."""
    ready = asyncio.get_running_loop().create_future()
    most = settings.QUOTH_REQUEST_BYTES
    manager = StreamableHTTPSessionManager(
        _SERVER, stateless=True, json_response=True, max_request_body_size=most
    )

    async def run() -> None:
        async with manager.run():
            ready.set_result(manager)
            await asyncio.Event().wait()

    _TASKS.append(asyncio.create_task(run(), context=contextvars.Context()))
    return ready


def _as_visitor(context: Context) -> Callable[..., Awaitable[Any]]:
    assert context.request is not None
    run: Callable[..., Awaitable[Any]] = context.request.scope["as_visitor"]
    return run


async def _list_tools(context: Context, params: Any) -> types.ListToolsResult:
    return _LISTING


async def _call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    if params.name not in TOOLS:
        message = f"There is no tool {printable(params.name)}. The tools are {', '.join(TOOLS)}."
        raise MCPError(types.INVALID_PARAMS, message)
    asked = params.name, params.arguments or {}, (params.meta or {}).get("traceparent")
    result = await _as_visitor(context)(calls.call, *asked)
    return types.CallToolResult.model_validate(result)


async def _with_brief(ctx: Context, call_next: CallNext) -> HandlerResult:
    result = await call_next(ctx)
    if ctx.method in ("initialize", "server/discover") and isinstance(result, dict):
        return result | {"instructions": await _as_visitor(ctx)(calls.greet)}
    return result


_SERVER: Server[Any] = Server(
    "quoth",
    version=version("quoth"),
    get_tool_input_schema=lambda name: None,  # No argument is repeated in a header.
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)
_SERVER.middleware[:] = [_with_brief]  # In place of the SDK's tracing, which can quote a message.
