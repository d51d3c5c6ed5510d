"""`quoth mcp`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command(rich_help_panel="Coding agents")
def mcp(
    workspace: Annotated[
        str | None, typer.Option(help="The workspace's id, in place of the git remote or path.")
    ] = None,
    folder: Annotated[
        Path, typer.Option(exists=True, file_okay=False, help="Where the agent is working.")
    ] = Path(),
    user_id: Annotated[
        str | None, typer.Option(envvar="QUOTH_USER_ID", help="Whose memory to use.")
    ] = None,
    brief: Annotated[bool, typer.Option(help="Start the session with a brief.")] = True,
) -> None:
    """Serve MCP over stdio, for an agent to start. Calls go to the server."""
    import asyncio

    from ..bridge.server import Bridge
    from ..bridge.upstream import Upstream
    from ..code.tools import local_tools
    from ..workspace import find, named

    found, origin = find(str(folder), workspace)
    upstream = Upstream(named(workspace) or found, origin, user_id, brief)
    with suppress(KeyboardInterrupt):
        asyncio.run(Bridge(upstream, local_tools(folder, workspace)).serve())
