"""What every command prints in the same way."""

import json
from typing import Annotated, Any, NoReturn

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, ensure_ascii=False, default=str))


def fail(message: str, status: int = 1) -> NoReturn:
    typer.echo(f"quoth: {message}", err=True)
    raise typer.Exit(status)
