"""`quoth trim`. The server makes the plan; only this command touches the file."""

import base64
import os
import shutil
import tempfile
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from quoth.types.common.nulls import without_nulls
from quoth.types.common.plurals import counted

from ..client.calls import Call, route_to
from ..workspace import GLOBAL, named, of_file
from .output import fail, json_option, listed, print_json, say
from .records import user_id_option, workspace_option
from .remote import connected

if TYPE_CHECKING:
    from ..client.connection import Connection

OVER = 3
RECORDS_PER_CALL = 200
UNCHANGED = "The file was not changed."


UNITS = ("tokens", "lines", "bytes")


@click.command()
@click.argument("path", type=click.Path(readable=False, path_type=Path), help="Such as MEMORY.md.")
@click.option(
    "--budget",
    type=click.IntRange(min=1),
    required=True,
    help="The most that the file should hold.",
)
@click.option("--unit", type=click.Choice(UNITS), default="tokens")
@click.option("--keep", multiple=True, callback=listed, help="A heading that must stay.")
@click.option("--apply", is_flag=True, help="Move them, and rewrite it.")
@click.option("--check", is_flag=True, help="Exit 3 if it is left over budget.")
@user_id_option
@workspace_option
@json_option
def trim(
    path: Path,
    budget: int,
    unit: str,
    keep: list[str] | None,
    apply: bool,
    check: bool,
    user_id: str | None,
    workspace: str | None,
    as_json: bool,
) -> None:
    """Say how far a working-memory file is over its budget, and what to move into Quoth."""
    from ..sources.folders import Skipped, read

    real = Path(os.path.realpath(path))  # A link stays a link.
    if isinstance(file := read(real.parent, real.name), Skipped):
        fail(f"{path}: {file.detail}")
    asked = {"content": base64.b64encode(file.content).decode(), "budget": budget, "unit": unit}
    backup = None
    with connected() as server:
        plan = server.send(Call.post("trim-plans", asked | {"keep": keep}))
        rest = base64.b64decode(plan.pop("content"))
        if apply and plan["moves"]:
            place = named(workspace) or of_file(str(path)) or of_file(".")
            owner = without_nulls(
                {"user_id": user_id, "workspace": None if place == GLOBAL else place}
            )
            _store(server, plan["moves"], path.name, owner)
            backup = _rewrite(real, file.content, rest)
    if as_json:
        print_json(plan | {"applied": backup is not None, "backup": backup})
    else:
        _print(path, plan, backup)
    raise SystemExit(OVER if check and plan["size_after" if backup else "size"] > budget else 0)


def _store(
    server: "Connection", moves: list[dict[str, Any]], name: str, owner: dict[str, str]
) -> None:
    """Each must then be read back word for word. A second try stores nothing twice."""
    for at in range(0, len(moves), RECORDS_PER_CALL):
        batch = moves[at : at + RECORDS_PER_CALL]
        records = [
            {
                **owner,
                "text": move["text"],
                "kind": "document",
                "tags": ["trimmed"],
                "metadata": {"title": move["title"]},
                "provenance": {"tool": "quoth trim", "source": f"{name}:{move['start_line']}"},
            }
            for move in batch
        ]
        receipt = server.send(Call.write("POST", "records", {"records": records, "wait": True}))
        for move, stored in zip(batch, receipt["records"], strict=True):
            found = server.send(Call.get(route_to("record", stored["id"])))
            if (found["text"], found["status"]) != (move["text"], "active"):
                fail(f"Line {move['start_line']} and on did not come back as sent. {UNCHANGED}")
            move["record_id"] = stored["id"]


def _rewrite(path: Path, before: bytes, after: bytes) -> Path:
    """The backup is on disk before the file is replaced, and the file is never half written."""
    names = (path.with_name(f"{path.name}.bak{number or ''}") for number in count())
    backup = next(name for name in names if not os.path.lexists(name))
    try:
        with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
            for name, content in (("before", before), ("after", after)):
                with Path(folder, name).open("wb") as draft:
                    draft.write(content)
                    draft.flush()
                    os.fsync(draft.fileno())
                shutil.copymode(path, Path(folder, name))
            if path.read_bytes() != before:
                fail(f"{path} was edited meanwhile, so it was not rewritten. Run this again.")
            Path(folder, "before").rename(backup)
            Path(folder, "after").replace(path)
    except OSError as error:
        fail(f"{path} cannot be rewritten: {error.strerror}. {UNCHANGED}")
    return backup


def _print(path: Path, plan: dict[str, Any], backup: Path | None) -> None:
    def sized(size: int) -> str:
        return counted(size, plan["unit"].removesuffix("s"))

    standing = f"{plan['over']:,} over" if plan["over"] else "within"
    say(f"{path} has {sized(plan['size'])}: {standing} its budget of {plan['budget']:,}.")
    if plan["moves"]:
        say("Moved into Quoth:" if backup else "To move into Quoth:")
        for move in plan["moves"]:
            lines = f"lines {move['start_line']}-{move['end_line']}"
            about = move["title"] or move["text"].partition("\n")[0][:60]
            say(f"  {lines:<16} {sized(move['size']):>12}  {move['why']:<8}  {about}")
        say(f"That leaves {sized(plan['size_after'])}.")
    if plan["size_after"] > plan["budget"]:
        say("It cannot fit: the rest is headings, open to-dos, secrets, or marked to be kept.")
    if plan["moves"]:
        say(
            f"The old file is {backup}." if backup else "Nothing was changed. Add --apply to do it."
        )
