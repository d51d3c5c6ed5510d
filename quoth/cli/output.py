"""What every command prints in the same way."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")

T = TypeVar("T")

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def filled(context: click.Context, option: click.Parameter, value: str) -> str:
    """The callback of an option that must say something."""
    if not value.strip():
        raise click.BadParameter("must not be blank")
    return value


def listed(
    context: click.Context, option: click.Parameter, values: tuple[T, ...]
) -> list[T] | None:
    """The callback of what may be repeated. None tells that it was not given."""
    return list(values) or None


def say(text: str, *, err: bool = False) -> None:
    """Stored text must not be able to send commands to a terminal."""
    click.echo(_CONTROL.sub("\ufffd", text.replace("\r\n", "\n")), err=err)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, default=str))


def warn(message: str) -> None:
    click.echo(f"quoth: {message}", err=True)


def fail(message: str, status: int = 1) -> NoReturn:
    warn(message)
    raise SystemExit(status)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Call it with how many are done, and of how many. It shows only on a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(label, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
