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
@click.option(
    "--plugin-of",
    type=click.Choice(["claude-code"]),
    help="For the plugin: offer no tools if `quoth setup` has given them to this agent.",
)
def mcp(
    workspace: str | None,
    folder: Path | None,
    user_id: str | None,
    brief: bool,
    plugin_of: str | None,
) -> None:
    """Serve MCP over stdio, for an agent to start. Calls go to the server."""
    import asyncio

    from ..agents.configs.agents import has_server
    from ..bridge.server import Bridge, serve_nothing
    from ..code.tools import local_tools

    with suppress(KeyboardInterrupt):
        if plugin_of and has_server(plugin_of):
            asyncio.run(serve_nothing())
        else:
            asyncio.run(Bridge(folder, workspace, user_id, brief, local_tools).serve())
