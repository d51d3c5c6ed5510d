"""One POST of the protocol's revisions that begin with a handshake: a message in, a reply out.

The SDK's transport for these sets up a session's streams and tasks around each request, which is
slow. A server with no sessions needs only the SDK's `serve_one`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

import anyio
from mcp import types
from mcp.server.connection import Connection
from mcp.server.lowlevel import Server
from mcp.server.runner import modern_error_data, serve_one
from mcp.server.streamable_http import check_accept_headers
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.message import ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from pydantic import ValidationError
from pydantic_core import from_json, to_json
from starlette.requests import Request
from starlette.responses import Response

JSON = "application/json"
_TRANSPORT = TransportContext(kind="streamable-http", can_send_request=False)


@dataclass(slots=True)
class _Exchange:
    """The SDK's `DispatchContext`, for a channel that carries nothing but the reply."""

    request_id: types.RequestId
    message_metadata: ServerMessageMetadata
    transport: TransportContext = _TRANSPORT
    can_send_request: bool = False
    cancel_requested: anyio.Event = field(default_factory=anyio.Event)

    async def send_raw_request(self, method: str, params: Any, opts: Any = None) -> NoReturn:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: Any, opts: Any = None) -> None:
        pass

    async def progress(
        self, progress: float, total: float | None = None, message: str | None = None
    ) -> None:
        pass


async def answer(server: Server[Any], request: Request, body: bytes, version: str) -> Response:
    if request.method != "POST":
        return _refusal(405, types.INVALID_REQUEST, "Use POST.", {"Allow": "POST"})
    if not request.headers.get("content-type", "").lower().startswith(JSON):
        return _refusal(400, types.INVALID_REQUEST, f"Content-Type must be {JSON}.")
    if not check_accept_headers(request)[0]:
        return _refusal(406, types.INVALID_REQUEST, f"The client must accept {JSON}.")
    try:
        asked = _request_in(from_json(body))
    except ValidationError:
        return _refusal(400, types.INVALID_REQUEST, "The body must be one JSON-RPC message.")
    except ValueError:
        return _refusal(400, types.PARSE_ERROR, "The body is not valid JSON.")
    if asked is None:
        return Response(status_code=202)
    exchange = _Exchange(asked.id, ServerMessageMetadata(request_context=request))
    peer = Connection.from_envelope(version, None, None)
    try:
        result = await serve_one(
            server, exchange, asked.method, asked.params, connection=peer, lifespan_state=None
        )
    except Exception as fault:
        return _reply(asked.id, {"error": modern_error_data(fault).model_dump(exclude_none=True)})
    return _reply(asked.id, {"result": result})


def _request_in(decoded: Any) -> types.JSONRPCRequest | None:
    """None for a notification or a response, which concern no one where there is no session."""
    match decoded:
        case {"id": _, "method": str(method)} if not method.startswith("notifications/"):
            return types.JSONRPCRequest.model_validate(decoded)
    message = types.jsonrpc_message_adapter.validate_python(decoded)
    return message if isinstance(message, types.JSONRPCRequest) else None


def _refusal(
    status: int, code: int, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    return _reply(None, {"error": {"code": code, "message": message}}, status, headers)


def _reply(
    to: types.RequestId | None,
    outcome: dict[str, Any],
    status: int = 200,
    headers: Mapping[str, str] | None = None,
) -> Response:
    return Response(to_json({"jsonrpc": "2.0", "id": to, **outcome}), status, headers, JSON)
