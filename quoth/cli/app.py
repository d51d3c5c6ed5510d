"""Every command, in the order that `quoth --help` shows them."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption

from .. import __version__
from . import (
    accounts,
    agents,
    audit,
    backup,
    code,
    doctor,
    evaluate,
    exports,
    imports,
    mcp,
    records,
    serve,
    sources,
    worker,
)


class _Commands(TyperGroup):
    """Typer's help shows `<bool>` beside a flag, as if it took a value. This leaves that out."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        waiting: list[Any] = [self]
        for command in waiting:
            waiting += getattr(command, "commands", {}).values()
            for option in command.get_params(typer.Context(command)):
                if isinstance(option, TyperOption) and option.is_flag:
                    option.metavar = ""


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"quoth {__version__}")
        raise typer.Exit


@app.callback()
def quoth(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Self-hosted long-term memory for AI agents."""


_server = (serve, worker, accounts, backup, doctor, audit)
for part in (*_server, records, imports, sources, exports, evaluate, agents, mcp, code):
    app.add_typer(part.commands)
