"""`quoth export`."""

import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from quoth.types.common.plurals import counted

from .obsidian import FOLDERS, Item, Vault
from .output import fail, json_option, print_json, say
from .remote import connected, every_result

if TYPE_CHECKING:
    from ..client.connection import Connection


VAULT = "quoth-vault"


@click.command()
@click.argument(
    "path",
    type=click.Path(path_type=Path),
    required=False,
    help="A new file, or - for standard output.",
)
@click.option(
    "--markdown", is_flag=True, help="Write facts, lessons and decisions as an Obsidian vault."
)
@click.option("--user-id", help="Export this end user alone.")
@click.option("--reason", help="For the audit trail.")
@json_option
def export(
    path: Path | None, markdown: bool, user_id: str | None, reason: str | None, as_json: bool
) -> None:
    """Export the project, or one user, as JSON Lines. It takes an admin key."""
    if markdown:
        _export_vault(path or Path(VAULT), user_id, as_json=as_json)
        return
    if path is None:
        raise click.BadParameter("Name a new file, or - for standard output.")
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
        click.echo(f"Wrote and verified {path}\nRecords: {records:,}.")


def _export_vault(path: Path, user_id: str | None, *, as_json: bool) -> None:
    """The folder is private, and appears only once it is whole."""
    if str(path) == "-" or (path.exists() and (not path.is_dir() or any(path.iterdir()))):
        fail(f"{path} cannot hold the vault. Name a new or empty folder.")
    with connected() as server:
        items = _distilled(server, user_id)
    try:
        path.absolute().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".vault.", dir=path.absolute().parent) as folder:
            (draft := Path(folder, "vault")).mkdir(0o700)
            for name, text in Vault(items).notes():
                (draft / name).parent.mkdir(exist_ok=True)
                (draft / name).write_text(text, encoding="utf-8", newline="\n")
            if path.exists():
                for part in list(draft.iterdir()):
                    part.rename(path / part.name)
            else:
                draft.rename(path)
    except OSError as error:
        fail(f"{path} cannot be written: {error.strerror}.")
    counts = {kind: sum(item["kind"] == kind for item in items.values()) for kind in FOLDERS}
    if as_json:
        print_json({"path": path} | {f"{kind}s": count for kind, count in counts.items()})
    else:
        say(f"Wrote {path}: {', '.join(counted(n, kind) for kind, n in counts.items())}.")


def _distilled(server: "Connection", user_id: str | None) -> dict[str, Item]:
    """Facts and lessons with their history, and the decisions in force."""
    items: dict[str, Item] = {}
    for kind in ("fact", "lesson"):
        asked = {"kind": kind, "history": True, "user_id": user_id}
        items |= {fact["record_id"]: fact for fact in every_result(server, "facts", asked)}
    anchored = {one["id"]: one for one in every_result(server, "code/decisions", {})}
    for record in every_result(server, "records", {"kind": "decision", "user_id": user_id}):
        items[record["id"]] = anchored.get(record["id"], {}) | record
    return items


def _save(pieces: Iterable[bytes], path: Path) -> int:
    """The file is private, and appears only once it is known to be whole."""
    try:
        with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
            (draft := Path(folder, "export")).touch(0o600)
            with draft.open("wb") as file:
                records = _receive(pieces, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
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
