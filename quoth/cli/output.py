"""What every command prints in the same way."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, NoReturn

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def filled(value: str) -> str:
    """The callback of an option that must say something."""
    if not value.strip():
        raise typer.BadParameter("must not be blank")
    return value


def say(text: str, *, err: bool = False) -> None:
    """Stored text must not be able to send commands to a terminal."""
    typer.echo(_CONTROL.sub("\ufffd", text.replace("\r\n", "\n")), err=err)


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, ensure_ascii=False, default=str))


def warn(message: str) -> None:
    typer.echo(f"quoth: {message}", err=True)


def fail(message: str, status: int = 1) -> NoReturn:
    warn(message)
    raise typer.Exit(status)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Call it with how many are done, and of how many. It shows only on a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(label, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
