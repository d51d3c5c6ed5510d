"""The stdio side. It starts and lists its tools whether or not the server answers."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from mcp import MCPError, types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError

from .. import __version__, layout, workspace
from ..agents.event import agent_name, one_line
from . import folders
from .upstream import Upstream, UpstreamFailure

START_SECONDS = 4  # Twice this is within the ten that Codex gives a server to start.
NO_BRIEF_YET = "Call resume before you start work, for this workspace's rules and to-dos."
# What clients call themselves, where people call them something else.
AGENTS = {"codex-mcp-client": "codex", "cursor-vscode": "cursor", "Visual Studio Code": "vscode"}

Context = ServerRequestContext[Any, Any]


@dataclass(frozen=True, slots=True)
class LocalTool:
    """One that runs in the bridge, because it needs the checkout."""

    listing: types.Tool
    call: Callable[[dict[str, Any]], Awaitable[types.CallToolResult]]


class Bridge:
    """Unless it is given a folder, it asks for the client's roots before each request."""

    def __init__(
        self,
        folder: Path | None,
        named: str | None,
        user_id: str | None,
        brief: bool,
        local_tools: Callable[[Path, str | None], Sequence[LocalTool]],
    ) -> None:
        self._is_pinned = folder is not None
        self._folder = self._first_folder = folder or folders.at_start()
        self._named, self._user_id, self._brief = named, user_id, brief
        self._local_tools = local_tools
        self._agent = agent_name()

    async def serve(self) -> None:
        server: Server[Any] = Server(
            "quoth",
            version=__version__,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        server.add_notification_handler(
            "notifications/roots/list_changed", types.NotificationParams, _on_new_roots
        )
        server.middleware[:] = [self._with_instructions]  # In place of the SDK's tracing.
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, options)

    async def _with_instructions(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """Roots cannot be asked for yet, and the home folder's brief is not a repository's."""
        self._agent = self._agent or _client_name(ctx)
        result = await call_next(ctx)
        if ctx.method not in ("initialize", "server/discover") or not isinstance(result, dict):
            return result
        offered = (ctx.params or {}).get("capabilities", {})  # The session has them only later.
        may_move = self._has_roots(ctx) or ("roots" in offered and not self._is_pinned)
        is_early = may_move and not (self._named_workspace() or folders.is_checkout(self._folder))
        try:
            brief = self._brief and not is_early
            text = await self._upstream().instructions(START_SECONDS, brief=brief)
        except UpstreamFailure:
            text = _catalog().INSTRUCTIONS
        return result | {
            "instructions": f"{text} {NO_BRIEF_YET}" if self._brief and is_early else text
        }

    async def _list_tools(self, context: Context, params: Any) -> types.ListToolsResult:
        """The server's own list comes first, as it may be of another version."""
        await self._ask_for_roots(context)
        try:
            listed = (await self._upstream().ask("tools/list", {}, START_SECONDS))["tools"]
        except UpstreamFailure:
            listed = [tool.listing for tool in _catalog().TOOLS.values()]
        may_run = folders.is_checkout(self._folder) or self._tells_roots_in_calls(context)
        local = [tool.listing for tool in self._local().values() if may_run]
        return types.ListToolsResult(tools=[*map(types.Tool.model_validate, listed), *local])

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if self._tells_roots_in_calls(context):
            if params.input_responses is None:
                return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
            if isinstance(roots := params.input_responses.get("roots"), types.ListRootsResult):
                self._folder = folders.among(roots, self._first_folder)
        await self._ask_for_roots(context)
        given = params.arguments or {}
        if tool := self._local().get(params.name):
            if folders.is_checkout(self._folder):
                return await tool.call(given)
            return _failure(f"invalid: {params.name} needs a git checkout, and none is open.")
        try:
            asked = {"name": params.name, "arguments": given}
            result = await self._upstream().ask("tools/call", asked)
        except UpstreamFailure as failure:
            return _failure(str(failure))
        return types.CallToolResult.model_validate(result)

    def _has_roots(self, context: Context) -> bool:
        offered = context.session.client_capabilities
        return not self._is_pinned and offered is not None and offered.roots is not None

    def _tells_roots_in_calls(self, context: Context) -> bool:
        """With no handshake a server sends no requests. It hands a call back with its question."""
        is_stateless = context.protocol_version not in HANDSHAKE_PROTOCOL_VERSIONS
        return is_stateless and self._has_roots(context)

    async def _ask_for_roots(self, context: Context) -> None:
        """With no usable answer the folder stays as it was."""
        if self._has_roots(context) and not self._tells_roots_in_calls(context):
            with suppress(MCPError, ValidationError):
                asked = types.ListRootsRequest(), types.ListRootsResult, START_SECONDS
                roots = await context.session.send_request(*asked)
                self._folder = folders.among(roots, self._first_folder)

    def _named_workspace(self) -> str | None:
        return workspace.named(self._named)

    def _upstream(self) -> Upstream:
        found, origin = workspace.find(str(self._folder), self._named)
        return Upstream(
            self._named_workspace() or found, origin, self._user_id, self._agent or None
        )

    def _local(self) -> dict[str, LocalTool]:
        return {tool.listing.name: tool for tool in self._local_tools(self._folder, self._named)}


async def serve_nothing() -> None:
    """An agent would report a server that exits as broken."""
    server: Server[Any] = Server("quoth", version=__version__)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def _client_name(context: Context) -> str:
    """It comes with the handshake or, where there is none, with every request."""
    match context.params:
        case {"clientInfo": {"name": str(name)}} | {
            "_meta": {types.CLIENT_INFO_META_KEY: {"name": str(name)}}
        }:
            return AGENTS.get(name) or one_line(name)
    return ""


async def _on_new_roots(context: Context, params: Any) -> None:
    """The code tools come and go with the checkout."""
    await context.session.send_tool_list_changed()


def _failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)


def _catalog() -> ModuleType:
    """It loads the engine, so it is kept for when the server does not answer."""
    layout.expose_apps()
    from memory.mcp import catalog

    return catalog
