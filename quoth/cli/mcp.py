"""`quoth mcp`."""

from contextlib import suppress
from pathlib import Path

import click


@click.command()
@click.option("--workspace", help="The workspace's id, in place of the git remote or path.")
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=Path(),
    help="Where the agent is working.",
)
@click.option("--user-id", show_envvar=True, envvar="QUOTH_USER_ID", help="Whose memory to use.")
@click.option("--brief/--no-brief", default=True, help="Start the session with a brief.")
def mcp(workspace: str | None, folder: Path, user_id: str | None, brief: bool) -> None:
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
