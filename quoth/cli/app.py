"""Every command, in the order that `quoth --help` shows them."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption
from typer.main import get_group

from .. import __version__

_SERVER = ("serve", "worker", "accounts", "backup", "doctor", "audit")
_EVERYDAY = "records"
_MODULES = (*_SERVER, _EVERYDAY, *"imports sources exports evaluate agents mcp code".split())


class _Commands(TyperGroup):
    """Building every command takes longer than a recall, so the everyday ones are tried first."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        _hide_flag_types(self)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        self.commands = self.commands or _commands_of(_EVERYDAY)
        if cmd_name not in self.commands:
            self.list_commands(ctx)
        return self.commands.get(cmd_name)

    def list_commands(self, ctx: Any) -> list[str]:
        self.commands = {name: one for part in _MODULES for name, one in _commands_of(part).items()}
        return list(self.commands)


def _commands_of(module: str) -> dict[str, Any]:
    group = get_group(import_module(f".{module}", __package__).commands)
    waiting: list[Any] = [group]
    for command in waiting:
        waiting += getattr(command, "commands", {}).values()
        _hide_flag_types(command)
    return dict(group.commands)


def _hide_flag_types(command: Any) -> None:
    """Typer's help shows `<bool>` beside a flag, as if it took a value."""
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
