"""`quoth mcp`."""

from contextlib import suppress
from pathlib import Path

import click


@click.command()
@click.option("--workspace", help="The workspace's id, in place of the git remote or path.")
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where the agent is working. By default the client is asked.",
)
@click.option("--user-id", show_envvar=True, envvar="QUOTH_USER_ID", help="Whose memory to use.")
@click.option("--brief/--no-brief", default=True, help="Start the session with a brief.")
def mcp(workspace: str | None, folder: Path | None, user_id: str | None, brief: bool) -> None:
    """Serve MCP over stdio, for an agent to start. Calls go to the server."""
    import asyncio

    from ..bridge.server import Bridge
    from ..code.tools import local_tools

    with suppress(KeyboardInterrupt):
        asyncio.run(Bridge(folder, workspace, user_id, brief, local_tools).serve())
