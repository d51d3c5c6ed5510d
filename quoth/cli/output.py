"""What every command prints in the same way."""

import json
import re
from typing import Annotated, Any, NoReturn

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, *, err: bool = False) -> None:
    """Stored text must not be able to send commands to a terminal."""
    typer.echo(_CONTROL.sub("\ufffd", text.replace("\r\n", "\n")), err=err)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, ensure_ascii=False, default=str))


def fail(message: str, status: int = 1) -> NoReturn:
    typer.echo(f"quoth: {message}", err=True)
    raise typer.Exit(status)
