"""The stdio side. It starts and lists its tools whether or not the server answers."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from .. import __version__, layout
from .upstream import Upstream, UpstreamFailure

START_SECONDS = 4  # Twice this is within the ten that Codex gives a server to start.


@dataclass(frozen=True, slots=True)
class LocalTool:
    """One that runs in the bridge, because it needs the checkout."""

    listing: types.Tool
    call: Callable[[dict[str, Any]], Awaitable[types.CallToolResult]]


class Bridge:
    def __init__(self, upstream: Upstream, local: Sequence[LocalTool] = ()) -> None:
        self._upstream = upstream
        self._local = {tool.listing.name: tool for tool in local}

    async def serve(self) -> None:
        try:
            instructions = await self._upstream.instructions(START_SECONDS)
        except UpstreamFailure:
            instructions = _catalog().INSTRUCTIONS
        server: Server[Any] = Server(
            "quoth",
            version=__version__,
            instructions=instructions,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        server.middleware.clear()  # The SDK's tracing.
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    async def _list_tools(self, context: Any, params: Any) -> types.ListToolsResult:
        """The server's own list comes first, as it may be of another version."""
        try:
            listed = (await self._upstream.ask("tools/list", {}, START_SECONDS))["tools"]
        except UpstreamFailure:
            listed = [tool.listing for tool in _catalog().TOOLS.values()]
        local = [tool.listing for tool in self._local.values()]
        return types.ListToolsResult(tools=[*map(types.Tool.model_validate, listed), *local])

    async def _call_tool(
        self, context: Any, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        given = params.arguments or {}
        try:
            if params.name in self._local:
                return await self._local[params.name].call(given)
            result = await self._upstream.ask(
                "tools/call", {"name": params.name, "arguments": given}
            )
        except UpstreamFailure as failure:
            result = {"content": [{"type": "text", "text": str(failure)}], "isError": True}
        return types.CallToolResult.model_validate(result)


def _catalog() -> ModuleType:
    """It loads the engine, so it is kept for when the server does not answer."""
    layout.expose_apps()
    from memory.mcp import catalog

    return catalog
