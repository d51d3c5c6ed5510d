"""`quoth export`."""

import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Annotated

import typer

from .output import Json, fail, print_json
from .remote import connected

commands = typer.Typer()


@commands.command(rich_help_panel="Client")
def export(
    path: Annotated[Path, typer.Argument(help="A new file, or - for standard output.")],
    user_id: Annotated[str | None, typer.Option(help="Export this end user alone.")] = None,
    reason: Annotated[str | None, typer.Option(help="For the audit trail.")] = None,
    as_json: Json = False,
) -> None:
    """Export the project, or one user, as JSON Lines. It takes an admin key."""
    if path.exists():
        fail(f"{path} exists already. Name a new file.")
    given = {"user_id": user_id, "reason": reason}
    params = {name: value for name, value in given.items() if value is not None}
    with connected() as client, client.stream("GET", "export", params=params) as response:
        if str(path) == "-":
            _receive(response.iter_bytes(), sys.stdout.buffer)
            return
        records = _save(response.iter_bytes(), path)
    if as_json:
        print_json({"path": path, "records": records})
    else:
        typer.echo(f"Wrote and verified {path}\nRecords: {records:,}.")


def _save(pieces: Iterable[bytes], path: Path) -> int:
    """The file is private, and appears only once it is known to be whole."""
    try:
        with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
            (draft := Path(folder, "export")).touch(0o600)
            with draft.open("wb") as file:
                records = _receive(pieces, file)
                file.flush()
                os.fsync(file.fileno())
            draft.rename(path)
    except OSError as error:
        fail(f"{path} cannot be written: {error.strerror}.")
    return records


def _receive(pieces: Iterable[bytes], file: IO[bytes]) -> int:
    """How many records came. The last line must be a manifest that matches all before it."""
    digest, last = hashlib.sha256(), b""
    for piece in pieces:
        file.write(piece)
        held = last + piece
        start = held.rfind(b"\n", 0, -1) + 1
        digest.update(held[:start])
        last = held[start:]
    if not last.endswith(b"\n") or digest.hexdigest().encode() not in last:
        fail("The export was cut short or damaged on its way. Try again, and see the server's log.")
    return int(json.loads(last)["records"])
